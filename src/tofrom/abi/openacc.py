"""What the lowering of OpenACC hands to the runtime: a directive's text, and its operands.

    #pragma acc update self(a[0:n]) async(q)       update`12`self``a[0:n]`async``q

The text has the directive's name and line, and then three fields for each operand: its clause, its
form, and the user's own words. The values of the operands follow one another in memory.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from tofrom.abi import derived_types, descriptors
from tofrom.mapping.items import POINTER_SIZE, Name
from tofrom.native.access import Process
from tofrom.native.layout import OPENACC_DESCRIPTOR_WORDS

# include/openacc.h has the same numbers.
ASYNC_NOVAL: Final = -1
ASYNC_SYNC: Final = -2
ASYNC_DEFAULT: Final = -3
DEVICE_TYPES: Final = {"none": 0, "default": 1, "host": 2, "not_host": 3, "nvidia": 4, "radeon": 5}
PROPERTIES: Final = {
    "memory": 1,
    "free_memory": 2,
    "shared_memory_support": 3,
    "name": 4,
    "vendor": 5,
    "driver": 6,
}

# The name of a region whose `if` clause is false.
ON_HOST: Final = "on host"

# The letters of a form. An operand with none has no value, like `finalize`.
NUMBER: Final = "n"
DATA: Final = "d"
IMPLICIT: Final = "i"  # the user has not listed it
ZEROED: Final = "z"
WITH_WHOLE: Final = "w"  # in Fortran, the descriptor of the whole array follows the section's
WITH_PARENT: Final = "p"  # and then that of the object of which it is a component
DECLARED: Final = "g"  # its own descriptor is a global that the device has too

_SEPARATOR: Final = "`"
_WORDS_OF_DIMENSION: Final = 4


class Operand(NamedTuple):
    clause: str
    form: str
    text: str


def site_text(name: str, line: int, operands: Iterable[Operand]) -> str:
    fields = (field.replace(_SEPARATOR, "'") for operand in operands for field in operand)
    return _SEPARATOR.join([name, str(line), *fields])


class Site:
    def __init__(self, text: str, *, fortran: bool) -> None:
        self.name, line, *fields = text.split(_SEPARATOR)
        self.line = int(line)
        self.operands = [Operand(*fields[at : at + 3]) for at in range(0, len(fields), 3)]
        self.names = [Name(each.text) for each in self.operands]
        for name in self.names:
            name.fortran = fortran


class Section:
    """The `size` bytes from `begin` hold it, perhaps with gaps. Its array starts at `base`.

    `axes` has a count and a stride for each dimension in which runs of `run` bytes lie apart.
    """

    def __init__(self, name: Name, base: int, first: int, run: int) -> None:
        self.name = name
        self.base = base
        self.begin = self._first = first
        self.size = self.run = run
        self.axes: list[tuple[int, int]] = []
        self.pointer = 0  # the address of the pointer or descriptor that leads to it
        self.pointer_size = POINTER_SIZE
        self.is_pointer = False  # it is a C pointer itself
        self.is_table = False  # it holds the pointers to the rows that follow it

    def repeat(self, count: int, stride: int) -> None:
        """Add a dimension outside those that it has."""
        if count <= 0 or self.size == 0:
            self.size = 0
        elif stride == self.run and not self.axes:
            self.size = self.run = self.run * count
        elif count > 1:
            self.axes.append((count, stride))
            self.begin += min(stride, 0) * (count - 1)
            self.size += abs(stride) * (count - 1)

    def runs(self) -> list[int]:
        starts = [self._first]
        for count, stride in self.axes:
            starts = [start + number * stride for number in range(count) for start in starts]
        return starts if self.size else []


class Operands:
    """Reads the values of a directive's operands, in their order."""

    def __init__(self, process: Process, address: int) -> None:
        self._process = process
        self._address = address

    def number(self) -> int:
        raise NotImplementedError

    def sections(self, operand: Operand, name: Name) -> list[Section]:
        raise NotImplementedError


