"""Building and running versions of the program, within a budget."""

from __future__ import annotations

import contextlib
import copy
import os
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Final, NamedTuple

from tofrom.errors import UsageError
from tofrom.fix.commands import Ended, run_quietly
from tofrom.fix.projects import Project
from tofrom.fix.versions import Version
from tofrom.options import ONE_MEMORY_VARIABLE, SOURCES_VARIABLE, USES_OPENACC, VARIABLE, Options
from tofrom.report import json_format, units
from tofrom.report.finding import Finding, Location
from tofrom.report.journal import FOLDER_VARIABLE
from tofrom.report.runs import CUT_SHORT, FAILED, Run
from tofrom.source.files import SourceFile


class Manner(Enum):
    CHECKED = "before"
    ONE_MEMORY = "with unified memory"
    NO_DEVICE = "without offloading"


_SETTINGS: Final = {
    Manner.ONE_MEMORY: {ONE_MEMORY_VARIABLE: "1"},
    # One thread on the host runs a loop with a race in it as its author meant it.
    Manner.NO_DEVICE: {
        "OMP_TARGET_OFFLOAD": "disabled",
        "OMP_NUM_THREADS": "1",
        "OMP_NUM_TEAMS": "1",
    },
}
# An edit may make a program hang. One run may take this much longer than the slowest so far.
_PATIENCE: Final = 50
_LEAST_SECONDS: Final = 30
_ABOUT_THE_COMPILER: Final = ("repaired", "compiler-fault")  # Such notes need no edit.
_OURS: Final = re.compile(rb"(?m)^(?:tofrom: |(?:error|warning|note)\[| *-->| *\d+ \|| += ).*")


class OutOfBudgetError(Exception):
    """Says which limit was reached."""


class Result(NamedTuple):
    """`passed` are those of the user's checks that passed just after the run."""

    status: int | None
    output: bytes
    errors: bytes
    passed: frozenset[str]

    @property
    def said(self) -> bytes:
        """All that the program printed. Our own messages may quote its source, so they are cut."""
        return self.output + b"\n" + _OURS.sub(b"", self.errors)


@dataclass(frozen=True)
class Trial:
    version: Version
    result: Result
    findings: tuple[Finding, ...]
    run: Run
    bytes_moved: int

    @property
    def faults(self) -> list[Finding]:
        return [each for each in self.findings if each.severity != "note"]

    @property
    def is_cut_short(self) -> bool:
        return self.run.ending in (CUT_SHORT, FAILED)


