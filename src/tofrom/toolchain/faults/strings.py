"""Arrays of `character` in a directive, where Flang takes each element for a single byte.

So a section starts too early, and if the length is not constant, the size is wrong too. The length
never reaches the IR. So the host's side is compiled again, with a marker that is passed both.
"""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tofrom.source.directives import WrittenDirective
from tofrom.toolchain.faults import markers, notes, rows, subscripts, wording
from tofrom.toolchain.faults.subscripts import key_of
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, Predicate
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.preprocessed import Edit, Preprocessed
from tofrom.toolchain.side import Repair

if TYPE_CHECKING:
    from tofrom.source.declarations import Declared

_FAULT = "array-of-strings"
_MARKER = "strings"


class Suspect(NamedTuple):
    """`text` is a list item, or the name of an array that a kernel uses without one."""

    directive: WrittenDirective
    line: int
    text: str
    is_listed: bool
    is_optional: bool


def find(module: Module, front_end: FrontEnd) -> list[Suspect]:
    found: list[Suspect] = []
    for row, text, note in _rows_of_bytes(module) if front_end.job.is_flang else ():
        source = front_end.source
        for directive in source.directives_at(note.file, note.line):
            is_listed = not row.bits & rows.IMPLICIT
            if is_listed:
                texts = subscripts.listed_as(directive, text)
            else:
                items = (item.text for clause in directive.clauses for item in clause.items)
                listed = {key_of(subscripts.array_of(each)) for each in items}
                texts = sorted(_names_in(source, directive) - listed)
            for each in texts:
                declared = wording.declaration_of(source, directive, each)
                if _may_be_strings(each, declared):
                    is_optional = declared is not None and "optional" in declared.words
                    found.append(Suspect(directive, note.line, each, is_listed, is_optional))
    return list(dict.fromkeys(found))


def _may_be_strings(text: str, declared: "Declared | None") -> bool:
    """What another file declares may as well hold small integers. The repair does them no harm."""
    is_section = subscripts.array_of(text) != text
    if declared is None:
        return is_section
    is_variable = declared.is_array and "parameter" not in declared.words
    has_size = is_section or not declared.is_assumed_size
    return "character" in declared.words and is_variable and has_size


def _rows_of_bytes(module: Module) -> Iterator[tuple[rows.DirectiveRow, str, Repair]]:
    for arrays, row, text in subscripts.rows_of_elements(module):
        if row.begin.indexed_type == module.integer_type(8):
            yield row, text, arrays.repair(_FAULT, text)


def _names_in(source: Preprocessed, directive: WrittenDirective) -> set[str]:
    from tofrom.source.references import names_in  # Its parser is slow to import.

    region = wording.region(source, directive)
    statements = region.statements if region and region.is_kernel else ()
    return {name for each in statements for name in names_in(source.file, each)}


def edits(suspects: list[Suspect]) -> Iterator[Edit]:
    for number, suspect in enumerate(suspects):
        text, array = suspect.text, subscripts.array_of(suspect.text)
        first = subscripts.first_element(text)
        words = (str(number), f"loc({array})", f"loc({first})", f"sizeof({text})")
        marker = wording.marker(_MARKER, *words)
        if suspect.is_optional:
            marker = [f"if (present({array})) then", *marker, "end if"]
        yield wording.before(suspect.directive, *marker)


def repair(module: Module, suspects: list[Suspect]) -> None:
    candidates = list(_rows_of_bytes(module)) if suspects else []
    with contextlib.closing(Builder(module)) as builder:
        for call in markers.calls(module, _MARKER):
            suspect = suspects[call.arguments[0].integer or 0]
            place = (suspect.line, call.function)
            slots = [_kept(builder, call, each) for each in call.arguments[1:]]
            for row, text, note in candidates:
                if row.bits & rows.IMPLICIT:
                    may_be_its = not suspect.is_listed
                else:
                    may_be_its = suspect.is_listed and key_of(text) == key_of(suspect.text)
                if may_be_its and (note.line, row.begin_store.function) == place:
                    _correct(builder, row, slots, note._replace(subject=suspect.text))
            markers.erase(call)


def _kept(builder: Builder, call: Value, value: Value) -> Value:
    """A variable that holds an argument of the marker, or 0 if the marker was skipped."""
    module = builder.module
    slot = builder.at_start(call.function.blocks()[0]).alloca(module.size_type, 1, "tofrom.strings")
    builder.store(module.i64(0), slot)
    builder.before(call).store(value, slot)
    return slot


def _correct(builder: Builder, row: rows.DirectiveRow, slots: list[Value], note: Repair) -> None:
    """An implicit map has no name, so only its address tells which array it is."""
    module, wrong = builder.module, row.begin
    is_computed = wrong.opcode == Opcode.ELEMENT_POINTER  # a global's may be a constant
    builder.before(wrong if is_computed else row.begin_store)
    array, first, size = (builder.load(module.size_type, each) for each in slots)
    is_its = builder.binary(
        Opcode.AND,
        builder.compare(Predicate.EQUAL, array, builder.to_size(wrong.operand(0))),
        builder.compare(Predicate.NOT_EQUAL, array, module.i64(0)),
    )
    old_offset = wrong.operand(1)
    offset = builder.select(is_its, builder.subtract(first, array), old_offset)
    if is_computed:  # The extent of a whole struct may be derived from it too.
        wrong.set_operand(1, offset)
    else:
        row.begin_store.set_operand(0, builder.offset(wrong.operand(0), offset))
    store = row.size_store(builder)
    old_size = store.operand(0)
    store.set_operand(0, builder.before(store).select(is_its, size, old_size))
    for old, new in ((old_offset, offset), (old_size, store.operand(0))):
        notes.add_if(builder, note, builder.compare(Predicate.NOT_EQUAL, old, new))
