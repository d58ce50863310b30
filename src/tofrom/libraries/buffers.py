"""A library's reads and writes of a buffer, on the host or on a device."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from operator import add
from typing import Final

from tofrom.check.checker import Checker
from tofrom.check.evidence import BadRead
from tofrom.devices.traps import Trap
from tofrom.events.environment import Environment, in_use
from tofrom.events.evidence import Access, Evidence, InvalidPointer
from tofrom.native.access import Process
from tofrom.native.layout import (
    BAD,
    HOST_SIDE,
    PIECE_WORDS,
    SYNCED,
    TRAP_STALE_READ,
    TRAP_UNDEFINED_READ,
)
from tofrom.native.shadow import Shadow
from tofrom.races.evidence import LENDS, Call, Storage, Use

EVERYTHING: Final = 1 << 62


class Buffer:
    """`words` holds the address and size of each piece, in the order in which they are filled."""

    def __init__(self, process: Process, words: list[int], environment: Environment | None) -> None:
        self._storage = bytearray(8 * len(words))
        self.pieces: Final = process.address_of(self._storage)
        process.write_words(self.pieces, words)
        self.count: Final = len(words) // PIECE_WORDS
        self._words = words
        self.environment: Final = environment
        self.window: Final = (environment.device.window_of(words[0]) or 0) if environment else 0

    def use_by(self, call: Call, *, writes: bool, size: int = EVERYTHING) -> Use:
        """The use of the first `size` bytes. A piece that only partly arrived may be left out."""
        begins, sizes = self._words[::2], self._words[1::2]
        count = self.count if size == EVERYTHING else bisect_right(list(accumulate(sizes)), size)
        if count > 1:
            begin, end = min(begins), max(map(add, begins, sizes))
        else:
            begin, end = begins[0], begins[0] + min(sizes[0], size)
        pieces = (self.pieces, count) if count > 1 else None
        return Use(self.environment, begin, end, writes, call, Storage(begin), LENDS, pieces=pieces)


def device_at(environments: list[Environment | None], address: int) -> Environment | None:
    """The emulated device whose own memory holds the address, if the host has a window on it."""
    for environment in in_use(environments):
        if environment.device.window_of(address):
            return environment
    return None


class Buffers:
    def __init__(
        self, process: Process, checker: Checker, report: Callable[[Evidence], None]
    ) -> None:
        self._process = process
        self._checker = checker
        self._report = report
        self._shadow = Shadow(process)
        self._find_bad = process.function("tofrom_find_bad")
        self._find_stray = process.function("tofrom_find_stray")
        self._write_pieces = process.function("tofrom_write_pieces")
        self._write_changes = process.function("tofrom_write_changes")

    def reconcile(self) -> None:
        self._checker.states.twins.reconcile(HOST_SIDE, None)

    def read(self, buffer: Buffer, call: Call, *, as_output: bool) -> None:
        """Output may hold undefined bytes, such as a struct's padding."""
        self.check_extent(buffer, call, EVERYTHING)
        for kind in (TRAP_STALE_READ,) if as_output else (TRAP_STALE_READ, TRAP_UNDEFINED_READ):
            last, is_undefined = 0, kind == TRAP_UNDEFINED_READ
            while True:  # the judge clears the bytes that prove harmless
                address = self._find_bad(buffer.pieces, buffer.count, buffer.window, is_undefined)
                if address in (0, last):
                    break
                if self._is_wrong(buffer.environment, kind, address, call):
                    return
                last = address

    def _is_wrong(
        self, environment: Environment | None, kind: int, address: int, call: Call
    ) -> bool:
        trap = Trap(kind)
        trap.address, trap.size, trap.frames = address, 1, [call.caller]
        access = Access(environment, trap)
        access.launch = None
        _, evidence = self._checker.judge.judge(access)
        if isinstance(evidence, BadRead):
            if environment is not None:  # the memory is the device's, but the code is the host's
                access.environment, access.lender, access.routine = None, environment, call.routine
            self._report(evidence)
        return evidence is not None

    def check_extent(self, buffer: Buffer, call: Call, size: int) -> None:
        """Whether the first `size` bytes of a device's buffer lie in live storage."""
        piece = self._find_stray(buffer.pieces, buffer.count, size) if buffer.environment else 0
        if piece:
            begin, length = self._process.read_words(piece, PIECE_WORDS)
            self._report(
                InvalidPointer(
                    call.routine, call.caller, buffer.environment, begin, min(length, size)
                )
            )

    def write(self, buffer: Buffer, call: Call, size: int = EVERYTHING, writer: int = 0) -> None:
        """`writer` is where the write counts as made, if that is not the call."""
        self.check_extent(buffer, call, size)
        self._write_pieces(buffer.pieces, buffer.count, buffer.window, size, writer or call.caller)
        self.reconcile()

    def forget_doubts(self, buffer: Buffer) -> None:
        """Whatever the buffer holds is now taken to be this side's newest value."""
        self._write_pieces(buffer.pieces, buffer.count, buffer.window, EVERYTHING, 0)
        self.reconcile()

    def write_changes(self, snapshot: Snapshot, caller: int) -> None:
        """Take the bytes that have changed since the snapshot to have been written."""
        begin, size = snapshot.begin, len(snapshot.content)
        earlier = self._process.address_of(snapshot.content)
        if self._write_changes(begin, size, snapshot.window, earlier, caller):
            # Other BAD bytes may have been given the values that they had.
            self._shadow.replace_state(begin, size, BAD, SYNCED)


class Snapshot:
    """A copy of some bytes, to see later which of them unchecked code has written."""

    def __init__(self, process: Process, begin: int, size: int, window: int) -> None:
        self.begin: Final = begin
        self.window: Final = window
        self.content: Final = process.try_read(begin + window, size) or b""