class Trials:
    """`sources` are the files that the program was built from, once it has launched a kernel."""

    def __init__(
        self,
        project: Project,
        options: Options,
        scratch: str,
        limits: tuple[int, float],
        tell: Callable[[str], None],
    ) -> None:
        """`limits` are the most rounds, and the most seconds."""
        self.project = project
        self.input_path = os.devnull
        self.checks: list[str] = []
        self.sources: list[str] = []
        self.rounds = 0
        self.history: list[tuple[str, Trial | None]] = []  # of the attempts that came to an end
        self.builds = 0
        self._options = copy.copy(options)
        self._options.reports = [os.path.join(scratch, "trial.json")]
        self._options.error_exitcode, self._options.trace = 0, ""
        self._options.halt_on_error = False
        self._sources_path = os.path.join(scratch, "sources")
        self._most_rounds, self._most_seconds = limits
        self._deadline = time.monotonic() + self._most_seconds
        self._slowest = 0.0
        self._tell = tell
        self._built: Version | None = None
        self._results: dict[tuple[Version, Manner], list[Result]] = {}

    def begin(self, version: Version) -> Trial:
        built = self._build(version)
        if built.status:
            said = (built.output + built.errors).decode(errors="replace").rstrip()
            raise UsageError(f"the program does not build as it is:\n{said}")
        trial = self._run(version, {SOURCES_VARIABLE: self._sources_path})
        if trial is None:
            raise OutOfBudgetError(f"the first run took over {self._most_seconds:g} seconds")
        with contextlib.suppress(FileNotFoundError), open(self._sources_path, "rb") as listed:
            names = list(map(os.fsdecode, listed.read().split(b"\0")))
            SourceFile.has_live_openacc = USES_OPENACC in names
            paths = (self.project.original_path(each) for each in names if each != USES_OPENACC)
            self.sources = list(dict.fromkeys(filter(None, paths)))
        return trial

    def attempt(self, version: Version, description: str) -> Trial | None:
        """None if it does not build, or hangs."""
        if self.rounds == self._most_rounds:
            rounds = units.counted(self.rounds, "round")
            raise OutOfBudgetError(f"stopped after {rounds}; --rounds allows more")
        self.rounds += 1
        self._tell(f"round {self.rounds}: {description}")
        trial = None if self._build(version).status else self._run(version, {})
        self.history.append((description, trial))
        return trial

    def results(self, version: Version, manner: Manner, least: int) -> list[Result]:
        """Of all its runs in that manner, of which there are then at least so many."""
        known = self._results.setdefault((version, manner), [])
        while len(known) < least:
            built = self._build(version)
            if built.status:
                known.append(Result(None, b"", built.errors, frozenset()))
            else:
                known.append(self._execute(self._unchecked_words(), _SETTINGS.get(manner, {})))
        return known

    def _unchecked_words(self) -> list[str]:
        """A run that is only made for its output needs no checks, and keeps its other options."""
        options = copy.copy(self._options)
        options.reports, options.suppressions = [], []
        options.check = options.profile = options.timeline = False
        options.races = options.watch_every_launch = options.require_checks = False
        return options.words()

    def _seconds_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            seconds = f"{self._most_seconds:g} seconds"
            raise OutOfBudgetError(f"stopped after {seconds}; --time-limit allows more")
        return left

    def _build(self, version: Version) -> Ended:
        if self._built is version:
            return Ended(0, b"", b"")
        self._built = None
        self.builds += 1
        ended = self.project.build(version, self._seconds_left())
        if ended.status is None:
            self._seconds_left()
        self._built = None if ended.status else version
        return ended

    def _execute(self, words: list[str], settings: dict[str, str]) -> Result:
        left, started = self._seconds_left(), time.monotonic()
        patience = max(_LEAST_SECONDS, _PATIENCE * self._slowest) if self._slowest else left
        command = [sys.executable, "-P", "-m", "tofrom.cli", "run", *words, "--"]
        # A `tofrom run` around us must not collect the findings of what we only try.
        settings = {**settings, VARIABLE: "", FOLDER_VARIABLE: ""}
        ended = run_quietly(
            [*command, *self.project.command], min(left, patience), settings, self.input_path
        )
        if ended.status is not None:
            self._slowest = max(self._slowest, time.monotonic() - started)
        return Result(*ended, frozenset(filter(self._passes, self.checks)))

    def _passes(self, check: str) -> bool:
        return run_quietly(["sh", "-c", check], self._seconds_left(), {}).status == 0

    def _run(self, version: Version, settings: dict[str, str]) -> Trial | None:
        (report,) = self._options.reports
        started = f"{report}.started"
        result = self._execute([*self._options.words(), f"--started-file={started}"], settings)
        if result.status is None:
            return None
        if not os.path.exists(started):
            raise UsageError(
                result.errors.decode(errors="replace").strip().removeprefix("tofrom: ")
            )
        os.unlink(started)
        self._results[version, Manner.CHECKED] = [result]
        findings, profile, (run,) = json_format.read_whole(report)
        moved = profile.total.bytes_moved if profile else 0
        own = (e for e in findings if e.severity != "note" or e.kind not in _ABOUT_THE_COMPILER)
        return Trial(version, result, tuple(map(self._in_originals, own)), run, moved)

    def _in_original(self, place: Location) -> Location:
        return replace(place, file=self.project.original_path(place.file))

    def _in_originals(self, finding: Finding) -> Finding:
        path_of = self.project.original_path
        fixes = tuple(
            replace(
                fix, replacements=tuple(replace(e, file=path_of(e.file)) for e in fix.replacements)
            )
            for fix in finding.fixes
        )
        return replace(with_places(finding, self._in_original), fixes=fixes)


def with_places(finding: Finding, move: Callable[[Location], Location]) -> Finding:
    return replace(
        finding,
        location=move(finding.location),
        related=tuple(replace(each, location=move(each.location)) for each in finding.related),
        stacks=tuple(
            replace(each, frames=tuple(map(move, each.frames))) for each in finding.stacks
        ),
    )