class COperands(Operands):
    """Data is its variable's address, whether that is a pointer, and a count of dimensions.

    Without dimensions its size follows. Otherwise the address of its first element does, and for
    each dimension: whether a pointer leads to it, a lower bound, a length and an element's size.
    """

    def _take(self, count: int) -> list[int]:
        self._address += POINTER_SIZE * count
        return self._process.read_words(self._address - POINTER_SIZE * count, count)

    def number(self) -> int:
        return self._take(1)[0]

    def sections(self, operand: Operand, name: Name) -> list[Section]:
        address, is_pointer, rank, last = self._take(4)
        if rank:
            dimensions = [self._take(_WORDS_OF_DIMENSION) for _ in range(rank)]
            return list(self._array(name, address, last, dimensions))
        whole = Section(name, address, address, last)
        whole.is_pointer = bool(is_pointer)
        return [whole]

    def _array(
        self, name: Name, pointer: int, base: int, dimensions: list[list[int]]
    ) -> Iterator[Section]:
        """`a[0:n][0:m]` is one block if `a` is an array of arrays, and else a table and rows."""
        rank = next((n for n, each in enumerate(dimensions) if n and each[0]), len(dimensions))
        own, inner = dimensions[:rank], dimensions[rank:]
        first = base + sum(lower * size for _, lower, _, size in own)
        section = Section(name, base, first, own[-1][3])
        for _, _, length, size in reversed(own):
            section.repeat(length, size)
        if any(length < 0 for _, _, length, _ in own):
            section.size = -1  # which the runtime reports
        section.pointer, section.is_table = pointer if own[0][0] else 0, bool(inner)
        yield section
        for start in section.runs() if inner and base and section.size > 0 else ():
            for row in range(start, start + section.run, POINTER_SIZE):
                yield from self._array(name, row, self._process.read_word(row), inner)


class FortranOperands(Operands):
    """Each value is a copy of a descriptor, which is all zeros for an absent argument."""

    def __init__(self, process: Process, address: int, types: derived_types.DerivedTypes) -> None:
        super().__init__(process, address)
        self._types = types

    def _take(self) -> int:
        self._address += POINTER_SIZE * OPENACC_DESCRIPTOR_WORDS
        return self._address - POINTER_SIZE * OPENACC_DESCRIPTOR_WORDS

    def number(self) -> int:
        return self._process.read_word(self._take())

    def sections(self, operand: Operand, name: Name) -> list[Section]:
        section = described(self._process, self._take(), name)
        if WITH_WHOLE in operand.form:
            section.base = self._process.read_word(self._take())
        if WITH_PARENT in operand.form:
            self._find_component(section, self._take())
        if not section.base:
            section.size = 0
        return [section]

    def _find_component(self, section: Section, parent: int) -> None:
        """A procedure gets only a copy of a component's descriptor, so we ask the parent's type."""
        process = self._process
        address = process.read_word(parent)
        if not address or descriptors.rank(process, parent):
            return
        type_ = derived_types.type_in(process, parent)
        path = "%" + split_member(section.name.text)[1].lower()
        for part in self._types.layout(type_).parts if type_ else ():
            if part.path == path and part.kind != derived_types.INLINE:
                set_descriptor(process, section, address + part.offset)


def set_descriptor(process: Process, section: Section, address: int) -> None:
    if size := descriptors.size_of(process, address, derived_types.LARGEST_DESCRIPTOR):
        section.pointer, section.pointer_size = address, size


def described(process: Process, descriptor: int, name: Name) -> Section:
    """Of an assumed-size array, only the first element of the last dimension is known."""
    first, element_size, traits = process.read_words(descriptor, 3)
    section = Section(name, first, first, element_size if first else 0)
    rank = traits >> 32 & 0xFF
    words = process.read_words(descriptor + descriptors.HEADER_SIZE, 3 * rank) if rank else []
    for at in range(0, len(words), 3):
        section.repeat(1 if words[at + 1] < 0 else words[at + 1], words[at + 2])
    return section


def split_member(text: str) -> tuple[str, str]:
    """`g%blk(i)` and `halo` for `g%blk(i)%halo(1:n)`. The first is empty for a plain variable."""
    depth, cut, start = 0, 0, 0
    for at, letter in enumerate(text):
        depth += (letter in "([") - (letter in ")]")
        if not depth and (letter in "%." or text.startswith("->", at)):
            cut, start = at, at + 1 + (letter == "-")
    return text[:cut].strip(), text[start:].partition("(")[0].partition("[")[0].strip()
