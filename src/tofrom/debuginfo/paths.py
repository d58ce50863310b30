"""Naming an address by the way that leads to it from a variable, such as `g%blk(2)%halo`.

The search follows typed pointers and descriptors through the stopped program, as a garbage
collector would. So the name does not depend on which alias a directive happened to use.
"""

from __future__ import annotations

import itertools
import struct
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Final, NamedTuple

from tofrom.debuginfo.guard import none_on_failure
from tofrom.debuginfo.layouts import Array, Dimension, Pointer, Struct, array_of, has_pointers
from tofrom.debuginfo.roots import Root
from tofrom.debuginfo.wording import Place
from tofrom.native.layout import DESCRIPTOR_DIMENSION_SIZE, DESCRIPTOR_HEADER_SIZE

# Limits on the pointers followed. They count steps and not time, so that a name never varies.
_STEPS_PER_ROOT: Final = 30_000
_STEPS_IN_ALL: Final = 100_000
_STEPS_PER_LATE_ROOT: Final = 100
# A variable that lives in registers is given this address, which no process has.
_NOWHERE: Final = 1 << 60


class Memory(NamedTuple):
    """`block_at` gives the bounds of the heap block that holds an address."""

    read: Callable[[int, int], bytes | None]
    block_at: Callable[[int], tuple[int, int] | None]


class Target(NamedTuple):
    """An address to name. It lies in storage that starts at `floor`.

    `base` is where the pointer that mapped it points, or 0.
    """

    address: int
    floor: int
    base: int = 0


class Part(NamedTuple):
    """A variable, or what a pointer leads to. `via` is the address of that pointer, or 0."""

    place: Place
    address: int
    root: Root
    via: int = 0

    @property
    def size(self) -> int:
        """0 if only the program knows it."""
        layout = self.place.layout
        return layout.data_size if isinstance(layout, Array) else layout.size


@none_on_failure
def find_owner(memory: Memory, groups: Iterable[list[Root]], target: Target) -> Part | None:
    """The likeliest owner. Earlier groups are preferred, and within a group earlier roots."""
    search = _Search(memory, target)
    nearest: Part | None = None
    for roots in groups:
        whole: Part | None = None
        for part in itertools.chain.from_iterable(map(search.parts_holding, roots)):
            # One block may be a pool of several arrays, each mapped through its own pointer.
            is_pooled = target.base > target.floor and not part.place.fortran
            if not part.via or (is_pooled and part.address == target.base):
                return part
            if part.address == target.floor and not is_pooled:
                return part
            if part.address == target.floor:
                whole = whole or part
            elif nearest is None or part.address > nearest.address:
                nearest = part
        if whole is not None:
            return whole
    return nearest


@none_on_failure
def find_all(memory: Memory, roots: list[Root], target: Target) -> list[Part]:
    """Every root's way to the target."""
    steps = _Search(memory, target)
    return [part for root in roots for part in steps.afresh().parts_holding(root)]


@none_on_failure
def reachable(memory: Memory, roots: Iterable[Root]) -> list[Part]:
    """All that the roots lead to, owners before their aliases."""
    search = _Search(memory, Target(0, 0))
    return [part for root in roots for part in search.parts(root)]


