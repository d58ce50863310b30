"""What the driver tells the IR step."""

from typing import NamedTuple, TypeAlias

from tofrom.errors import Miscompiled

KERNEL_PREFIX = "__omp_offloading_"

# For each kernel's name, the numbers of the scalar parameters that it may write.
WrittenScalars: TypeAlias = dict[str, set[int]]


class Side(NamedTuple):
    """One side of one source file."""

    device: bool
    fortran: bool
    optimized: bool
    checked: bool
    follows_pointers: bool = False  # whether a derived type's map includes its pointers' targets


class Repair(NamedTuple):
    """`fault` is a key of report/compiler_faults.toml, and `subject` goes into its words."""

    fault: str
    subject: str
    file: str = ""
    line: int = 0


class DeviceNotes:
    """What we learn about a file before the step on its host's side, which comes last."""

    def __init__(self) -> None:
        self.written: WrittenScalars = {}
        self.may_wait_for_host = False
        self.exported: dict[str, str] = {}
        self.by_address: dict[tuple[str, int], str] = {}
        self.referenced: list[str] = []
        self.team_locals: list[str] = []
        self.repairs: list[Repair] = []
        self.warnings: list[Miscompiled] = []
