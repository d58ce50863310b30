"""Choosing edits: first a plan for all the data, then all the findings' edits, then one by one."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from tofrom.diagnose.mends.plans import edits_of, is_unmapped, kernels_of, plan_for
from tofrom.diagnose.mends.stays import Stay
from tofrom.diagnose.openacc.edits import translated
from tofrom.diagnose.openacc.words import is_openacc, with_sentinels
from tofrom.diagnose.story import listed
from tofrom.fix.judging import Judge
from tofrom.fix.trials import Trial, Trials
from tofrom.fix.versions import Version
from tofrom.report.finding import Finding, Fix, Location, Replacement
from tofrom.report.fixes import replacements_of
from tofrom.source.edits import Edit

# An edit may lead to new findings this many times in a row, if further edits then mend those.
_MOST_DETOURS: Final = 3
_MOST_CAUSES: Final = 3


class Step(NamedTuple):
    """`finding` and `fix` are in the lines of `before`."""

    before: Version
    finding: Finding
    fix: Fix
    is_plan: bool = False


class Path(NamedTuple):
    """`detours` counts the edits since the last that brought no new finding."""

    trial: Trial
    steps: tuple[Step, ...] = ()
    detours: int = 0


class Search:
    """`best` is always fit to be shown, also when the budget runs out."""

    def __init__(self, trials: Trials, judge: Judge, first: Trial, *, is_thrifty: bool) -> None:
        """With `is_thrifty`, a plan has every array, and not only those that must be mapped."""
        self.best = Path(first)
        self.objection: list[str] = []  # to the first edits that left no finding
        self.unplanned: list[str] = []  # the arrays that the first plan left out, and why
        self._has_planned = False
        self._trials = trials
        self._judge = judge
        self._is_thrifty = is_thrifty
        self._tried: set[object] = {first.version.key}

    @property
    def has_tried_edits(self) -> bool:
        return len(self._tried) > 1

    @property
    def has_mended(self) -> bool:
        return any(each.finding.severity != "note" for each in self.best.steps)

    def mend(self) -> None:
        if found := self._mended(self.best, _identities(self.best.trial), is_saving=False):
            self.best = found

    def save(self) -> None:
        """For a program with no fault left."""
        while found := next(self._cheaper(), None):
            self.best = found

    def _cheaper(self) -> Iterator[Path]:
        best = self.best
        for steps in self._savings(best):
            path = self._follow(best, steps)
            found = path and self._mended(
                path._replace(detours=0), _identities(path.trial), is_saving=True
            )
            if found and _cost(found.trial) < _cost(best.trial):
                yield found

    def _savings(self, path: Path) -> Iterator[list[Step]]:
        trial = path.trial
        notes = [each for each in trial.findings if each.saved_bytes or each.saved_count]
        if not any(each.is_plan for each in path.steps):
            yield _planned(trial, self._stays(trial), next(iter(notes), None))
        yield self._together(trial, notes)
        yield from ([Step(trial.version, note, fix)] for note in notes for fix in note.fixes)

    def _stays(self, trial: Trial) -> list[Stay]:
        contains = self._trials.project.contains
        plan = plan_for(self._trials.sources, trial.version.file)
        if plan is None:
            self.unplanned = ["all: tofrom failed to follow the source; please report it"]
            return []
        if not self._has_planned:  # a later plan would object to the directives of this one
            self.unplanned = [f"{each.array.name}: {each.reason}" for each in plan.left]
        self._has_planned = True
        return [each for each in plan.stays if all(contains(e.file.path) for e in edits_of([each]))]

    def _mends(self, trial: Trial) -> Iterator[list[Step]]:
        """Edits for several findings at once."""
        unmapped = next((each for each in trial.faults if each.kind == "unmapped-access"), None)
        # The host may race with the copies that a `nowait` kernel makes for its implicit maps.
        races = (e for e in trial.faults if e.kind == "data-race" and not e.frames("launch"))
        if self._is_thrifty and (race := next(races, None)):
            yield _planned(trial, self._stays(trial), race)
        if unmapped is not None:
            stays = self._stays(trial)
            needed = list(filter(is_unmapped, stays))
            is_one_clause = (
                unmapped.fixes and len({e for stay in needed for e in kernels_of(stay)}) == 1
            )
            if needed and self._is_thrifty:
                yield _planned(trial, stays, unmapped)
            if needed and not is_one_clause:
                yield _planned(trial, needed, unmapped)
        if len(together := self._together(trial, trial.faults)) > 1:
            yield together

    def _together(self, trial: Trial, findings: Sequence[Finding]) -> list[Step]:
        """The first edit for each object, as far as they leave each other's text alone."""
        steps: dict[str, Step] = {}
        for finding in findings:
            fix = next(filter(self._is_allowed, finding.fixes), None)
            taken = [each for step in steps.values() for each in step.fix.replacements]
            if fix and not any(map(_clash, itertools.product(taken, fix.replacements))):
                steps.setdefault(
                    finding.object_name or finding.variable, Step(trial.version, finding, fix)
                )
        return list(steps.values())

    def _mended(self, path: Path, accepted: set[object], *, is_saving: bool) -> Path | None:
        """A path on from this one to a clean run. `accepted` are the findings that are not new."""
        trial = path.trial
        if not trial.faults:
            return path if self._is_right(path, is_saving=is_saving) else None
        is_progress = not is_saving and not path.detours and len(path.steps) > len(self.best.steps)
        if is_progress and not self._judge.why_worse(trial):
            self.best = path
        causes = [each for each in trial.faults if any(map(self._is_allowed, each.fixes))]
        singles = (
            [[Step(trial.version, each, fix)] for fix in each.fixes]
            for each in causes[:_MOST_CAUSES]
        )
        for choices in itertools.chain([self._mends(trial)], singles):
            has_moved_on = False
            for steps in choices:
                following = self._follow(path, steps)
                left = _identities(following.trial) if following else set()
                if following is None or _identity(trial.version, steps[0].finding) in left:
                    continue
                is_plain = left <= accepted or (trial.is_cut_short and not path.detours)
                following = following._replace(detours=0 if is_plain else path.detours + 1)
                if following.detours > _MOST_DETOURS:
                    continue
                known = accepted | left if is_plain else accepted
                if found := self._mended(following, known, is_saving=is_saving):
                    return found
                has_moved_on |= is_plain and bool(left)
            if has_moved_on:  # the other causes were tried on the way
                break
        return None

    def _is_right(self, path: Path, *, is_saving: bool) -> bool:
        if is_saving:
            return self._judge.accepts_saving(path.trial, self.best.trial)
        has_race = any(each.finding.kind == "data-race" for each in path.steps)
        if not path.steps or self._judge.accepts_mend(path.trial, has_mended_race=has_race):
            return True
        self.objection = self.objection or self._judge.objection
        return False

    def _is_allowed(self, fix: Fix) -> bool:
        return all(self._trials.project.contains(each.file) for each in fix.replacements)

    def _follow(self, path: Path, steps: list[Step]) -> Path | None:
        if not all(self._is_allowed(each.fix) for each in steps):
            return None
        version = path.trial.version.after(e for step in steps for e in step.fix.replacements)
        if version.key in self._tried:
            return None
        self._tried.add(version.key)
        description = "; ".join(f"{each.finding.kind}: {each.fix.description}" for each in steps)
        trial = self._trials.attempt(version, description)
        return Path(trial, (*path.steps, *steps)) if trial else None


