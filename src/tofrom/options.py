"""The options of a run, which the command line and TOFROM_OPTIONS spell the same way.

Every offloading program imports this module at start-up, so the parsers are imported only when
there is something to parse.
"""

import os
from typing import TYPE_CHECKING, Any, Final

from tofrom.errors import FINDING_STATUS, UsageError
from tofrom.native.layout import MAX_DEVICES

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

VARIABLE: Final = "TOFROM_OPTIONS"
# `tofrom fix` sets these: for a list of the program's sources, and for a run that needs no map.
SOURCES_VARIABLE: Final = "TOFROM_FIX_SOURCES"
ONE_MEMORY_VARIABLE: Final = "TOFROM_FIX_ONE_MEMORY"
# In that list of sources, this says that their OpenACC directives are no mere comments.
USES_OPENACC: Final = "-fopenacc"
DEVICE_NAMES: Final = ("emulated", "cuda")  # session/back_ends.py opens them
MIN_LINK_SPEED: Final = 0.001
_LARGEST_LINK_FIGURE: Final = 1e6

_FLAGS: Final[dict[str, dict[str, Any]]] = {
    "--device": {
        "dest": "device",
        "choices": DEVICE_NAMES,
        "help": "where kernels run (default: emulated)",
    },
    "--devices": {
        "dest": "devices",
        "type": int,
        "metavar": "N",
        "help": f"how many devices the program sees, 1 to {MAX_DEVICES} (default: 1, or all GPUs)",
    },
    "--report": {
        "dest": "reports",
        "action": "append",
        "metavar": "FILE",
        "help": "save the findings as .json, .sarif or .html; may repeat; "
        "%%p is the process id, %%r the MPI rank",
    },
    "--no-check": {
        "dest": "check",
        "action": "store_false",
        "help": "no access checks, and no findings that the run can survive",
    },
    "--profile": {
        "dest": "profile",
        "action": "store_true",
        "help": "close with a table of launches, copies and memory, and notes on what is wasted",
    },
    "--timeline": {
        "dest": "timeline",
        "action": "store_true",
        "help": "save the profile in reports, with no table or notes; an .html report implies it",
    },
    "--link-speed": {
        "dest": "link_speed",
        "type": float,
        "metavar": "GB/S",
        "help": "the speed that --profile assumes for the emulated device's copies (default: 25)",
    },
    "--link-latency": {
        "dest": "link_latency",
        "type": float,
        "metavar": "MICROSECONDS",
        "help": "the time that it adds for each copy (default: 10)",
    },
    "--trace": {
        "dest": "trace",
        "type": os.path.abspath,
        "metavar": "FILE",
        "help": "save kernels and copies as a Chrome trace, for Perfetto; takes %%p and %%r",
    },
    "--require-checks": {
        "dest": "require_checks",
        "action": "store_true",
        "help": "fail unless kernels ran, and all of them were built with checks",
    },
    "--races": {
        "dest": "races",
        "action": "store_true",
        "help": "watch whole launches for races, and not only a sample of each kernel",
    },
    "--watch-every-launch": {
        "dest": "watch_every_launch",
        "action": "store_true",
        "help": "like --races, and go on watching a kernel that has shown nothing new",
    },
    "--no-races": {
        "dest": "watches_kernels",
        "action": "store_false",
        "help": "do not look for races inside kernels",
    },
    "--stacks": {
        "dest": "stacks",
        "action": "store_true",
        "help": "print each finding's call stacks in full; saved reports always have them",
    },
    "--every-finding": {
        "dest": "every_finding",
        "action": "store_true",
        "help": "also show the findings that follow from an earlier one",
    },
    "--halt-on-error": {
        "dest": "halt_on_error",
        "action": "store_true",
        "help": "stop at the first error finding",
    },
    "--error-exitcode": {
        "dest": "error_exitcode",
        "type": int,
        "metavar": "N",
        "help": f"the exit status after an error finding (default: {FINDING_STATUS})",
    },
    "--suppressions": {
        "dest": "suppressions",
        "action": "append",
        "metavar": "FILE",
        "help": "hide the findings that a saved report or a file of patterns names; may repeat",
    },
    "--no-gpu-aware-mpi": {
        "dest": "gpu_aware_mpi",
        "action": "store_false",
        "help": "report device buffers in MPI calls, for a cluster whose MPI cannot take them",
    },
    "--device-library": {
        "dest": "device_libraries",
        "action": "append",
        "metavar": "NAME",
        "help": "a host library, such as blas, that stands in for a GPU's and may be given "
        "device pointers; may repeat",
    },
    "--attach-conflict": {
        "dest": "attach_conflict",
        "choices": ("error", "skip", "during-kernels"),
        "help": "what to do when an attachment has no legal storage (default: error)",
    },
}


