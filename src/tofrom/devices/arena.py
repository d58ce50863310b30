"""Handing out device addresses. Slots are never split or joined, so reuse takes no search."""

from __future__ import annotations

from typing import Final

from tofrom.compilation import mypyc_attr
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive
from tofrom.mapping.ranges import RangeIndex, Span
from tofrom.native.layout import PAGE_SIZE

ALIGNMENT: Final = 64


@mypyc_attr(acyclic=True)  # an arena keeps its allocations for good
class Allocation(Span):
    """`size` bytes at `address`, inside a slot that also holds their padding."""

    def __init__(self, begin: int, end: int) -> None:
        self.begin = begin
        self.end = end
        self.address = begin
        self.size = 0
        self.live = False
        self.resident = False  # whether its pages may take memory
        self.reached = False  # whether a device process has them in its page tables
        self.entry: Entry | None = None  # what it is the device copy of
        self.allocated_by: Directive | None = None
        self.freed_by: Directive | None = None
        self.shelf: _Shelf | None = None  # where an arena's allocation waits to be used again
        self.next_spare: Allocation | None = None

    def holds(self, address: int, size: int) -> bool:
        return self.address <= address and address + size <= self.address + self.size


class _Shelf:
    """The spare allocations of one size, newest first."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.first: Allocation | None = None


class Arena:
    def __init__(self, begin: int, end: int) -> None:
        self.top = begin
        self.end = end
        self.allocations: RangeIndex[Allocation] = RangeIndex()
        self._shelf = _Shelf(0)  # the last one used
        self._shelves: dict[int, _Shelf] = {}

    def take(self, size: int, like: int, before: int, after: int) -> Allocation | None:
        """It has at least that much padding, and its address agrees with `like` in its low bits.

        That keeps a partly mapped struct aligned, and an over-aligned array too.
        """
        alignment = max(min(like & -like, PAGE_SIZE), ALIGNMENT)
        shelf = self._shelf_for(_size_class(before + alignment + size + after))
        allocation = shelf.first or self._carve(shelf)
        if allocation is not None:
            shelf.first = allocation.next_spare
            allocation.next_spare = None
            lowest = allocation.begin + before
            allocation.address = lowest + ((like - lowest) & (alignment - 1))
            allocation.size = size
            allocation.live = True
            allocation.entry = None
            allocation.freed_by = None
        return allocation

    def give_back(self, allocation: Allocation) -> None:
        shelf = allocation.shelf
        assert shelf is not None
        allocation.next_spare = shelf.first
        shelf.first = allocation

    def _shelf_for(self, size: int) -> _Shelf:
        if self._shelf.size != size:
            if size not in self._shelves:
                self._shelves[size] = _Shelf(size)
            self._shelf = self._shelves[size]
        return self._shelf

    def _carve(self, shelf: _Shelf) -> Allocation | None:
        if self.top + shelf.size > self.end:
            return None
        allocation = Allocation(self.top, self.top + shelf.size)
        allocation.shelf = shelf
        self.top = allocation.end
        self.allocations.add(allocation)
        return allocation


def _size_class(size: int) -> int:
    """Round up by at most an eighth."""
    step = ALIGNMENT
    while step << 4 <= size:
        step <<= 1
    return (size + step - 1) & -step
