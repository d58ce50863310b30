"""The ways in which a run ends early, and the exit status of each."""

from typing import Final, Self

from tofrom.native import layout

FINDING_STATUS: Final = 66
USAGE_STATUS: Final = 2
FAILURE_STATUS: Final = layout.FAILURE_STATUS


class TofromError(Exception):
    """An expected failure. Its message is all that the user needs to see."""

    status = FAILURE_STATUS
    caller = 0

    def at(self, caller: int) -> Self:
        """Have the message start with the source line of the program's call at this address."""
        self.caller = caller
        return self


class UsageError(TofromError):
    """A wrong command line, a bad input file or a failed build."""

    status = USAGE_STATUS


class UnsupportedError(TofromError):
    """The program may be right, but it needs something that tofrom does not do."""


class Miscompiled(TofromError):
    """The compiler got something wrong. `fault` is its key in report/compiler_faults.py."""

    def __init__(self, fault: str, subject: str, file: str = "", line: int = 0) -> None:
        super().__init__(f"the compiler gets {subject} wrong")
        self.fault = fault
        self.subject = subject
        self.file = file
        self.line = line


class DeviceError(TofromError):
    """A device is missing, full or broken."""


class DeviceClosed(Exception):
    """Another thread is ending the program, and has closed the device that this one needs."""
