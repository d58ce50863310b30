"""The ways in which a run ends early, and the exit status of each."""

from typing import Final

FINDING_STATUS: Final = 66
USAGE_STATUS: Final = 2
FAILURE_STATUS: Final = 70


class TofromError(Exception):
    """An expected failure. Its message is all that the user needs to see."""

    status = FAILURE_STATUS


class UsageError(TofromError):
    """A wrong command line, a bad input file or a failed build."""

    status = USAGE_STATUS


class UnsupportedError(TofromError):
    """The program may be right, but it needs something that tofrom does not do."""


class DeviceError(TofromError):
    """A device is missing, full or broken."""
