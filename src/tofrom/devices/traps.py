"""A trap stops the program's own code until Python has judged it. layout.py lists the kinds."""

from tofrom.native.access import Process
from tofrom.native.layout import TRAP_FRAMES


class Trap:
    """`frames` are return addresses, innermost first. `launch` is a kernel's tag, or 0."""

    def __init__(self, kind: int) -> None:
        self.kind = kind
        self.address = 0
        self.size = 0
        self.detail = 0
        self.stack = 0
        self.launch = 0
        self.frames: list[int] = []


def read_trap(process: Process, address: int) -> Trap:
    kind, *fields, frame_count = process.read_words(address, TRAP_FRAMES // 8)
    trap = Trap(kind)
    trap.address, trap.size, trap.detail, trap.stack, trap.launch = fields
    trap.frames = process.read_words(address + TRAP_FRAMES, frame_count)
    return trap