class Options:
    """How a program is run and checked. Paths are absolute."""

    def __init__(self) -> None:
        self.device: str = "emulated"
        self.devices: int | None = None
        self.reports: list[str] = []
        self.check: bool = True
        self.profile: bool = False
        self.timeline: bool = False
        self.link_speed: float = 25.0
        self.link_latency: float = 10.0
        self.trace: str = ""
        self.require_checks: bool = False
        self.races: bool = False
        self.watch_every_launch: bool = False
        self.watches_kernels: bool = True
        self.stacks: bool = False
        self.every_finding: bool = False
        self.halt_on_error: bool = False
        self.error_exitcode: int = FINDING_STATUS
        self.suppressions: list[str] = []
        self.attach_conflict: str = "error"
        self.gpu_aware_mpi: bool = True
        self.device_libraries: list[str] = []

    def update(self, parsed: "Namespace") -> None:
        """Take the options that were given: files add to ours, other values replace them."""
        for name, current in list(vars(self).items()):
            given = getattr(parsed, name)
            if isinstance(given, list):
                added = given if name == "device_libraries" else map(os.path.abspath, given)
                setattr(self, name, list(dict.fromkeys([*current, *added])))
            elif given is not None:
                setattr(self, name, given)
        self.timeline |= any(report.lower().endswith(".html") for report in self.reports)
        asks_for_races = parsed.races or parsed.watch_every_launch
        if asks_for_races and parsed.watches_kernels is False:
            raise UsageError("--no-races cannot go with --races or --watch-every-launch")
        self.watches_kernels |= bool(asks_for_races)
        self.races &= self.watches_kernels
        self.watch_every_launch &= self.watches_kernels
        self._validate()

    def words(self) -> list[str]:
        """Spell the options that differ from their defaults."""
        defaults = Options()
        words = []
        for flag, definition in _FLAGS.items():
            value = getattr(self, definition["dest"])
            if isinstance(value, list):
                words += [f"{flag}={path}" for path in value]
            elif value != getattr(defaults, definition["dest"]):
                words.append(flag if isinstance(value, bool) else f"{flag}={value}")
        return words

    def _validate(self) -> None:
        if self.devices is not None and not 1 <= self.devices <= MAX_DEVICES:
            raise UsageError(f"--devices must be from 1 to {MAX_DEVICES}, not {self.devices}")
        if not 0 <= self.error_exitcode <= 255:
            raise UsageError(f"--error-exitcode must be from 0 to 255, not {self.error_exitcode}")
        if not MIN_LINK_SPEED <= self.link_speed <= _LARGEST_LINK_FIGURE:
            raise UsageError(f"--link-speed must be from 0.001 to 1e6 GB/s, not {self.link_speed}")
        if not 0 <= self.link_latency <= _LARGEST_LINK_FIGURE:
            raise UsageError(f"--link-latency must be from 0 to 1e6 us, not {self.link_latency}")
        for flag, is_given in (("--races", self.races), ("--require-checks", self.require_checks)):
            if is_given and (not self.check or self.device != "emulated"):
                raise UsageError(f"{flag} needs the checks, and the emulated device")
        if "" in self.device_libraries:
            raise UsageError("--device-library needs a library's name, such as blas")
        if self.trace in self.reports + self.suppressions:
            raise UsageError(f"--trace would overwrite {self.trace}")
        for report in self.reports:
            if os.path.realpath(report) in map(os.path.realpath, self.suppressions):
                raise UsageError(f"--report would overwrite the suppressions in {report}")


def add_arguments(parser: "ArgumentParser") -> None:
    """Teach a parser the options. Those that the user leaves out parse as None."""
    for flag, definition in _FLAGS.items():
        parser.add_argument(flag, default=None, **definition)


def from_environment() -> Options:
    """Read TOFROM_OPTIONS, which is split into words as by a shell."""
    options = Options()
    if text := os.environ.get(VARIABLE):
        try:
            options.update(_parse(text))
        except UsageError as error:
            raise UsageError(f"{VARIABLE}: {error}") from None
    return options


def _parse(text: str) -> "Namespace":
    from argparse import HelpFormatter
    from functools import partial

    from tofrom.parser import Parser, split_words

    formatter = partial(HelpFormatter, width=100)  # asking the terminal costs milliseconds
    parser = Parser(prog=VARIABLE, add_help=False, formatter_class=formatter)
    add_arguments(parser)
    return parser.parse_args(split_words(text))
