"""The memory of a device that runs on this machine's cores."""

from __future__ import annotations

import os
from collections import deque
from typing import Final

from tofrom.devices.arena import Allocation, Arena
from tofrom.errors import UsageError
from tofrom.native import calls
from tofrom.native.layout import DEVICE_BASE, DEVICE_SPAN, PAGE_SIZE
from tofrom.native.memory import map_memory, round_up

CAPACITY_VARIABLE: Final = "TOFROM_DEVICE_MEMORY"

_MEBIBYTE: Final = 1 << 20
_GROWTH: Final = 16 * _MEBIBYTE
_SPARE_LIMIT: Final = 64 * _MEBIBYTE
_WORTH_RETURNING: Final = 64 * 1024
_PREPARED_AHEAD: Final = 64 * 1024
_MADV_DONTNEED: Final = 4
_MADV_REMOVE: Final = 9
_MADV_POPULATE_WRITE: Final = 23

# With checks, padding shows a stray access and waiting before reuse shows a late one.
_WIDE_PADDING: Final = 16 * 1024
_WIDE_PADDING_BLOCKS: Final = 1024
_NARROW_PADDING: Final = 128
_QUARANTINE_BLOCKS: Final = 8192
_QUARANTINE_BYTES: Final = 128 * _MEBIBYTE


class Memory:
    """`file` holds it, or -1 if it is this process's own. We reach it `window` bytes higher."""

    def __init__(self, number: int, file: int, window: int, checked: bool) -> None:
        self.base = DEVICE_BASE + number * DEVICE_SPAN
        self.file = file
        self.window = window
        self.checked = checked
        self.capacity = _capacity()
        self.used = 0
        self.mapped = 0
        self.arena = Arena(self.base + _MEBIBYTE, self.base + DEVICE_SPAN - 2 * _GROWTH)
        self._live_blocks = 0
        self._peak = 0
        self._prepared = 0
        self._spare_bytes = 0
        self._quarantine: deque[Allocation] = deque()
        self._quarantined_bytes = 0

    def allocate(self, size: int, like: int, lead: int) -> Allocation | None:
        if size > self.capacity - self.used:
            return None
        before = after = 0
        if self.checked:
            few = self._live_blocks < _WIDE_PADDING_BLOCKS
            after = max(_WIDE_PADDING if few else _NARROW_PADDING, min(size >> 1, 4 * _MEBIBYTE))
            before = after + min(max(lead, 0), 64 * _MEBIBYTE)
        block = self.arena.take(size, like, before, after)
        if block is None:
            return None
        if block.end > self.base + self.mapped and not self._grow(block.end):
            block.live = False
            self.arena.give_back(block)
            return None
        if block.resident:
            self._spare_bytes -= block.end - block.begin
        elif block.end > self._prepared and not self.checked:
            self._prepare_pages(block)
        self.used += size
        self._peak = max(self._peak, self.used)
        self._live_blocks += 1
        return block

    def free(self, block: Allocation) -> None:
        block.live = False
        self.used -= block.size
        self._live_blocks -= 1
        size = block.end - block.begin
        block.resident = block.size < _WORTH_RETURNING or self._spare_bytes + size <= _SPARE_LIMIT
        if block.resident:
            self._spare_bytes += size
        else:
            self._return_pages(block)
        if self.checked:
            self._hold_back(block)
        else:
            self.arena.give_back(block)

    def _prepare_pages(self, block: Allocation) -> None:
        """Small blocks follow each other, and one call is cheaper than a fault for each page."""
        if block.size < PAGE_SIZE:
            begin = block.begin & -PAGE_SIZE
            self._prepared = min(begin + _PREPARED_AHEAD, self.base + self.mapped)
            calls.madvise(begin + self.window, self._prepared - begin, _MADV_POPULATE_WRITE)

    def extent(self) -> int:
        """How much a device maps: no more than was handed out, so that a far stray faults."""
        return round_up(self.arena.top - self.base, PAGE_SIZE)

    def _hold_back(self, block: Allocation) -> None:
        self._quarantine.append(block)
        self._quarantined_bytes += block.end - block.begin
        limit = max(_QUARANTINE_BYTES, 2 * self._peak)
        while len(self._quarantine) > _QUARANTINE_BLOCKS or (
            self._quarantined_bytes > limit and len(self._quarantine) > 1
        ):
            oldest = self._quarantine.popleft()
            self._quarantined_bytes -= oldest.end - oldest.begin
            self.arena.give_back(oldest)

    def _return_pages(self, block: Allocation) -> None:
        block.reached = False
        begin = round_up(block.begin, PAGE_SIZE)
        advice = _MADV_DONTNEED if self.file < 0 else _MADV_REMOVE
        calls.madvise(begin + self.window, (block.end & -PAGE_SIZE) - begin, advice)

    def _grow(self, end: int) -> bool:
        begin = self.base + self.mapped
        size = round_up(end - begin, _GROWTH)
        if not map_memory(begin + self.window, size, self.file, begin if self.file >= 0 else 0):
            return False
        self.mapped += size
        return True


def _capacity() -> int:
    text = os.environ.get(CAPACITY_VARIABLE, "").strip().upper()
    if not text:
        return os.sysconf("SC_PHYS_PAGES") * PAGE_SIZE
    shift = 10 * ("KMGT".find(text[-1]) + 1)
    digits = text[:-1] if shift else text
    if not (digits.isascii() and digits.isdigit()):
        raise UsageError(f"{CAPACITY_VARIABLE} must be a size such as 512M or 16G, not {text!r}")
    return int(digits) << shift