def _planned(trial: Trial, stays: list[Stay], finding: Finding | None) -> list[Step]:
    """Waste that is too small for a note of its own gets one here."""
    stays = [each for each in stays if _written(edits_of([each])) is not None]
    replacements = _written(edits_of(stays))
    if not replacements:
        return []
    names = listed(list(dict.fromkeys(e.array.name for e in stays if edits_of([e]))))
    place = Location(replacements[0].file, replacements[0].line)
    finding = finding or Finding(
        "unused-transfer", "more is copied than is needed", place, "", "note"
    )
    return [Step(trial.version, finding, Fix(f"one plan for {names}", replacements), is_plan=True)]


def _written(edits: Sequence[Edit]) -> tuple[Replacement, ...] | None:
    """In each file's own kind of directive. None if OpenACC cannot express one of them."""
    in_openacc = [each for each in edits if is_openacc(Location(each.file.path))]
    found = list(filter(None, (translated(each, "wait") for each in in_openacc)))
    if len(found) < len(in_openacc):
        return None
    others = [each for each in edits if each not in in_openacc]
    return (*replacements_of(others), *with_sentinels(replacements_of(found)))


def _clash(pair: tuple[Replacement, Replacement]) -> bool:
    """Two insertions at one place do not, unless they are the same. One wait may do for both."""
    one, other = pair
    (begin, end), (start, stop) = (((e.line, e.column), (e.end_line, e.end_column)) for e in pair)
    are_insertions = begin == end and start == stop
    is_repeat = one.text.split() == other.text.split() == [*one.text.split()[:-1], "taskwait"]
    return is_repeat or (
        one.file == other.file
        and begin <= stop
        and start <= end
        and (one == other or not are_insertions)
    )


def _cost(trial: Trial) -> tuple[int, int]:
    return trial.bytes_moved, sum(each.saved_count for each in trial.findings)


def _identities(trial: Trial) -> set[object]:
    return {_identity(trial.version, each) for each in trial.faults}


def _identity(version: Version, finding: Finding) -> object:
    """Another element at the same line is another finding, which may need an edit of its own."""
    place = finding.location
    line = version.original_line(place.file, place.line)
    subject = finding.message if finding.kind == "stale-read" else finding.object_name
    return (finding.kind, place.file, line, subject)
