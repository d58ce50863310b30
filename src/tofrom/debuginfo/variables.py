"""Finding the variable behind a map item's name.

`address` is a link-time code address at the directive, such as its call's return address.
"""

import functools
from collections.abc import Iterator

from elftools.dwarf.die import DIE

from tofrom.debuginfo import units
from tofrom.debuginfo.attributes import constant, name_of, referred
from tofrom.debuginfo.dwarf_types import layout_of
from tofrom.debuginfo.expressions import parse
from tofrom.debuginfo.guard import none_on_failure
from tofrom.debuginfo.shapes import Shape, shape_of

__all__ = ["Shape", "find_shape", "names_declared_at", "parameter_names"]


@functools.lru_cache(maxsize=1024)
@none_on_failure
def find_shape(binary: str, address: int, expression: str, declared_line: int) -> Shape | None:
    """With an address of 0, only globals are searched. A `declared_line` of 0 is unknown."""
    path = parse(expression)
    if path is None:
        return None
    program = units.load(binary)
    for unit, variable in _candidates(program, address, path.root, declared_line):
        if shape := shape_of(path, layout_of(program, variable), fortran=unit.fortran):
            return shape
    return None


def names_declared_at(binary: str, address: int, line: int) -> list[str]:
    """The variables that a source line declares in the unit at the address."""
    return list(_names_declared_at(binary, address, line) or ())


@functools.lru_cache(maxsize=1024)
@none_on_failure
def _names_declared_at(binary: str, address: int, line: int) -> tuple[str, ...]:
    unit = _unit_at(units.load(binary), address)
    if unit is None or not line:
        return ()
    return tuple(
        name
        for name, variables in unit.variables.items()
        if any(_line_of(v) == line and "DW_AT_artificial" not in v.attributes for v in variables)
    )


@functools.lru_cache(maxsize=1024)
@none_on_failure
def parameter_names(binary: str, address: int, function: str) -> tuple[str, ...]:
    """The named parameters, in order, of a function in the unit at the address."""
    unit = _unit_at(units.load(binary), address)
    parameters = [
        (variable.offset, name)
        for name, variables in (unit.variables.items() if unit else ())
        for variable in variables
        if variable.tag == "DW_TAG_formal_parameter"
        and unit is not None
        and name_of(next(unit.ancestors(variable))) == function
    ]
    return tuple(name for _, name in sorted(parameters))


def _candidates(
    program: units.Program, address: int, name: str, line: int
) -> Iterator[tuple[units.Unit, DIE]]:
    """Variables of that name, the likeliest first.

    The line is only a hint: for a member, compilers give the line of something else.
    """
    home = _unit_at(program, address)
    if home is not None:
        for variable in _visible(home, address, name, line):
            yield home, variable
    elsewhere: list[tuple[units.Unit, DIE]] = []
    for unit in program.units_mentioning(name):
        for variable in unit.variables.get(name, []):
            if unit is home or not _is_global(unit, variable):
                continue
            if not line or _line_of(variable) == line:
                yield unit, variable
            elif "DW_AT_external" in variable.attributes:
                elsewhere.append((unit, variable))
    yield from elsewhere


def _visible(unit: units.Unit, address: int, name: str, line: int) -> list[DIE]:
    # A return address may lie just past the end of its scope.
    scopes = unit.scopes_at(address - 1) or unit.scopes_at(address)
    ranked: list[tuple[bool, int, int, DIE]] = []
    for variable in unit.variables.get(name, []):
        depth = _depth(unit, variable, scopes)
        on_line = line != 0 and _line_of(variable) == line
        if depth is not None:
            ranked.append((not on_line, depth, variable.offset, variable))
        elif on_line or _is_global(unit, variable):
            ranked.append((not on_line, 2 * len(scopes), variable.offset, variable))
    return [variable for *_, variable in sorted(ranked)]


def _depth(unit: units.Unit, variable: DIE, scopes: list[int]) -> int | None:
    """How far out the variable's scope is, if it is around the address at all."""
    for steps, ancestor in enumerate(unit.ancestors(variable)):
        if ancestor.offset in scopes:
            # Optimisation can part a block from its code, so its function is the next best.
            return scopes.index(ancestor.offset) + (len(scopes) if steps else 0)
        if ancestor.tag == "DW_TAG_subprogram":
            break
    return None


def _is_global(unit: units.Unit, variable: DIE) -> bool:
    """Also a Fortran main program's variable, which its internal procedures see."""
    function = unit.function_of(variable)
    if function is None:
        return True
    original = referred(function, "DW_AT_abstract_origin") or function
    return unit.fortran and "DW_AT_main_subprogram" in original.attributes


def _unit_at(program: units.Program, address: int) -> units.Unit | None:
    return program.unit_at(address) or program.unit_at(address - 1)


def _line_of(variable: DIE) -> int | None:
    return constant(variable, "DW_AT_decl_line")
