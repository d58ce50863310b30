"""Choosing edits: take the first cause, try its edits in turn, and go back if one leads nowhere."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple

from tofrom.fix.savings import savings_in
from tofrom.fix.trials import Trial, Trials
from tofrom.fix.versions import Version
from tofrom.report.finding import Finding, Fix

# After these a program stops, so that mending one lets later findings come to light.
_FATAL: Final = (
    "unmapped-access",
    "device-pointer-on-host",
    "kernel-crash",
    "not-present",
    "map-extension",
    "attach-conflict",
    "device-out-of-memory",
)
# An edit may lead to new findings this many times in a row, if further edits then mend those.
_MOST_DETOURS: Final = 3
_MOST_CAUSES: Final = 3


class Step(NamedTuple):
    """`finding` and `fix` are in the lines of `before`."""

    before: Version
    finding: Finding
    fix: Fix


class Path(NamedTuple):
    """`detours` counts the edits since the last that brought no new finding."""

    trial: Trial
    steps: tuple[Step, ...] = ()
    detours: int = 0


class Search:
    """`best` is always fit to be shown, also when the budget runs out."""

    def __init__(self, trials: Trials, first: Trial) -> None:
        self.best = Path(first)
        self.has_met_wrong_output = False
        self._trials = trials
        self._tried: set[object] = {first.version.key}

    @property
    def has_tried_edits(self) -> bool:
        return len(self._tried) > 1

    def mend(self) -> None:
        if found := self._mended(self.best, _identities(self.best.trial), is_saving=False):
            self.best = found

    def save(self) -> None:
        """For a program with no fault left."""
        while found := next(self._cheaper(), None):
            self.best = found

    def _cheaper(self) -> Iterator[Path]:
        best = self.best
        for note, fix in savings_in(best.trial):
            path = self._follow(best, note, fix)
            found = path and self._mended(
                path._replace(detours=0), _identities(path.trial), is_saving=True
            )
            if found and _cost(found.trial) < _cost(best.trial):
                yield found

    def _mended(self, path: Path, accepted: set[object], *, is_saving: bool) -> Path | None:
        """A path on from this one to a clean run. `accepted` are the findings that are not new."""
        trial = path.trial
        if not trial.faults:
            is_right = not path.steps or self._trials.has_right_output(trial)
            is_right &= not is_saving or trial.ended.status == self.best.trial.ended.status
            self.has_met_wrong_output |= not is_right and not is_saving
            return path if is_right else None
        if not is_saving and not path.detours and len(path.steps) > len(self.best.steps):
            self.best = path
        is_cut_short = any(each.kind in _FATAL for each in trial.faults)
        causes = [each for each in trial.faults if any(map(self._is_allowed, each.fixes))]
        for finding in causes[:_MOST_CAUSES]:
            has_moved_on = False
            for fix in finding.fixes:
                following = self._follow(path, finding, fix)
                left = _identities(following.trial) if following else set()
                if following is None or _identity(trial.version, finding) in left:
                    continue
                is_plain = left <= accepted or (is_cut_short and not path.detours)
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

    def _is_allowed(self, fix: Fix) -> bool:
        return all(self._trials.project.contains(each.file) for each in fix.replacements)

    def _follow(self, path: Path, finding: Finding, fix: Fix) -> Path | None:
        if not self._is_allowed(fix):
            return None
        version = path.trial.version.after(fix.replacements)
        if version.key in self._tried:
            return None
        self._tried.add(version.key)
        trial = self._trials.attempt(version, f"{finding.kind}: {fix.description}")
        return Path(trial, (*path.steps, Step(path.trial.version, finding, fix))) if trial else None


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
