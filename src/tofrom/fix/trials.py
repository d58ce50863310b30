"""Building and running versions of the program, within a budget."""

from __future__ import annotations

import copy
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Final

from tofrom.errors import UsageError
from tofrom.fix.commands import Ended, run_quietly
from tofrom.fix.outputs import are_alike
from tofrom.fix.projects import Project
from tofrom.fix.versions import Version
from tofrom.options import VARIABLE, Options
from tofrom.report import json_format
from tofrom.report.finding import Finding, Location
from tofrom.report.journal import FOLDER_VARIABLE
from tofrom.report.runs import Run

# One thread on the host runs a loop with a race in it as its author meant it.
_HOST_ONLY: Final = {"OMP_TARGET_OFFLOAD": "disabled", "OMP_NUM_THREADS": "1", "OMP_NUM_TEAMS": "1"}
# An edit may make a program hang. One run may take this much longer than the slowest so far.
_PATIENCE: Final = 50
_LEAST_SECONDS: Final = 30


class OutOfBudgetError(Exception):
    """Says which limit was reached."""


@dataclass(frozen=True)
class Trial:
    version: Version
    ended: Ended
    findings: tuple[Finding, ...]
    run: Run
    bytes_moved: int
    copying_places: tuple[Location, ...]  # of the directives that copied to the host

    @property
    def faults(self) -> list[Finding]:
        return [each for each in self.findings if each.severity != "note"]


class Trials:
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
        self.expected: Ended | None = None  # of the host-only run, if that is repeatable
        self.rounds = 0
        self.history: list[tuple[str, Trial | None]] = []  # of the attempts that came to an end
        self._options = copy.copy(options)
        self._options.reports = [os.path.join(scratch, "trial.json")]
        self._options.error_exitcode, self._options.halt_on_error, self._options.trace = (
            0,
            False,
            "",
        )
        self._most_rounds, self._most_seconds = limits
        self._deadline = time.monotonic() + self._most_seconds
        self._slowest = 0.0
        self._tell = tell
        self._built: Version | None = None

    def begin(self, version: Version, *, compares_output: bool) -> Trial:
        built = self._build(version)
        if built.status:
            said = (built.output + built.errors).decode(errors="replace").rstrip()
            raise UsageError(f"the program does not build as it is:\n{said}")
        trial = self._run(version)
        if trial is None:
            raise OutOfBudgetError(f"the first run took over {self._most_seconds:g} seconds")
        if compares_output and (trial.faults or self._options.profile):
            first, second = self._on_host(), self._on_host()
            if first.status == second.status == 0 and first.output == second.output:
                self.expected = first
            else:
                reason = "its output is not repeatable" if first.status == 0 else "it fails"
                self._tell(f"{reason} without offloading, so it is mended by findings alone")
        return trial

    def attempt(self, version: Version, description: str) -> Trial | None:
        """None if it does not build, or hangs."""
        if self.rounds == self._most_rounds:
            raise OutOfBudgetError(f"stopped after {self.rounds} rounds; --rounds allows more")
        self.rounds += 1
        self._tell(f"round {self.rounds}: {description}")
        trial = None if self._build(version).status else self._run(version)
        self.history.append((description, trial))
        return trial

    def has_right_output(self, trial: Trial) -> bool:
        """A reduction or a map of a scalar changes what the host-only run prints, too."""
        if self.expected is None or _agree(trial.ended, self.expected):
            return True
        return not self._build(trial.version).status and _agree(trial.ended, self._on_host())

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
        ended = self.project.build(version, self._seconds_left())
        if ended.status is None:
            self._seconds_left()
        self._built = None if ended.status else version
        return ended

    def _execute(self, words: list[str], settings: dict[str, str]) -> Ended:
        left, started = self._seconds_left(), time.monotonic()
        patience = max(_LEAST_SECONDS, _PATIENCE * self._slowest) if self.rounds else left
        command = [sys.executable, "-P", "-m", "tofrom.cli", "run", *words, "--"]
        # A `tofrom run` around us must not collect the findings of what we only try.
        settings = {**settings, VARIABLE: "", FOLDER_VARIABLE: ""}
        ended = run_quietly(
            [*command, *self.project.command], min(left, patience), settings, self.input_path
        )
        if ended.status is not None:
            self._slowest = max(self._slowest, time.monotonic() - started)
        return ended

    def _on_host(self) -> Ended:
        return self._execute(["--no-check"], _HOST_ONLY)

    def _run(self, version: Version) -> Trial | None:
        (report,) = self._options.reports
        started = f"{report}.started"
        ended = self._execute([*self._options.words(), f"--started-file={started}"], {})
        if ended.status is None:
            return None
        if not os.path.exists(started):
            raise UsageError(ended.errors.decode(errors="replace").strip().removeprefix("tofrom: "))
        os.unlink(started)
        findings, profile, (run,) = json_format.read_whole(report)
        moved = profile.total.bytes_moved if profile else 0
        rows = [each for each in profile.directives if each.totals.bytes_to_host] if profile else []
        places = tuple(self._in_original(each.location) for each in rows)
        return Trial(version, ended, tuple(map(self._in_originals, findings)), run, moved, places)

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


def _agree(left: Ended, right: Ended) -> bool:
    return left.status == right.status and are_alike(left.output, right.output)
