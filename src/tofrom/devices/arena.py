"""Handing out device addresses. Slots are never split or joined, so reuse takes no search."""

from __future__ import annotations

from typing import Final

from tofrom.compilation import mypyc_attr
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive
from tofrom.mapping.ranges import RangeIndex, Span
from tofrom.native.layout import PAGE_SIZE

ALIGNMENT: Final = 64


@mypyc_attr(acyclic=True)  # an arena keeps its blocks for good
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
        self.shelf: _Shelf | None = None  # where an arena's block waits to be used again
        self.next_spare: Allocation | None = None

    def holds(self, address: int, size: int) -> bool:
        return self.address <= address and address + size <= self.address + self.size


class _Shelf:
    """The spare blocks of one size, newest first."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.first: Allocation | None = None


class Arena:
    def __init__(self, begin: int, end: int) -> None:
        self.top = begin
        self.end = end
        self.blocks: RangeIndex[Allocation] = RangeIndex()
        self._shelf = _Shelf(0)  # the last one used
        self._shelves: dict[int, _Shelf] = {}

    def take(self, size: int, like: int, before: int, after: int) -> Allocation | None:
        """A block with at least that much padding. Its address agrees with `like` in its low bits.

        That keeps a partly mapped struct aligned, and an over-aligned array too.
        """
        alignment = max(min(like & -like, PAGE_SIZE), ALIGNMENT)
        shelf = self._shelf_for(_size_class(before + alignment + size + after))
        block = shelf.first or self._carve(shelf)
        if block is not None:
            shelf.first = block.next_spare
            block.next_spare = None
            lowest = block.begin + before
            block.address = lowest + ((like - lowest) & (alignment - 1))
            block.size = size
            block.live = True
            block.entry = None
            block.freed_by = None
        return block

    def give_back(self, block: Allocation) -> None:
        shelf = block.shelf
        assert shelf is not None
        block.next_spare = shelf.first
        shelf.first = block

    def _shelf_for(self, size: int) -> _Shelf:
        if self._shelf.size != size:
            if size not in self._shelves:
                self._shelves[size] = _Shelf(size)
            self._shelf = self._shelves[size]
        return self._shelf

    def _carve(self, shelf: _Shelf) -> Allocation | None:
        if self.top + shelf.size > self.end:
            return None
        block = Allocation(self.top, self.top + shelf.size)
        block.shelf = shelf
        self.top = block.end
        self.blocks.add(block)
        return block


def _size_class(size: int) -> int:
    """Round up by at most an eighth."""
    step = ALIGNMENT
    while step << 4 <= size:
        step <<= 1
    return (size + step - 1) & -step
