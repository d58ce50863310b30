"""Handing out device addresses. Slots are never split or joined, so reuse is one list operation."""

from __future__ import annotations

from typing import Final

from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive
from tofrom.mapping.ranges import RangeIndex, Span

ALIGNMENT: Final = 64
_PAGE_SIZE: Final = 4096


class Block(Span):
    """`size` bytes at `address`, inside a slot that also holds their padding."""

    def __init__(self, begin: int, end: int) -> None:
        self.begin = begin
        self.end = end
        self.address = begin
        self.size = 0
        self.live = False
        self.resident = False  # whether its pages may take memory
        self.entry: Entry | None = None  # what it is the device copy of
        self.allocated_by: Directive | None = None
        self.freed_by: Directive | None = None

    def holds(self, address: int, size: int) -> bool:
        return self.address <= address and address + size <= self.address + self.size


class Arena:
    def __init__(self, begin: int, end: int) -> None:
        self.top = begin
        self.end = end
        self.blocks: RangeIndex[Block] = RangeIndex()
        self._spare: dict[int, list[Block]] = {}

    def take(self, size: int, like: int, before: int, after: int) -> Block | None:
        """A block with at least that much padding. Its address agrees with `like` in its low bits.

        That keeps a partly mapped struct aligned, and an over-aligned array too.
        """
        alignment = max(min(like & -like, _PAGE_SIZE), ALIGNMENT)
        slot_size = _size_class(before + alignment + size + after)
        spare = self._spare.get(slot_size)
        block = spare.pop() if spare else self._carve(slot_size)
        if block is not None:
            lowest = block.begin + before
            block.address = lowest + ((like - lowest) & (alignment - 1))
            block.size = size
            block.live = True
            block.entry = None
            block.freed_by = None
        return block

    def give_back(self, block: Block) -> None:
        spare = self._spare.get(block.end - block.begin)
        if spare is None:
            self._spare[block.end - block.begin] = [block]
        else:
            spare.append(block)

    def _carve(self, size: int) -> Block | None:
        if self.top + size > self.end:
            return None
        block = Block(self.top, self.top + size)
        self.top = block.end
        self.blocks.add(block)
        return block


def _size_class(size: int) -> int:
    """Round up by at most an eighth."""
    step = ALIGNMENT
    while step << 4 <= size:
        step <<= 1
    return (size + step - 1) & -step