class _Search:
    def __init__(self, memory: Memory, target: Target) -> None:
        self._memory = memory
        self._target = target
        self._seen: set[tuple[int, int]] = set()
        self._steps = 0
        self._limit = 0
        self._value = b""

    def afresh(self) -> _Search:
        self._seen.clear()
        return self

    def parts_holding(self, root: Root) -> Iterator[Part]:
        target = self._target
        for part in self.parts(root):
            if part.size:
                if 0 <= target.address - part.address < part.size:
                    yield part
            elif target.floor <= part.address <= target.address and _has_indices(part):
                yield part._replace(via=part.via or _NOWHERE)

    def parts(self, root: Root) -> Iterator[Part]:
        is_late = self._steps > _STEPS_IN_ALL
        self._limit = self._steps + (_STEPS_PER_LATE_ROOT if is_late else _STEPS_PER_ROOT)
        self._value = b"" if isinstance(root.where, int) else root.where
        first = Part(root.place, root.where if isinstance(root.where, int) else _NOWHERE, root)
        if not _is_indirect(first.place) and first.address != _NOWHERE:
            yield first
        waiting = deque([first])
        while waiting and self._steps < self._limit:
            holder = waiting.popleft()
            place = holder.place
            if holder.via and isinstance(place.layout, Array):  # the data, not its descriptor
                place = place._replace(layout=replace(place.layout, described=False))
            for pointer, address in self._pointers_in(place, holder.address):
                if part := self._follow(pointer, address, root):
                    yield part
                    key = (part.address, part.size)
                    if key not in self._seen and has_pointers(_contents(part.place)):
                        self._seen.add(key)
                        waiting.append(part)

    def _pointers_in(self, place: Place, address: int) -> Iterator[tuple[Place, int]]:
        layout = place.layout
        if isinstance(layout, Pointer) or _is_indirect(place):
            self._steps += 1
            yield place, address
        elif isinstance(layout, Struct):
            for member in layout.members:
                if has_pointers(member.layout):
                    inner = place.member(member.name, member.layout)
                    yield from self._pointers_in(inner, address + member.offset)
        elif isinstance(layout, Array) and has_pointers(layout) and layout.element.size:
            for number in range(layout.data_size // layout.element.size):
                if self._steps >= self._limit:
                    return
                at = address + number * layout.element.size
                yield from self._pointers_in(place.element(layout, number), at)

    def _follow(self, pointer: Place, via: int, root: Root) -> Part | None:
        layout = pointer.layout
        if isinstance(layout, Array):
            return self._follow_descriptor(pointer, layout, via, root)
        assert isinstance(layout, Pointer)
        value = int.from_bytes(self._read(via, layout.size) or b"", "little")
        if not value:
            return None
        target = layout.target()
        if layout.implicit:
            return Part(pointer._replace(layout=target), value, root, via)
        count = None
        if isinstance(target, Struct) and target.size:
            block = self._memory.block_at(value)
            if pointer.name != "this" and block is not None and block[0] == value:
                count = (block[1] - value) // target.size
            elif pointer.name == "this" or has_pointers(target):
                count = 1
        if count == 1 and not pointer.is_sequence:
            return Part(pointer.pointee(target), value, root, via)
        array = array_of(target, [Dimension(0, count)])
        return Part(pointer._replace(layout=array), value, root, via)

    def _follow_descriptor(self, pointer: Place, array: Array, via: int, root: Root) -> Part | None:
        rank = len(array.dimensions)
        content = self._read(via, DESCRIPTOR_HEADER_SIZE + rank * DESCRIPTOR_DIMENSION_SIZE)
        if content is None:
            return None
        base, element_size = struct.unpack_from("qq", content)
        axes = list(struct.iter_unpack("qqq", content[DESCRIPTOR_HEADER_SIZE:]))
        size = element_size
        for _, extent, stride in axes:
            if extent <= 0 or (stride != size and extent > 1):
                return None  # it is empty, or a strided view of something with a better name
            size *= extent
        if base <= 0 or element_size <= 0 or isinstance(array.element, Array):
            return None
        # A polymorphic array's elements may be larger than their declared type.
        array = replace(array, element=replace(array.element, size=element_size))
        bounded = array.with_bounds([(lower, extent) for lower, extent, _ in axes])
        return Part(pointer._replace(layout=bounded), base, root, via)

    def _read(self, address: int, size: int) -> bytes | None:
        if address < _NOWHERE:
            return self._memory.read(address, size)
        content = self._value[address - _NOWHERE :][:size]
        return content if len(content) == size else None


def _is_indirect(place: Place) -> bool:
    """Does its name stand for storage elsewhere, as a reference's or a descriptor's does?"""
    layout = place.layout
    return (isinstance(layout, Array) and layout.described) or (
        isinstance(layout, Pointer) and layout.implicit
    )


def _contents(place: Place) -> Array | Pointer | Struct | None:
    layout = place.layout.element if isinstance(place.layout, Array) else place.layout
    return layout if isinstance(layout, Array | Pointer | Struct) else None


def _has_indices(part: Part) -> bool:
    layout = part.place.layout
    return isinstance(layout, Array) and layout.indices(0) is not None
