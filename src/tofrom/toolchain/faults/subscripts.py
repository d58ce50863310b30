"""Fortran list items with a single index before their last subscript, such as `a(:,j,k)`.

Unless the array's shape is constant, Flang finds the first element as if that index's dimension
had an extent of one, and so maps or moves another part of the array. It gets `a(:,j:j,k)` right,
so sections.py has it compile that instead.
"""

from collections.abc import Iterator

from tofrom.source.subscripts import Subscript, brackets_in
from tofrom.toolchain.faults import rows
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module


def misplaced(module: Module) -> Iterator[tuple[rows.Arrays, str]]:
    """Each such item, with its directive."""
    for arrays in rows.directives(module):
        text = ""
        for row in arrays.rows():
            text = row.text or text  # the row of a descriptor's data has no name
            is_flat = row.begin.opcode == Opcode.ELEMENT_POINTER and len(row.begin.operands) == 2
            if is_flat and row.begin.name.startswith("array_offset") and widened(text) != text:
                yield arrays, text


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


def _joined(array: str, subscripts: list[tuple[str, ...]]) -> str:
    return f"{array}({','.join(map(':'.join, subscripts))})"
