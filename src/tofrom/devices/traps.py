"""A trap stops the program's own code until Python has judged it. layout.py lists the kinds."""

from typing import Final

from tofrom.native.access import Process
from tofrom.native.layout import TRAP_FRAMES, TRAP_MUTED_RANGE, TRAP_SIGNAL, TRAP_THREAD

_STACK_REACH: Final = 1 << 20


class Trap:
    """`frames` are return addresses, innermost first. `launch` is a kernel's tag, or 0."""

    def __init__(self, kind: int) -> None:
        self.kind = kind
        self.address = 0
        self.size = 0
        self.detail = 0
        self.stack = 0
        self.launch = 0
        self.thread = 0  # by the system's number
        self.called_frames = 0  # of a crash: how many innermost frames may be to blame for it
        self.frames: list[int] = []
        self.record = 0  # the address of the C struct

    def overflows_stack(self) -> bool:
        return self.kind == TRAP_SIGNAL and abs(self.address - self.stack) < _STACK_REACH

    def mute_only(self, process: Process, begin: int, end: int) -> None:
        """Let a reply of REPLY_MUTE cover just these addresses."""
        process.write_words(self.record + TRAP_MUTED_RANGE, [begin, end])


def read_trap(process: Process, address: int) -> Trap:
    kind, *fields, _, _, frame_count = process.read_words(address, TRAP_FRAMES // 8)
    trap = Trap(kind)
    trap.address, trap.size, trap.detail, trap.stack, trap.launch = fields
    trap.frames = process.read_words(address + TRAP_FRAMES, frame_count)
    trap.thread, trap.called_frames = process.read_words(address + TRAP_THREAD, 2)
    trap.record = address
    return trap
