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
LONG_ARRAY: Final = _MEBIBYTE  # whose pages are made only as they are filled
_GROWTH: Final = 16 * _MEBIBYTE
_SPARE_LIMIT: Final = 64 * _MEBIBYTE
_WORTH_RETURNING: Final = 64 * 1024
_PREPARED_AHEAD: Final = 64 * 1024
_MADV_DONTNEED: Final = 4
_MADV_REMOVE: Final = 9
_MADV_POPULATE_WRITE: Final = 23

# With checks, padding shows a stray access and waiting before reuse shows a late one.
_WIDE_PADDING: Final = 16 * 1024
_WIDE_PADDING_ALLOCATIONS: Final = 1024
_NARROW_PADDING: Final = 128
_QUARANTINE_ALLOCATIONS: Final = 8192
_QUARANTINE_BYTES: Final = 32 * _MEBIBYTE


class _Waiting:
    """Freed storage, which is used again once `limit` bytes are waiting."""

    def __init__(self, allocation: Allocation, slot_size: int, limit: int) -> None:
        self.allocation = allocation
        self.slot_size = slot_size
        self.limit = limit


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
        # Slots that wait before reuse would otherwise pile up in every size that was ever used.
        self.arena = Arena(
            self.base + _MEBIBYTE, self.base + DEVICE_SPAN - 2 * _GROWTH, joins=checked
        )
        self._live_allocations = 0
        self._prepared = 0
        self._spare_limit = 3 * _SPARE_LIMIT if checked else _SPARE_LIMIT
        self._quarantine: deque[_Waiting] = deque()
        self._quarantined_bytes = 0

    def allocate(self, size: int, like: int, lead: int) -> Allocation | None:
        if size > self.capacity - self.used:
            return None
        before = after = 0
        if self.checked:
            few = self._live_allocations < _WIDE_PADDING_ALLOCATIONS
            after = max(_WIDE_PADDING if few else _NARROW_PADDING, min(size >> 1, 4 * _MEBIBYTE))
            before = after + min(max(lead, 0), 64 * _MEBIBYTE)
        top = self.arena.top
        allocation = self.arena.take(size, like, before, after)
        if allocation is None:
            return None
        if allocation.end > self.base + self.mapped and not self._grow(allocation.end):
            allocation.live = allocation.resident = False
            self.arena.give_back(allocation)
            return None
        if not allocation.resident and allocation.end > self._prepared and not self.checked:
            self._prepare_pages(allocation)
        elif self.checked and allocation.end > top and _WORTH_RETURNING <= size < LONG_ARRAY:
            first = allocation.address & -PAGE_SIZE  # it is about to be filled, or poisoned
            calls.madvise(first + self.window, size, _MADV_POPULATE_WRITE)
        self.used += size
        self._live_allocations += 1
        return allocation

    def free(self, allocation: Allocation) -> None:
        allocation.live = False
        self.used -= allocation.size
        self._live_allocations -= 1
        slot_size = allocation.end - allocation.begin
        if self.checked:
            self.arena.trim(allocation, _WIDE_PADDING)
        size = allocation.end - allocation.begin
        allocation.resident = (
            allocation.size < _WORTH_RETURNING or self.arena.spare_bytes + size <= self._spare_limit
        )
        if allocation.resident:
            self.arena.spare_bytes += size
        else:
            self._return_pages(allocation)
        if self.checked:
            self._hold_back(allocation, slot_size)
        else:
            self.arena.give_back(allocation)

    def _prepare_pages(self, allocation: Allocation) -> None:
        """Small allocations are neighbours, and one call is cheaper than a fault for each page."""
        if allocation.size < PAGE_SIZE:
            begin = allocation.begin & -PAGE_SIZE
            self._prepared = min(begin + _PREPARED_AHEAD, self.base + self.mapped)
            calls.madvise(begin + self.window, self._prepared - begin, _MADV_POPULATE_WRITE)

    def extent(self) -> int:
        """How much a device maps: no more than was handed out, so that a far stray faults."""
        return round_up(self.arena.top - self.base, PAGE_SIZE)

    def _hold_back(self, allocation: Allocation, slot_size: int) -> None:
        """It waits longer where more was in use, since all that may be mapped once more."""
        limit = max(_QUARANTINE_BYTES, 2 * (self.used + slot_size))
        waiting = self._quarantine
        waiting.append(_Waiting(allocation, slot_size, limit))
        self._quarantined_bytes += slot_size
        while len(waiting) > _QUARANTINE_ALLOCATIONS or self._quarantined_bytes > waiting[0].limit:
            oldest = waiting.popleft()
            self._quarantined_bytes -= oldest.slot_size
            self.arena.give_back(oldest.allocation)

    def _return_pages(self, allocation: Allocation) -> None:
        allocation.reached = False
        begin = round_up(allocation.begin, PAGE_SIZE)
        advice = _MADV_DONTNEED if self.file < 0 else _MADV_REMOVE
        calls.madvise(begin + self.window, (allocation.end & -PAGE_SIZE) - begin, advice)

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
