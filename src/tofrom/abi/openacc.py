"""What the lowering of OpenACC hands to the runtime: a directive's text, and its operands.

    #pragma acc update self(a[0:n]) async(q)       update`12`self``a[0:n]`async``q

The text has the directive's name and line, and then three fields for each operand: its clause, its
form, and the user's own words. The values of the operands follow one another in memory.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from tofrom.abi import derived_types, descriptors
from tofrom.compilation import mypyc_attr
from tofrom.mapping.items import FROM, NAMELESS, POINTER_SIZE, PRESENT, TO, Name
from tofrom.mapping.lists import NOTHING, appended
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
_MAP_TYPES: Final = {
    "copy": TO | FROM,
    "copyin": TO,
    "copyout": FROM,
    "present": PRESENT,
    "device": TO,
    "self": FROM,
}
_WORDS_OF_DIMENSION: Final = 4


class Operand(NamedTuple):
    clause: str
    form: str
    text: str


def site_text(name: str, line: int, operands: Iterable[Operand]) -> str:
    fields = (field.replace(_SEPARATOR, "'") for operand in operands for field in operand)
    return _SEPARATOR.join([name, str(line), *fields])


class Slot:
    """An operand of a site. It is taken apart once, since a directive may run millions of times."""

    def __init__(self, clause: str, form: str = DATA, name: Name = NAMELESS) -> None:
        self.clause = clause
        self.name = name
        self.flags = _MAP_TYPES.get(clause, 0)
        self.is_number = NUMBER in form
        self.is_data = DATA in form
        self.is_implicit = IMPLICIT in form
        self.is_zeroed = ZEROED in form
        self.has_whole = WITH_WHOLE in form
        self.has_parent = WITH_PARENT in form
        self.is_declared = DECLARED in form
        self.names_pointer = clause in ("attach", "detach")


def parse_site(text: str, *, fortran: bool) -> tuple[str, int, list[Slot]]:
    """The directive's name, its line and its operands."""
    directive, line, *fields = text.split(_SEPARATOR)
    slots = []
    for at in range(0, len(fields), 3):
        name = Name(fields[at + 2])
        name.fortran = fortran
        slots.append(Slot(fields[at], fields[at + 1], name))
    return directive, int(line), slots


@mypyc_attr(acyclic=True)
class Section:
    """The `size` bytes from `begin` hold it, perhaps with gaps. Its array starts at `base`.

    `axes` has a count and a stride for each dimension in which runs of `run` bytes lie apart.
    """

    def __init__(self, slot: Slot, base: int, first: int, run: int) -> None:
        self.slot = slot
        self.base = base
        self.begin = first
        self._first = first
        self.size = run
        self.run = run
        self.axes: list[tuple[int, int]] = NOTHING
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
            self.axes = appended(self.axes, (count, stride))
            self.begin += min(stride, 0) * (count - 1)
            self.size += abs(stride) * (count - 1)

    def runs(self) -> list[int]:
        starts = [self._first]
        for count, stride in self.axes:
            starts = [start + number * stride for number in range(count) for start in starts]
        return starts if self.size else []


class Operands:
    """Reads the values of a directive's operands, in their order, and collects the data.

    In C, data is its variable's address, whether that is a pointer, and a count of dimensions.
    Without dimensions its size follows. Otherwise the address of its first element does, and for
    each dimension: whether a pointer leads to it, a lower bound, a length and an element's size.

    In Fortran, each value is a copy of a descriptor, which is all zeros for an absent argument.
    """

    def __init__(self, process: Process, types: derived_types.DerivedTypes) -> None:
        self._process = process
        self._types = types
        self._words: list[int] = NOTHING
        self._address = 0
        self._next = 0
        self.sections: list[Section] = NOTHING

    def begin(self, address: int, count: int, *, is_fortran: bool) -> None:
        self._address = address if is_fortran else 0
        self._words = NOTHING if is_fortran else self._process.read_words(address, count)
        self._next = 0
        self.sections = []

    def number(self) -> int:
        if self._address:
            return self._process.read_word(self._take_descriptor())
        self._next += 1
        return self._words[self._next - 1]

    def take_data(self, slot: Slot) -> None:
        if self._address:
            self._take_described(slot)
            return
        words, at = self._words, self._next
        rank = words[at + 2]
        self._next += _WORDS_OF_DIMENSION * (1 + rank)
        if rank:
            self._take_array(slot, words[at], words[at + 3], at + _WORDS_OF_DIMENSION)
        else:
            whole = Section(slot, words[at], words[at], words[at + 3])
            whole.is_pointer = words[at + 1] != 0
            self.sections.append(whole)

    def _take_array(self, slot: Slot, pointer: int, base: int, outermost: int) -> None:
        """`a[0:n][0:m]` is one block if `a` is an array of arrays, and else a table and rows."""
        words, first, inner = self._words, base, outermost
        while inner == outermost or (inner < self._next and not words[inner]):
            first += words[inner + 1] * words[inner + 3]
            inner += _WORDS_OF_DIMENSION
        section = Section(slot, base, first, words[inner - 1])
        at, is_negative = inner, False
        while at > outermost:
            at -= _WORDS_OF_DIMENSION
            section.repeat(words[at + 2], words[at + 3])
            is_negative = is_negative or words[at + 2] < 0
        if is_negative:
            section.size = -1  # which the runtime reports
        section.pointer = pointer if words[outermost] else 0
        section.is_table = inner < self._next
        self.sections.append(section)
        if section.is_table and base and section.size > 0:
            for start in section.runs():
                for row in range(start, start + section.run, POINTER_SIZE):
                    self._take_array(slot, row, self._process.read_word(row), inner)

    def _take_descriptor(self) -> int:
        self._next += 1
        return self._address + (self._next - 1) * POINTER_SIZE * OPENACC_DESCRIPTOR_WORDS

    def _take_described(self, slot: Slot) -> None:
        section = described(self._process, self._take_descriptor(), slot)
        if slot.has_whole:
            section.base = self._process.read_word(self._take_descriptor())
        if slot.has_parent:
            self._find_component(section, self._take_descriptor())
        if not section.base:
            section.size = 0
        self.sections.append(section)

    def _find_component(self, section: Section, parent: int) -> None:
        """A procedure gets only a copy of a component's descriptor, so we ask the parent's type."""
        process = self._process
        address = process.read_word(parent)
        if not address or descriptors.rank(process, parent):
            return
        type_ = derived_types.type_in(process, parent)
        path = "%" + split_member(section.slot.name.text)[1].lower()
        for part in self._types.layout(type_).parts if type_ else ():
            if part.path == path and part.kind != derived_types.INLINE:
                set_descriptor(process, section, address + part.offset)


def set_descriptor(process: Process, section: Section, address: int) -> None:
    if size := descriptors.size_of(process, address, derived_types.LARGEST_DESCRIPTOR):
        section.pointer, section.pointer_size = address, size


def described(process: Process, descriptor: int, slot: Slot) -> Section:
    """Of an assumed-size array, only the first element of the last dimension is known."""
    header = process.read_words(descriptor, 3)
    section = Section(slot, header[0], header[0], header[1] if header[0] else 0)
    rank = header[2] >> 32 & 0xFF
    words = process.read_words(descriptor + descriptors.HEADER_SIZE, 3 * rank) if rank else NOTHING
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
