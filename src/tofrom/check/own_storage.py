"""Faults in a kernel's own storage. C and the compiled code have judged them already."""

from __future__ import annotations

from typing import Final, NamedTuple

from tofrom.events.evidence import Access, Evidence
from tofrom.native import layout
from tofrom.native.access import Process

TRAPS: Final = (
    layout.TRAP_OWN_STRAY_READ,
    layout.TRAP_OWN_STRAY_WRITE,
    layout.TRAP_OWN_UNDEFINED_READ,
)


class OwnVariable(NamedTuple):
    name: str
    line: int
    element_size: int
    is_floating: bool


class OwnFault(Evidence):
    """`variable` is None for storage that the kernel allocated."""

    def __init__(self, process: Process, access: Access) -> None:
        trap = access.trap
        self.access = access
        self.offset = (trap.address + (1 << 63)) % (1 << 64) - (1 << 63)
        self.may_be_shared = trap.stack != 0
        self.may_be_harmless = False  # an undefined value has left no trace in the results
        self.variable: OwnVariable | None = None
        if trap.detail:
            record = bytes_in_kernel(process, access, trap.detail, 8 * layout.VARIABLE_WORDS)
            text, length, line, element_size, is_floating = memoryview(record).cast("q")
            name = bytes_in_kernel(process, access, text, length).decode(errors="replace")
            self.variable = OwnVariable(name, line, element_size, is_floating != 0)

    def site(self) -> object:
        """One mistake shows at many accesses, so a launch reports each variable's fault once."""
        trap, launch = self.access.trap, self.access.launch
        is_undefined = trap.kind == layout.TRAP_OWN_UNDEFINED_READ
        kernel = launch.arguments.directive if launch else None
        return (OwnFault, kernel, trap.detail or trap.stack, is_undefined, self.offset < 0)


def bytes_in_kernel(process: Process, access: Access, address: int, size: int) -> bytearray:
    assert access.environment is not None
    content = bytearray(size)
    if size:
        access.environment.device.copy_out(process.address_of(content), address, size)
    return content
