"""The source-language name of a byte, or of a run of bytes, in an object."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from tofrom.debuginfo.layouts import Array, Layout, Struct

_RESERVED: Final = re.compile(r"_[_A-Z]|_vptr")
_SEQUENCES: Final = ("_M_start", "_M_data", "__begin_")


class Place(NamedTuple):
    """An object and its name.

    A member's name is `prefix`, the member and `suffix`: `q[0]` has the prefix `q->`. Where bounds
    are unknown, `suffix` says in words which element we are in.
    """

    name: str
    prefix: str
    layout: Layout
    fortran: bool
    suffix: str = ""
    is_plain: bool = True  # a clause could hold the name: it needs no operator of a library's class
    is_sequence: bool = False  # a library's pointer to a container's elements

    @classmethod
    def named(cls, name: str, layout: Layout, fortran: bool, suffix: str = "") -> Place:
        return cls(name + suffix, name + ("%" if fortran else "."), layout, fortran, suffix)

    def member(self, name: str, layout: Layout) -> Place:
        if not name:
            return self._replace(layout=layout)
        if not self.fortran and _RESERVED.match(name):
            # `v[3]` is how the user writes what the library calls `v._M_impl._M_start[3]`.
            return self._replace(layout=layout, is_plain=False, is_sequence=name in _SEQUENCES)
        return self._renamed(self.prefix + name, layout)

    def subscripted(self, subscripts: str, layout: Layout) -> Place:
        return self._renamed(self.name.removesuffix(self.suffix) + subscripts, layout)

    def pointee(self, layout: Layout) -> Place:
        return Place(f"(*{self.name})", f"{self.name}->", layout, False, is_plain=self.is_plain)

    def _renamed(self, name: str, layout: Layout) -> Place:
        return Place.named(name, layout, self.fortran, self.suffix)._replace(is_plain=self.is_plain)

    def element(self, array: Array, number: int) -> Place:
        indices = array.indices(number)
        if indices is not None:
            return self.subscripted(self.brackets(indices), array.element)
        if number < 0:
            name = f"the {ordinal(-number)} element before {self.name}"
        else:
            name = f"the {ordinal(number + 1)} element of {self.name}"
        return Place(name, "", array.element, self.fortran, f" in {name}")

    def brackets(self, subscripts: Sequence[int | str]) -> str:
        if self.fortran:
            return "(" + ",".join(map(str, reversed(subscripts))) + ")"
        return "".join(f"[{subscript}]" for subscript in subscripts)


def place_at(place: Place, offset: int) -> tuple[Place, int]:
    """The innermost element or member that holds the byte, and the byte's offset in it."""
    layout = place.layout
    if isinstance(layout, Array) and layout.element.size:
        number, offset = divmod(offset, layout.element.size)
        return place_at(place.element(layout, number), offset)
    if isinstance(layout, Struct) and (member := layout.member_at(offset)):
        inner = place.member(member.name, member.layout)
        return place_at(inner, offset - member.offset) if _is_inline(inner) else (inner, 0)
    return place, offset


def byte_name(place: Place, offset: int) -> str:
    place, offset = place_at(place, offset)
    if 0 <= offset < place.layout.size or not place.layout.size:
        return place.name
    return f"memory {'before' if offset < 0 else 'beyond'} {place.name}"


def range_name(place: Place, offset: int, size: int) -> str:
    """The shortest honest name for `size` bytes."""
    layout = place.layout
    whole = layout.data_size if isinstance(layout, Array) else layout.size
    if offset == 0 and size == whole and (whole or not isinstance(layout, Array)):
        return place.name
    if isinstance(layout, Array) and layout.element.size:
        element_size = layout.element.size
        number, inside = divmod(offset, element_size)
        if inside == 0 and size % element_size == 0:
            return _section(place, layout, number, size // element_size)
        if inside + size <= element_size and isinstance(layout.element, Struct):
            return range_name(place.element(layout, number), inside, size)
    elif isinstance(layout, Struct):
        member = layout.member_at(offset)
        if member is not None and offset + size <= member.offset + member.size:
            inner = place.member(member.name, member.layout)
            if not _is_inline(inner):
                return inner.name
            return range_name(inner, offset - member.offset, size)
        if member is not None and layout.member_at(offset + size - 1):
            return f"{byte_name(place, offset)} to {byte_name(place, offset + size - 1)}"
    return f"{size} bytes of {place.name}" if size else place.name


def _is_inline(member: Place) -> bool:
    """Are the member's bytes its data, and not a descriptor or reference that leads to it?"""
    return isinstance(member.layout, Array | Struct) and member.layout.size > 0


def _section(place: Place, array: Array, number: int, count: int) -> str:
    first = array.indices(number)
    last = array.indices(number + max(count - 1, 0))
    if first is None or last is None:
        if count <= 1:
            return place.element(array, number).name
        if number >= 0:
            ends = f"{ordinal(number + 1)} to {ordinal(number + count)}"
            return f"the {ends} elements of {place.name}"
    elif subscripts := _box(array, first, last, count, place.fortran):
        return place.subscripted(place.brackets(subscripts), array).name
    ends_at = place.element(array, number + count - 1)
    return f"{place.element(array, number).name} to {ends_at.name}"


def _box(array: Array, first: list[int], last: list[int], count: int, fortran: bool) -> list[str]:
    """One subscript per dimension, or none if the elements do not form a section."""
    subscripts: list[str] = []
    spread = False
    for (lower, extent), low, high in zip(array.dimensions, first, last, strict=True):
        length = high - low + 1 if count else 0
        if spread and (low != lower or length != extent):
            return []
        spread = spread or low != high or len(subscripts) == len(first) - 1
        if not spread:
            subscripts.append(str(low))
        else:
            subscripts.append(f"{low}:{low + length - 1 if fortran else length}")
    return subscripts


def ordinal(number: int) -> str:
    if number % 100 in (11, 12, 13):
        return f"{number}th"
    return f"{number}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th') }"
