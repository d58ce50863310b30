"""What a report says about the run behind it, so that an empty one cannot pass for a clean one."""

import shlex
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Final, NamedTuple

from tofrom.errors import FINDING_STATUS
from tofrom.report import units
from tofrom.report.finding import Finding

UNFINISHED: Final = "unfinished"
NOT_BUILT: Final = "not-built"
NOT_STARTED: Final = "not-started"
EXITED: Final = "exited"
SIGNALLED: Final = "signal"
CUT_SHORT: Final = "finding"
FAILED: Final = "failed"

_ENDINGS: Final = {
    UNFINISHED: "had not ended when this was saved",
    NOT_BUILT: "did not build",
    NOT_STARTED: "could not start",
    SIGNALLED: "was ended by a signal",
    CUT_SHORT: "was cut short by a finding",
    FAILED: "was stopped by a failure",
}


class Run(NamedTuple):
    """`status` is the exit status, or the signal's number. `reason` adds to `ending`."""

    command: tuple[str, ...]
    started: str
    seconds: float = 0.0
    ending: str = UNFINISHED
    status: int = 0
    reason: str = ""
    checks: tuple[str, ...] = ()  # of mappings, accesses and races
    kernels: int = 0  # launches on a device
    unchecked_kernels: int = 0  # different kernels that ran without access checks
    suppressed: int = 0
    lost_findings: int = 0
    unused_suppressions: tuple[str, ...] = ()
    watched_kernels: int = 0  # launches that were watched for races from start to end
    sampled_kernels: int = 0  # and those that were watched in part
    program_status: int | None = None  # what `status` was before tofrom replaced it, if known

    @property
    def title(self) -> str:
        return shlex.join(self.command)

    @property
    def how_it_ended(self) -> str:
        words = _ENDINGS.get(self.ending) or self._how_it_exited
        return f"{words}: {self.reason}" if self.reason else words

    @property
    def own_status(self) -> int | None:
        """None if tofrom's status may have replaced it, and it was not recorded."""
        if self.program_status is None and self.status != FINDING_STATUS:
            return self.status
        return self.program_status

    @property
    def _how_it_exited(self) -> str:
        if self.own_status is None:
            return "ended with a status that was not recorded"
        return f"ended with status {self.own_status}"

    @property
    def what_was_checked(self) -> str:
        words = ", ".join(self.checks) or "nothing"
        is_known = self.watched_kernels or self.sampled_kernels
        return f"{words} ({self.how_much_was_watched})" if is_known else words

    @property
    def how_much_was_watched(self) -> str:
        partly = f", and {self.sampled_kernels:,} more in part" * bool(self.sampled_kernels)
        return f"watched {self.watched_kernels:,} of {self.kernels:,} launches in full{partly}"

    @property
    def doubts(self) -> list[str]:
        """Why an absence of findings would prove little."""
        ran = self.ending not in (NOT_BUILT, NOT_STARTED)
        unchecked = units.counted(self.unchecked_kernels, "kernel")
        reasons = (
            (self.ending != EXITED or self.own_status != 0, f"the program {self.how_it_ended}"),
            (
                self.lost_findings,
                f"{units.counted(self.lost_findings, 'finding')} could not be saved",
            ),
            (ran and not self.kernels, "no kernel ran on a device"),
            (ran and not self.checks, "checks were off"),
            (self.checks and self.unchecked_kernels, f"{unchecked} ran without access checks"),
            (self.suppressed, f"suppressions hid {units.counted(self.suppressed, 'finding')}"),
        )
        return [words for holds, words in reasons if holds]

    def describe(self) -> str:
        return (
            f"`{self.title}`, started at {self.started}, {self.how_it_ended}; "
            f"{units.counted(self.kernels, 'kernel')} ran; checked: {self.what_was_checked}; "
            f"{self.suppressed:,} suppressed"
        )


# Stands for the run of a report that does not say.
UNKNOWN: Final = Run((), "", ending="unknown")


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def doubts_of(runs: Sequence[Run]) -> list[str]:
    unknown = "the report does not say how its run ended, or what was checked"
    several = len(runs) > 1
    return [
        f"run {number}: {words}" if several else words
        for number, run in enumerate(runs or [UNKNOWN], 1)
        for words in ([unknown] if run == UNKNOWN else run.doubts)
    ]


def verdict_of(findings: Sequence[Finding], runs: Sequence[Run]) -> str:
    """`errors`, `unknown`, `incomplete`, `warnings` or `clean`: the first that holds."""
    severities = {each.severity for each in findings}
    if "error" in severities:
        return "errors"
    if not runs or UNKNOWN in runs:
        return "unknown"
    return "incomplete" if doubts_of(runs) else "warnings" if "warning" in severities else "clean"
