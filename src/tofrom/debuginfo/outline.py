"""The tree of a compile unit's DWARF entries, without their attributes.

A C++ unit has some 100,000 entries, and Clang writes no sibling links to skip them by. pyelftools
takes seconds to decode them all, so we step over them here and let it decode the few that matter.
"""

from collections.abc import Iterator
from typing import NamedTuple

from elftools.dwarf.compileunit import CompileUnit

# Sizes that are known only from the data.
_LEB128 = -1
_STRING = -2
_BLOCK = -3
_BLOCK1 = -4
_BLOCK2 = -5
_BLOCK4 = -6

_FORMS_BY_SIZE = {
    0: "flag_present implicit_const",
    1: "data1 flag ref1 strx1 addrx1",
    2: "data2 ref2 strx2 addrx2",
    3: "strx3 addrx3",
    4: "data4 ref4 strx4 addrx4 ref_sup4",
    8: "data8 ref8 ref_sig8 ref_sup8",
    16: "data16",
    _LEB128: "sdata udata ref_udata strx addrx loclistx rnglistx GNU_addr_index GNU_str_index",
    _STRING: "string",
    _BLOCK: "block exprloc",
    _BLOCK1: "block1",
    _BLOCK2: "block2",
    _BLOCK4: "block4",
}
_OFFSET_FORMS = "strp line_strp sec_offset ref_addr strp_sup GNU_strp_alt GNU_ref_alt"
_LENGTH_SIZES = {_BLOCK1: 1, _BLOCK2: 2, _BLOCK4: 4}


class _Kind(NamedTuple):
    """The entries that share an abbreviation."""

    tag: str
    has_children: bool
    attributes: frozenset[str]
    sizes: list[int]
    offsets: list[int]


class Outline:
    def __init__(self, unit: CompileUnit, section: bytes) -> None:
        self.parents: dict[int, int] = {}
        self._unit = unit
        self._kinds: dict[int, _Kind] = {}
        self._form_sizes = _form_sizes(unit)
        self._read(section)

    def offsets(self, tags: tuple[str, ...], *attributes: str) -> Iterator[int]:
        """The entries that have one of the tags and one of the attributes."""
        for kind in self._kinds.values():
            if kind.tag in tags and not kind.attributes.isdisjoint(attributes):
                yield from kind.offsets

    def _read(self, section: bytes) -> None:
        position = self._unit.cu_die_offset
        end = self._unit.cu_offset + self._unit.size
        open_entries = [0]
        while position < end:
            offset = position
            code, position = _leb128(section, position)
            if code == 0:
                open_entries.pop()
                continue
            kind = self._kinds.get(code) or self._learn(code)
            kind.offsets.append(offset)
            self.parents[offset] = open_entries[-1]
            if kind.has_children:
                open_entries.append(offset)
            for size in kind.sizes:
                position = position + size if size >= 0 else _skip(section, position, size)

    def _learn(self, code: int) -> _Kind:
        declaration = self._unit.get_abbrev_table().get_abbrev(code)
        specifications = list(declaration.iter_attr_specs())
        sizes = [0]
        for _, form in specifications:
            size = self._form_sizes[form]
            if size >= 0 and sizes[-1] >= 0:
                sizes[-1] += size
            else:
                sizes.append(size)
        attributes = frozenset(name for name, _ in specifications)
        kind = _Kind(declaration["tag"], declaration.has_children(), attributes, sizes, [])
        self._kinds[code] = kind
        return kind


def _form_sizes(unit: CompileUnit) -> dict[str, int]:
    groups = [
        *_FORMS_BY_SIZE.items(),
        (unit.dwarf_format() // 8, _OFFSET_FORMS),
        (unit["address_size"], "addr"),
    ]
    return {f"DW_FORM_{form}": size for size, forms in groups for form in forms.split()}


def _skip(section: bytes, position: int, size: int) -> int:
    if size == _STRING:
        return section.index(0, position) + 1
    if size in _LENGTH_SIZES:
        data = position + _LENGTH_SIZES[size]
        return data + int.from_bytes(section[position:data], "little")
    number, position = _leb128(section, position)
    return position + number if size == _BLOCK else position


def _leb128(section: bytes, position: int) -> tuple[int, int]:
    number = shift = 0
    while section[position] & 0x80:
        number |= (section[position] & 0x7F) << shift
        shift += 7
        position += 1
    return number | section[position] << shift, position + 1
