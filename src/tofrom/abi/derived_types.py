"""What the default mapper of a Fortran derived type maps (OpenMP 5.2, 5.8.3 and 5.8.8).

That is the object, and the storage of each allocatable component at any depth. It is not what a
pointer component points to. The compiler commands put this in the place of Flang's own mappers;
see toolchain/faults/mappers.py. The layouts are read from the type information that Flang emits
for its own runtime.
"""

from __future__ import annotations

from typing import Final

from tofrom.abi import descriptors
from tofrom.mapping.items import Item, Name
from tofrom.native.access import Process

# What a part of an object is. The first three are Flang's own numbers.
INLINE: Final = 1
POINTER: Final = 2
ALLOCATABLE: Final = 3

LARGEST_DESCRIPTOR: Final = 400

# Offsets in the description of a type, and in that of one component.
_TYPE_NAME: Final = 64
_TYPE_SIZE: Final = 88
_TYPE_COMPONENTS: Final = 232
_TYPE_HAS_PARENT: Final = 424
_COMPONENT_KIND: Final = 24
_COMPONENT_OFFSET: Final = 32
_COMPONENT_TYPE: Final = 56
_COMPONENT_BOUNDS: Final = 160
_DERIVED: Final = 6


class Part:
    """A descriptor in an object, or an INLINE member that has a mapper of the user's.

    `path` is how it is written after the object, as in `%grid%x`. `type` is the address of the
    description of its derived type, or 0. It takes at least `size` bytes.
    """

    def __init__(self, kind: int, offset: int, path: str, type_: int, size: int) -> None:
        self.kind: Final = kind
        self.offset: Final = offset
        self.path: Final = path
        self.type: Final = type_
        self.size: Final = size


class Layout:
    def __init__(self, name: str, size: int, parts: list[Part]) -> None:
        self.name: Final = name
        self.size: Final = size
        self.parts: Final = parts
        self.allocated: Final = [part for part in parts if part.kind != POINTER]


class TypedName(Name):
    """The name of objects of a derived type. `manner` holds bits from marks.py."""

    def __init__(self, name: Name, text: str, type_: int, manner: int) -> None:
        super().__init__(text, name.file, name.line, name.column)
        self.fortran = True
        self.parameter = name.parameter
        self.type: Final = type_
        self.manner: Final = manner


class Whole:
    """An item whose bytes are objects of a derived type, the first of which is at `origin`."""

    def __init__(self, item: Item, type_: int, origin: int, manner: int) -> None:
        self.item: Final = item
        self.type: Final = type_
        self.origin: Final = origin
        self.manner: Final = manner
        self.flags = item.flags  # for the components
        self.outer_types: tuple[int, ...] = ()  # those on the way here, when following pointers


class DerivedTypes:
    """The program's types, each read once."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._layouts: dict[int, Layout] = {}
        self._names: dict[Name, dict[str, TypedName]] = {}
        # The user's default mapper of each type that has one.
        self.mappers: dict[int, int] = {}
        # The directions in which those mappers move each pointer's target, by the pointer's name.
        self.directions: dict[Name, int] = {}

    def add_mapper(self, type_: int, mapper: int) -> None:
        self.mappers.setdefault(type_, mapper)
        self._layouts.clear()

    def remove_mapper(self, type_: int, mapper: int) -> None:
        if self.mappers.get(type_) == mapper:
            del self.mappers[type_]

    def forget(self) -> None:
        self._layouts.clear()

    def layout(self, type_: int) -> Layout:
        found = self._layouts.get(type_)
        if found is None:
            process = self._process
            size = process.read_word(type_ + _TYPE_SIZE)
            found = Layout(self._text(type_ + _TYPE_NAME), size, self._read_parts(type_))
            self._layouts[type_] = found
        return found

    def name_of(self, outer: Name, path: str, type_: int, manner: int) -> Name:
        """All the elements of an array share the name of a component, as they share its clause."""
        known = self._names.setdefault(outer, {})
        name = known.get(path)
        if name is None or name.type != type_ or name.manner != manner:
            name = TypedName(outer, outer.text and outer.text + path, type_, manner)
            name.parameter = -1 if path else outer.parameter
            known[path] = name
        return name

    def _read_parts(self, type_: int) -> list[Part]:
        process = self._process
        table = type_ + _TYPE_COMPONENTS
        first = process.read_word(table)
        step = descriptors.element_size(process, table)
        has_parent = process.read_word(type_ + _TYPE_HAS_PARENT) >> 32 & 0xFF != 0
        parts: list[Part] = []
        for number in range(descriptors.element_count(process, table) if first else 0):
            component = first + number * step
            path = "" if has_parent and number == 0 else "%" + self._text(component)
            self._add_parts(component, path, parts)
        return parts

    def _add_parts(self, component: int, path: str, parts: list[Part]) -> None:
        process = self._process
        word = process.read_word(component + _COMPONENT_KIND)
        kind = word & 0xFF
        offset = process.read_word(component + _COMPONENT_OFFSET)
        is_derived = word >> 8 & 0xFF == _DERIVED
        type_ = process.read_word(component + _COMPONENT_TYPE) if is_derived else 0
        if kind in (POINTER, ALLOCATABLE):
            parts.append(Part(kind, offset, path, type_, descriptors.HEADER_SIZE))
        elif kind == INLINE and type_:
            inner = self.layout(type_)
            count = self._element_count(component, word >> 24 & 0xFF)
            if type_ in self.mappers:
                parts.append(Part(INLINE, offset, path, type_, count * inner.size))
                return
            for index in range(count if inner.parts else 0):
                at = offset + index * inner.size
                for part in inner.parts:
                    parts.append(
                        Part(part.kind, at + part.offset, path + part.path, part.type, part.size)
                    )

    def _element_count(self, component: int, rank: int) -> int:
        """Each dimension has two bounds, and each bound is a tag and a value."""
        count = 1
        bounds = self._process.read_word(component + _COMPONENT_BOUNDS)
        for dimension in range(rank):
            _, lower, _, upper = self._process.read_words(bounds + 32 * dimension, 4)
            count *= max(upper - lower + 1, 0)
        return count

    def _text(self, descriptor: int) -> str:
        address, length = self._process.read_words(descriptor, 2)
        return (self._process.try_read(address, length) or b"").decode(errors="replace")


def type_in(process: Process, descriptor: int) -> int:
    """The dynamic type of what a descriptor describes, or 0 if that is not a derived type."""
    word = process.read_word(descriptor + 16)
    if not word >> 56 & 1:
        return 0
    dimensions = descriptors.DIMENSION_SIZE * (word >> 32 & 0xFF)
    return process.read_word(descriptor + descriptors.HEADER_SIZE + dimensions)


def is_allocatable(process: Process, descriptor: int) -> bool:
    return process.read_word(descriptor + 16) >> 48 & 0xFF == 2


def bytes_in(process: Process, descriptor: int) -> int:
    """0 too for a pointer that was never given a status."""
    if not process.read_word(descriptor) or not descriptors.size_of(
        process, descriptor, LARGEST_DESCRIPTOR
    ):
        return 0
    count = descriptors.element_count(process, descriptor)
    return max(count, 0) * descriptors.element_size(process, descriptor)
