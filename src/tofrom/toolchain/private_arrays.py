"""Marking the map items whose results a kernel leaves in private copies.

source/private_arrays.py says which arrays those are. check/lost_writes.py acts on the mark.
"""

import os

from tofrom.debuginfo.lines import kernel_origin
from tofrom.mapping.items import MADE_PRIVATE
from tofrom.source.directives import WrittenDirective, directive_at, directives_in, without_section
from tofrom.source.files import SourceFile, source_file
from tofrom.toolchain.faults import rows
from tofrom.toolchain.ir.enumerations import Opcode, TypeKind, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Type, Value


def mark(module: Module, source: str) -> None:
    for arrays in rows.directives(module):
        path = os.path.abspath(arrays.call.file or source)
        file = source_file(path)
        candidates = [row for row in arrays.rows() if _may_be_made_private(file, row)]
        directive = directive_at(path, _line_of(arrays)) if candidates else None
        if directive is not None and directive.name.startswith("target"):
            _mark_rows(module, file, directive, candidates)


def _line_of(arrays: rows.Arrays) -> int:
    """Flang may give a launch the line of a directive inside its kernel."""
    origin = kernel_origin(arrays.kernel)
    return origin[1] if origin else arrays.line


def _name_of(file: SourceFile, row: rows.DirectiveRow) -> str:
    """Empty for an implicit map of Flang's."""
    name = without_section(row.text)
    return name.lower() if file.is_fortran else name


def _may_be_made_private(file: SourceFile, row: rows.DirectiveRow) -> bool:
    """A quick test, which spares most files the parsing of their statements."""
    if row.bits & rows.LITERAL or not row.bits & (rows.FROM | rows.PRIVATE):
        return False
    if not file.is_fortran and not _is_plain_array(row.base.base):
        return False
    name = _name_of(file, row)
    return any(
        clause.name == "default" or not name or item.text.lower() == name.lower()
        for directive in directives_in(file)
        for clause in directive.clauses_named("private", "firstprivate", "default")
        for item in clause.items
    )


def _mark_rows(
    module: Module,
    file: SourceFile,
    directive: WrittenDirective,
    candidates: list[rows.DirectiveRow],
) -> None:
    """A row without a name is marked for any array. Its name is looked up before a report."""
    from tofrom.source.private_arrays import is_declared_array, private_results
    from tofrom.source.statements import region_of

    region = region_of(file, directive)
    names = {
        array.key
        for array in (private_results(file, region) if region else ())
        if not file.is_fortran or is_declared_array(file, array) or _is_in_module(module, array.key)
    }
    for row in candidates if names else ():
        if _name_of(file, row) in (*names, ""):
            row.set_bits(row.bits | MADE_PRIVATE)


def _is_in_module(module: Module, name: str) -> bool:
    """Whether the module variables of this name, which another file declares, are plain arrays."""
    found = [each for each in module.globals() if each.name.endswith(f"E{name}")]
    return bool(found) and all(map(_is_plain_array, found))


def _is_plain_array(variable: Value) -> bool:
    """Whether it is an array without pointers, so that a write to any element stays inside it."""
    if variable.opcode == Opcode.ALLOCA:
        type_, has_length = variable.allocated_type, variable.operand(0).integer is None
    elif variable.kind == ValueKind.GLOBAL:
        type_, has_length = variable.value_type, False
    else:
        return False
    return (has_length or type_.kind == TypeKind.ARRAY) and not _holds_pointers(type_)


def _holds_pointers(type_: Type) -> bool:
    if type_.kind == TypeKind.ARRAY:
        return _holds_pointers(type_.array_element)
    if type_.kind == TypeKind.STRUCT:
        return any(map(_holds_pointers, type_.fields))
    return type_.kind == TypeKind.POINTER
