"""Types, reduced to what it takes to say which part of an object lies at an offset."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias


@dataclass(frozen=True)
class Scalar:
    """Anything whose inside we do not describe. A `size` of 0 is unknown."""

    size: int


@dataclass(frozen=True)
class Pointer:
    """Its target is read on demand, since pointers form cycles.

    The name of an `implicit` one, such as a C++ reference, stands for its target.
    """

    size: int
    target: Callable[[], Layout]
    implicit: bool = False


class Dimension(NamedTuple):
    """None stands for what only the running program knows."""

    lower: int | None
    extent: int | None


@dataclass(frozen=True)
class Array:
    """The dimension whose index changes most slowly comes first, in Fortran too.

    A `described` array is reached through a Fortran descriptor.
    """

    element: Layout
    dimensions: tuple[Dimension, ...]
    described: bool = False

    @property
    def size(self) -> int:
        return 0 if self.described else self.data_size

    @property
    def data_size(self) -> int:
        return self.stride(-1)

    def stride(self, dimension: int) -> int:
        """The bytes from one index of that dimension to the next, or 0 if unknown."""
        inner = self.dimensions[dimension + 1 :]
        return self.element.size * math.prod(extent or 0 for _, extent in inner)

    def with_bounds(self, bounds: Sequence[tuple[int, int]]) -> Array:
        """Fill in the unknowns from a descriptor. A dummy's own lower bound beats its caller's."""
        if len(bounds) != len(self.dimensions):
            return self
        dimensions = tuple(
            Dimension(lower if own.lower is None else own.lower, extent if extent >= 0 else None)
            for own, (lower, extent) in zip(self.dimensions, reversed(bounds), strict=True)
        )
        return Array(self.element, dimensions, self.described)

    def indices(self, number: int) -> list[int] | None:
        """The subscripts of the element that is `number` places past the first, if known."""
        indices: list[int] = []
        for lower, extent in reversed(self.dimensions[1:]):
            if lower is None or not extent:
                return None
            number, index = divmod(number, extent)
            indices.insert(0, lower + index)
        lower = self.dimensions[0].lower
        return None if lower is None else [lower + number, *indices]


class Member(NamedTuple):
    """A base class or an anonymous struct has no name."""

    name: str
    offset: int
    size: int
    layout: Layout


@dataclass(frozen=True)
class Struct:
    size: int
    members: tuple[Member, ...]

    @functools.cached_property
    def has_pointers(self) -> bool:
        return any(has_pointers(member.layout) for member in self.members)

    def member_at(self, offset: int) -> Member | None:
        """The widest, since an empty base class shares its offset with what follows it."""
        covering = [m for m in self.members if m.offset <= offset < m.offset + m.size]
        return max(covering, key=lambda member: member.size, default=None)

    def member_named(self, name: str) -> Member | None:
        for member in self.members:
            if member.name == name:
                return member
        for member in self.members:
            if member.name or not isinstance(member.layout, Struct):
                continue
            if inner := member.layout.member_named(name):
                return inner._replace(offset=member.offset + inner.offset)
        return None


Layout: TypeAlias = Scalar | Pointer | Array | Struct


def element_of(layout: Layout) -> Layout:
    return layout.element if isinstance(layout, Array) else layout


def has_pointers(layout: Layout | None) -> bool:
    """A descriptor counts as a pointer."""
    if isinstance(layout, Array):
        return layout.described or has_pointers(layout.element)
    return isinstance(layout, Pointer) or (isinstance(layout, Struct) and layout.has_pointers)


def is_pointer_at(layout: Layout, offset: int) -> bool:
    """Is the byte part of a pointer or a descriptor, in an object's own storage?"""
    if isinstance(layout, Array) and layout.element.size:
        return is_pointer_at(layout.element, offset % layout.element.size)
    if isinstance(layout, Struct) and (member := layout.member_at(offset)):
        inner = member.layout
        is_descriptor = isinstance(inner, Array) and inner.described
        return is_descriptor or is_pointer_at(inner, offset - member.offset)
    return isinstance(layout, Pointer)


def array_of(element: Layout, dimensions: Sequence[Dimension], described: bool = False) -> Array:
    """An array of arrays becomes one array of higher rank."""
    if isinstance(element, Array):
        return Array(element.element, (*dimensions, *element.dimensions), described)
    return Array(element, tuple(dimensions), described)
