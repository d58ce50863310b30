"""Fortran list items with a single index before their last subscript, such as `a(:,j,k)`.

Unless the array's shape is constant, Flang finds the first element as if that index's dimension
had an extent of one, and so maps or moves another part of the array. It gets `a(:,j:j,k)` right,
so sections.py has it compile that instead.
"""

from collections.abc import Iterator, Sequence

from tofrom.source.directives import WrittenDirective
from tofrom.source.subscripts import Subscript, brackets_in
from tofrom.toolchain.faults import rows
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.module import Module


def misplaced(module: Module) -> Iterator[tuple[rows.Arrays, str]]:
    """Each such item, with its directive."""
    for arrays, row, text in rows_of_elements(module):
        if row.begin.opcode == Opcode.ELEMENT_POINTER and widened(text) != text:
            yield arrays, text


def rows_of_elements(module: Module) -> Iterator[tuple[rows.Arrays, rows.DirectiveRow, str]]:
    """Those that start at a count of elements from an array's address, each with its item."""
    for arrays in rows.directives(module):
        text = ""
        for row in arrays.rows():
            text = row.text or text  # the row of a descriptor's data has no name
            begin = row.begin
            is_constant = begin.kind == ValueKind.CONSTANT_EXPRESSION
            opcode = begin.constant_opcode if is_constant else begin.opcode
            is_flat = opcode == Opcode.ELEMENT_POINTER and len(begin.operands) == 2
            if is_flat and (is_constant or begin.name.startswith("array_offset")):
                yield arrays, row, text


def key_of(text: str) -> str:
    """The same for an item as it was written, as Flang names it, and when it is widened."""
    return widened(text.replace(" ", "").lower())


def listed_as(directive: WrittenDirective, text: str) -> list[str]:
    """The items that a row of this name may stand for, as they were written."""
    items = (item.text for clause in directive.clauses for item in clause.items)
    return [each for each in items if key_of(each) == key_of(text)]


def array_of(text: str) -> str:
    """The item without its last subscripts."""
    return text[: _last_subscripts(text)[0]]


def first_element(text: str) -> str:
    array, subscripts = array_of(text), _last_subscripts(text)[1]
    indices = [(e.parts[0] or f"lbound({array}, {at})",) for at, e in enumerate(subscripts, 1)]
    return _joined(array, indices) if indices else array


def widened(text: str) -> str:
    """The item with a section of one element for each such index."""
    begin, subscripts = _last_subscripts(text)
    if all(each.is_section for each in subscripts[:-1]):
        return text
    parts = [each.parts * (1 if each.is_section else 2) for each in subscripts[:-1]]
    return _joined(text[:begin], [*parts, subscripts[-1].parts])


def restore_names(module: Module) -> None:
    """Findings show the item as it was written."""
    for arrays in rows.directives(module):
        for row in arrays.rows():
            begin, subscripts = _last_subscripts(row.text)
            if any(map(_is_widened, subscripts)):
                parts = [each.parts[:1] if _is_widened(each) else each.parts for each in subscripts]
                row.rename(module, _joined(row.text[:begin], parts))


def _is_widened(subscript: Subscript) -> bool:
    return len(subscript.parts) == 2 and subscript.parts[0] == subscript.parts[1] != ""


def _last_subscripts(text: str) -> tuple[int, tuple[Subscript, ...]]:
    groups = brackets_in(text, fortran=True)
    if not groups or groups[-1].end != len(text):
        return len(text), ()
    return groups[-1].begin, groups[-1].subscripts


def _joined(array: str, subscripts: Sequence[tuple[str, ...]]) -> str:
    return f"{array}({','.join(map(':'.join, subscripts))})"
