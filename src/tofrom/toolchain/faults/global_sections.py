"""A section of a `declare target` array of fixed shape, such as `grid(:,j)`.

Flang gives it the right size, but the address of the array's first element. The subscripts never
reach the IR. So the host's side is compiled again, with a marker that is passed the right address.
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from tofrom.source.directives import WrittenDirective
from tofrom.source.subscripts import brackets_in
from tofrom.toolchain.faults import markers, rows, subscripts, wording
from tofrom.toolchain.faults.subscripts import key_of
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.preprocessed import Edit
from tofrom.toolchain.side import Repair

_FAULT = "section-of-global"
_MARKER = "section_start"


class Suspect(NamedTuple):
    """Its address is that of the whole array, which is right if the section starts there."""

    directive: WrittenDirective
    line: int
    text: str


def find(module: Module, front_end: FrontEnd) -> list[Suspect]:
    """An array that this file defines can only be `declare target` if the file says so."""
    found = []
    for row, repair in _rows_at_start(module) if front_end.job.is_flang else ():
        if row.begin.initializer and not wording.declares_targets(front_end.source):
            continue
        for directive in front_end.source.directives_at(repair.file, repair.line):
            texts = subscripts.listed_as(directive, row.text)
            found += [Suspect(directive, repair.line, each) for each in texts]
    return list(dict.fromkeys(found))


def _rows_at_start(module: Module) -> Iterator[tuple[rows.DirectiveRow, Repair]]:
    for arrays in rows.directives(module):
        for row in arrays.rows():
            if row.begin.kind != ValueKind.GLOBAL or "%" in row.text:
                continue
            groups = brackets_in(row.text, fortran=True)
            if groups and any(each.parts[0] for each in groups[0].subscripts):
                yield row, arrays.repair(_FAULT, row.text)


def edits(suspects: list[Suspect]) -> Iterator[Edit]:
    for number, suspect in enumerate(suspects):
        first = subscripts.first_element(suspect.text)
        marker = wording.marker(_MARKER, str(number), f"loc({first})")
        yield wording.before(suspect.directive, *marker)


def restore_starts(module: Module, suspects: list[Suspect]) -> Iterator[Repair]:
    candidates = list(_rows_at_start(module)) if suspects else []
    with contextlib.closing(Builder(module)) as builder:
        for call in reversed(markers.calls(module, _MARKER)):
            number, address = call.arguments
            suspect = suspects[number.integer or 0]
            for row, repair in candidates:
                is_its = (repair.line, key_of(row.text)) == (suspect.line, key_of(suspect.text))
                is_its = is_its and row.begin_store.function == call.function
                if is_its and not _is_address_of(row.begin, address):
                    start = builder.before(call).cast(
                        Opcode.INTEGER_TO_POINTER, address, module.pointer_type
                    )
                    row.begin_store.set_operand(0, start)
                    yield repair
            markers.erase(call)


def _is_address_of(array: Value, address: Value) -> bool:
    return address.kind == ValueKind.CONSTANT_EXPRESSION and address.operand(0) == array
