"""The values that variables are declared with, and their layout. Every scalar fills one word."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final, TypeAlias

from tofrom.mapping.items import POINTER_SIZE

WORD: Final = POINTER_SIZE


class ProgramError(ValueError):
    """A declaration, clause or expression that makes no sense."""


class AccessError(Exception):
    """A read or write that would crash a real program."""


@dataclass(frozen=True)
class Pointer:
    """A C pointer to an array, an element, a struct or a scalar. With no target it is null."""

    target: str | None = None
    on_device: bool = False

    def __repr__(self) -> str:
        side = ", on_device=True" if self.on_device else ""
        return f"{type(self).__name__}({'' if self.target is None else repr(self.target)}{side})"


class Descriptor(Pointer):
    """A Fortran pointer or allocatable array: an address and an extent."""


# None is undefined.
Value: TypeAlias = "float | Pointer | list[Value] | dict[str, Value] | None"


@dataclass(frozen=True)
class Leaf:
    kind: str
    size: int = WORD


NUMBER: Final = Leaf("number")
POINTER: Final = Leaf("Pointer")
DESCRIPTOR: Final = Leaf("Descriptor", 2 * WORD)


@dataclass(frozen=True)
class Array:
    element: Layout
    length: int

    @property
    def size(self) -> int:
        return self.length * self.element.size


@dataclass(frozen=True)
class Struct:
    members: dict[str, Layout] = field(hash=False)

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members.values())


Layout: TypeAlias = Leaf | Array | Struct


def layout_of(value: object) -> Layout:
    if isinstance(value, Pointer):
        return DESCRIPTOR if isinstance(value, Descriptor) else POINTER
    if value is None or isinstance(value, int | float):
        return NUMBER
    if isinstance(value, list) and value:
        element = layout_of(value[0])
        if any(layout_of(other) != element for other in value):
            raise ProgramError(f"the elements of {value!r} are not all alike")
        return Array(element, len(value))
    if isinstance(value, dict) and value and all(str(name).isidentifier() for name in value):
        return Struct({name: layout_of(member) for name, member in value.items()})
    raise ProgramError(
        f"{value!r} is no value; use a number, a Pointer, a Descriptor, or a list or a dict of "
        "named members that is not empty"
    )


def parts(layout: Array | Struct) -> Iterator[tuple[int | str, int, Layout]]:
    """Each element's index or member's name, with its offset and layout."""
    if isinstance(layout, Array):
        for index in range(layout.length):
            yield index, index * layout.element.size, layout.element
        return
    offset = 0
    for name, member in layout.members.items():
        yield name, offset, member
        offset += member.size
