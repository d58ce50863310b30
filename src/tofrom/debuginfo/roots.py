"""The variables from which a stopped program reaches its data: its frames' and its globals."""

from __future__ import annotations

import functools
from typing import Final, NamedTuple

from elftools.dwarf.die import DIE

from tofrom.debuginfo import units
from tofrom.debuginfo.attributes import name_of, referred
from tofrom.debuginfo.dwarf_types import layout_of
from tofrom.debuginfo.guard import none_on_failure
from tofrom.debuginfo.locations import Moment, locate
from tofrom.debuginfo.wording import Place

# Globals are looked for in this much of a file's debug information, which takes a few seconds.
_MOST_BYTES_OF_UNITS: Final = 16 << 20


class Root(NamedTuple):
    """`where` is an address, or the bytes of a variable that has none."""

    place: Place
    where: int | bytes
    common_block: str = ""


@none_on_failure
def frame_roots(binary: str, moment: Moment) -> list[list[Root]]:
    """For each function at the address, innermost first, since some may be inlined."""
    unit = units.load(binary).unit_at(moment.address)
    scopes = unit.concrete_scopes_at(moment.address) if unit else []
    if unit is None or not scopes:
        return []
    functions: list[list[Root]] = []
    for scope in scopes:
        if scope.tag != "DW_TAG_lexical_block":
            functions.append([])
        for variable in unit.variables_in(scope.offset):
            if root := _root(unit, variable, scopes[0], moment):
                functions[-1].append(root)
    return functions[::-1]


@none_on_failure
def global_roots(binary: str, moment: Moment) -> list[Root]:
    roots = (_root(unit, variable, None, moment) for unit, variable in _globals(binary))
    return [root for root in roots if root]


@functools.lru_cache(maxsize=8)
def _globals(binary: str) -> list[tuple[units.Unit, DIE]]:
    found: list[tuple[units.Unit, DIE]] = []
    room = _MOST_BYTES_OF_UNITS
    for unit in sorted(units.load(binary).units, key=lambda each: each.dwarf.size):
        room -= unit.dwarf.size
        if room >= 0:
            found += [(unit, variable) for variable in unit.global_variables()]
    return found


def _root(unit: units.Unit, variable: DIE, function: DIE | None, moment: Moment) -> Root | None:
    named = (
        referred(variable, "DW_AT_abstract_origin")
        or referred(variable, "DW_AT_specification")
        or variable
    )
    name = name_of(named)
    is_compilers = "DW_AT_artificial" in named.attributes and name != "this"
    if not name.isidentifier() or is_compilers:
        return None
    where = locate(variable, function, moment)
    if where is None:
        return None
    parent = next(unit.ancestors(variable), None)
    block = name_of(parent) if parent and parent.tag == "DW_TAG_common_block" else ""
    return Root(Place.named(name, layout_of(unit.program, named), unit.fortran), where, block)
