"""Handing out device addresses. A spare slot waits on the shelf for its size, so reuse takes no
search. An arena may also join and split its large slots, so that they serve any size.
"""

from __future__ import annotations

from typing import Final

from tofrom.compilation import mypyc_attr
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive
from tofrom.mapping.ranges import RangeIndex, Span
from tofrom.native.layout import PAGE_SIZE

ALIGNMENT: Final = 64
_WORTH_JOINING: Final = 16 * 1024
_WORTH_LINING_UP: Final = 1024 * 1024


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
        self.is_padded = False  # by the checker, whose marks outlast each use of the slot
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


class _Spare(Span):
    def __init__(self, begin: int, end: int, is_padded: bool) -> None:
        self.begin = begin
        self.end = end
        self.is_padded = is_padded


class Arena:
    def __init__(self, begin: int, end: int, joins: bool = False) -> None:
        self.top = begin
        self.end = end
        self.allocations: RangeIndex[Allocation] = RangeIndex()
        self._shelf = _Shelf(0)  # the last one used
        self._shelves: dict[int, _Shelf] = {}
        self._joins = joins
        self._joined: RangeIndex[_Spare] = RangeIndex()  # what large slots have given back
        self._last_split = 0  # where the last slot that was split off ends
        self.spare_bytes = 0  # in the slots that are `resident` and not live

    def take(self, size: int, like: int, before: int, after: int) -> Allocation | None:
        """It has at least that much padding, and its address agrees with `like` in its low bits.

        That keeps a partly mapped struct aligned, and an over-aligned array too. The pages of a
        slot that may be joined line up with the host's, so the checker can take them in pairs.
        So do those of any long array: the C library takes up to four times as long to copy one
        to a place that lies a little further into its page.
        """
        is_large = self._joins and size >= _WORTH_JOINING
        lines_up = is_large or size >= _WORTH_LINING_UP
        alignment = PAGE_SIZE if lines_up else max(min(like & -like, PAGE_SIZE), ALIGNMENT)
        needed = before + alignment + size + after
        if is_large:
            allocation = self._split_off((needed + PAGE_SIZE - 1) & -PAGE_SIZE)
        else:
            allocation = self._from_shelf(self._shelf_for(_size_class(needed)))
        if allocation is not None:
            lowest = allocation.begin + before
            allocation.address = lowest + ((like - lowest) & (alignment - 1))
            allocation.size = size
            allocation.live = True
            allocation.entry = None
            allocation.freed_by = None
        return allocation

    def give_back(self, allocation: Allocation) -> None:
        shelf = allocation.shelf
        if shelf is None:
            self._join(_Spare(allocation.begin, allocation.end, allocation.is_padded))
        else:
            allocation.next_spare = shelf.first
            shelf.first = allocation

    def trim(self, allocation: Allocation, padding: int) -> None:
        """Give back the end of a large slot, but for this much padding after its bytes."""
        end = (allocation.address + allocation.size + padding + PAGE_SIZE - 1) & -PAGE_SIZE
        if allocation.shelf is None and end + padding <= allocation.end:
            self._join(_Spare(end, allocation.end, allocation.is_padded))
            allocation.end = end

    def _from_shelf(self, shelf: _Shelf) -> Allocation | None:
        allocation = shelf.first
        if allocation is None:
            allocation = self._split_off(shelf.size) if self._joins else self._carve(shelf.size)
            if allocation is not None:
                allocation.shelf = shelf
        else:
            shelf.first = allocation.next_spare
            allocation.next_spare = None
            if allocation.resident:
                self.spare_bytes -= shelf.size
        return allocation

    def _join(self, spare: _Spare) -> None:
        for neighbour in self._joined.overlapping(spare.begin - 1, spare.end + 1):
            self._joined.remove(neighbour)
            spare.begin = min(spare.begin, neighbour.begin)
            spare.end = max(spare.end, neighbour.end)
            spare.is_padded = spare.is_padded and neighbour.is_padded
        self._joined.add(spare)

    def _split_off(self, size: int) -> Allocation | None:
        """Spare addresses are better than new ones, since they may have pages already."""
        spare = self._spare_for(size, self._last_split, self.top)
        if spare is None:
            spare = self._spare_for(size, 0, self._last_split)
        if spare is None:
            spare = self._extend_last_spare(size)
        if spare is None:
            return self._carve(size)
        allocation = Allocation(spare.begin, spare.begin + size)
        self._last_split = allocation.end
        allocation.is_padded = spare.is_padded
        self._joined.remove(spare)
        if allocation.end < spare.end:
            self._joined.add(_Spare(allocation.end, spare.end, spare.is_padded))
        for old in self.allocations.overlapping(allocation.begin, allocation.end):
            self.allocations.remove(old)
            if old.resident:
                self.spare_bytes -= old.end - old.begin
            allocation.reached = allocation.reached or old.reached
        self.allocations.add(allocation)
        return allocation

    def _spare_for(self, size: int, begin: int, end: int) -> _Spare | None:
        spare = self._joined.after(begin)
        while spare is not None and spare.begin < end:
            if spare.end - spare.begin >= size:
                return spare
            spare = self._joined.after(spare.end)
        return None

    def _extend_last_spare(self, size: int) -> _Spare | None:
        spare = self._joined.containing(self.top - 1)
        if spare is None or spare.begin + size > self.end:
            return None
        self.top = spare.end = spare.begin + size
        spare.is_padded = False
        return spare

    def _shelf_for(self, size: int) -> _Shelf:
        if self._shelf.size != size:
            if size not in self._shelves:
                self._shelves[size] = _Shelf(size)
            self._shelf = self._shelves[size]
        return self._shelf

    def _carve(self, size: int) -> Allocation | None:
        if self.top + size > self.end:
            return None
        allocation = Allocation(self.top, self.top + size)
        self.top = allocation.end
        self.allocations.add(allocation)
        return allocation


def _size_class(size: int) -> int:
    """Round up by at most an eighth."""
    step = ALIGNMENT
    while step << 4 <= size:
        step <<= 1
    return (size + step - 1) & -step
