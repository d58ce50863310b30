"""A binary's compile units, each parsed only when something is looked up in it."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from elftools.dwarf.compileunit import CompileUnit
from elftools.dwarf.die import DIE
from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DWARFInfo
from elftools.dwarf.ranges import BaseAddressEntry
from elftools.elf.elffile import ELFFile

from tofrom.debuginfo.attributes import constant, name_of, referred
from tofrom.debuginfo.outline import Outline

STRUCT_TAGS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
_VARIABLE_TAGS = ("DW_TAG_variable", "DW_TAG_formal_parameter")
_SCOPE_TAGS = ("DW_TAG_subprogram", "DW_TAG_lexical_block", "DW_TAG_inlined_subroutine")
_GLOBAL_SCOPE_TAGS = ("DW_TAG_namespace", "DW_TAG_module", "DW_TAG_common_block")
_FORTRAN_LANGUAGES = (0x07, 0x08, 0x0E, 0x22, 0x23, 0x2D)


@functools.lru_cache(maxsize=8)
def load(binary: str) -> Program:
    with open(
        binary, "rb"
    ) as file:  # the sections are copied, so the program keeps its descriptors
        return Program(ELFFile(file).get_dwarf_info(follow_links=False))


class Program:
    def __init__(self, dwarf: DWARFInfo) -> None:
        self.info = _contents(dwarf.debug_info_sec)
        self._strings = _contents(dwarf.debug_str_sec)
        self.string_offsets = _contents(dwarf.debug_str_offsets_sec)
        self.units = [Unit(self, unit) for unit in dwarf.iter_CUs()]

    def unit_at(self, address: int) -> Unit | None:
        return next((unit for unit in self.units if unit.holds(address)), None)

    def unit_of(self, entry: DIE) -> Unit:
        return next(unit for unit in self.units if unit.dwarf.cu_offset == entry.cu.cu_offset)

    def units_mentioning(self, name: str) -> Iterator[Unit]:
        """A byte search rules out most units unparsed. It may let through a few too many."""
        text = name.encode() + b"\0"
        places = [found.start() for found in re.finditer(re.escape(text), self._strings)]
        needles = [text, *(place.to_bytes(4, "little") for place in places)]
        return (unit for unit in self.units if unit.contains_any(needles))

    def definition_of(self, declaration: DIE) -> DIE | None:
        """Clang describes a class in full only in the unit that has its constructor."""
        name = name_of(declaration)
        wanted = self.unit_of(declaration).qualified_name(declaration)
        for unit in self.units_mentioning(name):
            for struct in unit.structs.get(name, []):
                if unit.qualified_name(struct) == wanted:
                    return struct
        return None


class Unit:
    def __init__(self, program: Program, dwarf: CompileUnit) -> None:
        self.program = program
        self.dwarf = dwarf
        self._scopes: dict[int, list[DIE]] = {}

    @functools.cached_property
    def fortran(self) -> bool:
        return constant(self.dwarf.get_top_DIE(), "DW_AT_language") in _FORTRAN_LANGUAGES

    @functools.cached_property
    def variables(self) -> dict[str, list[DIE]]:
        return self._by_name(self._outline.offsets(_VARIABLE_TAGS, "DW_AT_name"))

    @functools.cached_property
    def structs(self) -> dict[str, list[DIE]]:
        return self._by_name(self._outline.offsets(STRUCT_TAGS, "DW_AT_byte_size"))

    def holds(self, address: int) -> bool:
        return any(address in code for code in self._code)

    def contains_any(self, needles: list[bytes]) -> bool:
        begin = self.dwarf.cu_offset
        haystack = self.program.info[begin : begin + self.dwarf.size] + self._string_offsets()
        return any(needle in haystack for needle in needles)

    def scopes_at(self, address: int) -> list[int]:
        """The offsets of the blocks and functions around the address, innermost first."""
        found: list[int] = []
        for scope in self.concrete_scopes_at(address):
            # An inlined or cloned function's variables are named in its original.
            origin = referred(scope, "DW_AT_abstract_origin")
            found += [scope.offset] if origin is None else [origin.offset, scope.offset]
        return found[::-1]

    def concrete_scopes_at(self, address: int) -> list[DIE]:
        """Outermost first."""
        if address not in self._scopes:
            found = self._scopes[address] = []
            for offset in self._scope_offsets:
                parent = self._outline.parents[offset]
                stands_alone = parent not in self._scope_offsets or offset in self._functions
                if stands_alone or (found and parent == found[-1].offset):
                    scope = self._entry(offset)
                    if any(address in code for code in self._ranges(scope)):
                        found.append(scope)
        return self._scopes[address]

    def variables_in(self, offset: int) -> list[DIE]:
        """A scope's own variables that have a location."""
        return [self._entry(each) for each in self._located.get(offset, [])]

    def global_variables(self) -> list[DIE]:
        """With those of a Fortran main program, which live as long."""
        holders = [
            self.dwarf.cu_die_offset,
            *self._outline.offsets(_GLOBAL_SCOPE_TAGS, "DW_AT_name"),
            *self._outline.offsets(("DW_TAG_subprogram",), "DW_AT_main_subprogram"),
        ]
        return [variable for holder in sorted(holders) for variable in self.variables_in(holder)]

    def ancestors(self, entry: DIE) -> Iterator[DIE]:
        offset = self._outline.parents[entry.offset]
        while offset != self.dwarf.cu_die_offset:
            yield self._entry(offset)
            offset = self._outline.parents[offset]

    def function_of(self, variable: DIE) -> DIE | None:
        """None for a global."""
        return next((a for a in self.ancestors(variable) if a.tag == "DW_TAG_subprogram"), None)

    def qualified_name(self, entry: DIE) -> list[str]:
        return [name_of(part) for part in (entry, *self.ancestors(entry))]

    @functools.cached_property
    def _outline(self) -> Outline:
        return Outline(self.dwarf, self.program.info)

    @functools.cached_property
    def _scope_offsets(self) -> dict[int, None]:
        offsets = self._outline.offsets(_SCOPE_TAGS, "DW_AT_low_pc", "DW_AT_ranges")
        return dict.fromkeys(sorted(offsets))

    @functools.cached_property
    def _functions(self) -> set[int]:
        return set(self._outline.offsets(("DW_TAG_subprogram",), "DW_AT_low_pc", "DW_AT_ranges"))

    @functools.cached_property
    def _located(self) -> dict[int, list[int]]:
        by_parent: dict[int, list[int]] = {}
        for offset in sorted(self._outline.offsets(_VARIABLE_TAGS, "DW_AT_location")):
            by_parent.setdefault(self._outline.parents[offset], []).append(offset)
        return by_parent

    @functools.cached_property
    def _code(self) -> list[range]:
        return self._ranges(self.dwarf.get_top_DIE())

    def _entry(self, offset: int) -> DIE:
        return self.dwarf.get_DIE_from_refaddr(offset)

    def _by_name(self, offsets: Iterator[int]) -> dict[str, list[DIE]]:
        entries: dict[str, list[DIE]] = {}
        for entry in map(self._entry, sorted(offsets)):
            entries.setdefault(name_of(entry), []).append(entry)
        return entries

    def _string_offsets(self) -> bytes:
        """DWARF 5 names a string by its index in a table that each unit has."""
        base = self.dwarf.get_top_DIE().attributes.get("DW_AT_str_offsets_base")
        if base is None:
            return b""
        table = self.program.string_offsets
        length_end = base.value - 4  # a version and padding lie between the length and the table
        length_begin = length_end - self.dwarf.dwarf_format() // 8
        length = int.from_bytes(table[length_begin:length_end], "little")
        return table[base.value : length_end + length]

    def _ranges(self, entry: DIE) -> list[range]:
        attributes = entry.attributes
        if "DW_AT_ranges" in attributes:
            return self._listed_ranges(attributes["DW_AT_ranges"].value)
        if "DW_AT_high_pc" not in attributes:
            return []
        low = attributes["DW_AT_low_pc"].value
        length = constant(entry, "DW_AT_high_pc")
        high = attributes["DW_AT_high_pc"].value if length is None else low + length
        return [range(low, high)] if low else []  # the linker leaves discarded code at 0

    def _listed_ranges(self, offset: int) -> list[range]:
        lists = self.dwarf.dwarfinfo.range_lists()
        low = self.dwarf.get_top_DIE().attributes.get("DW_AT_low_pc")
        base = 0 if low is None else low.value
        ranges: list[range] = []
        for part in lists.get_range_list_at_offset(offset, self.dwarf) if lists else []:
            if isinstance(part, BaseAddressEntry):
                base = part.base_address
            else:
                shift = 0 if part.is_absolute else base
                ranges.append(range(shift + part.begin_offset, shift + part.end_offset))
        return [code for code in ranges if code.start]


def _contents(section: DebugSectionDescriptor | None) -> bytes:
    if section is None:
        return b""
    section.stream.seek(0)
    return section.stream.read()
