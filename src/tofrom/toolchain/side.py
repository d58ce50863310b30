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


class DeviceNotes:
    """What the step learns on the device's side of a file, and needs on the host's."""

    def __init__(self) -> None:
        self.written: WrittenScalars = {}
        self.may_wait_for_host = False
        self.exported: dict[str, str] = {}
        self.assigned_characters: set[tuple[str, int]] = set()
        self.team_locals: list[str] = []
        self.warnings: list[Miscompiled] = []
