"""The statements that make arrays, and the lengths that they give them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.loops import counters_of
from tofrom.source.statements import declared_name
from tofrom.source.syntax import ancestors, operands, text_of
from tofrom.source.whole.phrases import (
    Phrase,
    bare,
    enclosed,
    expansions,
    outer_operators,
    phrase_of,
    spelled,
    substituted,
)
from tofrom.source.whole.procedures import Name, Procedure, last_identifier
from tofrom.source.whole.program import Program
from tofrom.source.whole.uses import Role, is_cast, use_at, without_casts
from tofrom.source.whole.views import View

# What stands for the array of an allocation that is returned at once.
RESULT: Final[Phrase] = ("return",)
# Which arguments multiply to the size in bytes.
_ALLOCATORS: Final = {
    **dict.fromkeys(("malloc", "valloc", "_mm_malloc", "omp_alloc"), (0,)),
    **dict.fromkeys(("aligned_alloc", "memalign", "realloc", "omp_aligned_alloc"), (1,)),
    "calloc": (0, 1),
    "posix_memalign": (2,),
}
_BYTES: Final = ("char", "unsigned char", "signed char", "uint8_t", "int8_t", "uchar")


class Allocation(NamedTuple):
    """With `is_in_bytes`, the view's length is not yet one in elements."""

    node: Node
    view: View
    is_in_bytes: bool = False
    is_filled: bool = False


def allocations_in(program: Program, procedure: Procedure) -> Iterator[Allocation]:
    for node in procedure.nodes():
        if node.type == "allocate_statement":
            yield from _in_fortran(procedure, node)
        elif node.type in ("call_expression", "new_expression") and not procedure.file.is_fortran:
            found = _sized(procedure, node)
            is_known = found or any(each.node == node for each in program.calls_in(procedure))
            is_plain = node.type == "call_expression" and operands(node)[0].type == "identifier"
            if not is_known and is_plain:  # a clause may yet tell its length
                found = Allocation(node, View(()), is_filled=True)
            base = found and target_of(procedure, node)
            if found and base and not procedure.kernel_at(node.start_byte):
                yield as_rows(procedure, found._replace(view=found.view._replace(base=base)))


def _in_fortran(procedure: Procedure, statement: Node) -> Iterator[Allocation]:
    keywords = (each for each in operands(statement) if each.type == "keyword_argument")
    is_filled = any(text_of(procedure.file, e).lower().startswith("source") for e in keywords)
    for each in statement.children_by_field_name("allocation"):
        array = operands(each)[0] if each.type == "sized_allocation" else each
        yield Allocation(statement, View(phrase_of(procedure, array), None, True), False, is_filled)


def _sized(procedure: Procedure, node: Node) -> Allocation | None:
    if node.type == "new_expression":
        bounds = node.child_by_field_name("declarator")
        length = bounds and bounds.child_by_field_name("length")
        kind = node.child_by_field_name("type")
        is_plain = kind is not None and kind.type in ("primitive_type", "sized_type_specifier")
        is_filled = node.child_by_field_name("arguments") is not None or not is_plain
        return length and Allocation(node, View((), phrase_of(procedure, length)), False, is_filled)
    function = text_of(procedure.file, last_identifier(operands(node)[0]))
    positions, arguments = _ALLOCATORS.get(function, ()), operands(operands(node)[-1])
    if not positions or max(positions) >= len(arguments):
        return None
    first, *others = (phrase_of(procedure, arguments[each]) for each in positions)
    for other in others:
        first = (*enclosed(first, in_product=True), "*", *enclosed(other, in_product=True))
    return Allocation(node, View((), first), True, function in ("calloc", "realloc"))


def target_of(procedure: Procedure, call: Node) -> Phrase:
    """What gets the pointer that the call makes. Nothing if that is not plain."""
    file = procedure.file
    if text_of(file, operands(call)[0]) == "posix_memalign":
        address = phrase_of(procedure, without_casts(file, operands(operands(call)[-1])[0]))
        return bare(address[1:]) if address[:1] == ("&",) else ("*", *address)
    use = use_at(file, call)
    if is_cast(file, call) or without_casts(file, use.top) != call:
        return ()
    if use.role is Role.RETURNED:
        return RESULT
    if use.role is not Role.STORED or use.holder is None:
        return ()
    if use.holder.type == "field_identifier":
        return (procedure.name_at(use.holder),)
    return bare(phrase_of(procedure, declared_name(use.holder)))


def as_rows(procedure: Procedure, allocation: Allocation) -> Allocation:
    """`rows[i] = malloc(...)` in a loop over `i` makes all the rows of a table."""
    file, view = procedure.file, allocation.view
    for loop in (each for each in ancestors(allocation.node) if each.type == "for_statement"):
        body = loop.child_by_field_name("body")
        counters = [each.variable for each in counters_of(file, loop, {})]
        index = procedure.resolve(counters[0], body.start_byte) if counters and body else None
        if index is None or view.base[-3:] != ("[", index, "]") or view.loop:
            break
        header = tuple(
            token for each in loop.children if each != body for token in phrase_of(procedure, each)
        )
        inside = range(*loop.byte_range)
        if index.declared not in inside:  # so the new loop declares a counter of its own
            header = (*header[:2], "long", *header[2:])
        table: dict[Phrase, Phrase] = {(index,): (index.text,)}
        lengths = (substituted(each, table) for each in expansions(view.length or ()))
        length = next(
            (
                each
                for each in lengths
                if not any(isinstance(e, Name) and e.declared in inside for e in each)
            ),
            None,
        )
        rows = View(
            substituted(view.base, table), length or None, False, substituted(header, table)
        )
        return allocation._replace(node=loop, view=rows)
    return allocation


def in_elements(size: Phrase, base: Phrase, element: str) -> Phrase:
    """The length of an array of `size` bytes. `element` is its elements' type, where known."""
    pointee = spelled(base)
    units = {
        element.replace(" ", ""),
        f"*{pointee}",
        f"{pointee}[0]",
        f"*{pointee.partition('[')[0]}" * ("[" not in pointee),
    }
    for phrase in expansions(size):
        phrase = bare(phrase)
        cuts = outer_operators(phrase)
        if any(phrase[each] not in ("*", "/") for each in cuts):
            continue
        for begin, end in zip([-1, *cuts], [*cuts, len(phrase)], strict=True):
            factor = bare(phrase[begin + 1 : end])
            is_unit = (
                factor[:1] == ("sizeof",) and spelled(bare(factor[1:])).replace(" ", "") in units
            )
            is_divided = "/" in [phrase[each] for each in cuts if each >= begin]
            if is_unit and not is_divided:
                rest = phrase[:begin] + phrase[end:] if begin >= 0 else phrase[end + 1 :]
                return bare(rest) or ("1",)
    if element in _BYTES:
        return size
    return (*enclosed(size, in_product=True), "/", "sizeof", "(", "*", *base, ")")


def declared_length(procedure: Procedure, name: Node) -> Phrase | None:
    """The first bound of a C array."""
    size = name.parent.child_by_field_name("size") if name.parent else None
    return phrase_of(procedure, size) if size else None
