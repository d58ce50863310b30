"""The whole of what a C pointer leads to, as the rest of its function states it."""

from __future__ import annotations

from typing import Final

from tree_sitter import Node

from tofrom.source.directives import (
    WrittenDirective,
    directives_in,
    without_last_section,
    without_section,
)
from tofrom.source.files import SourceFile
from tofrom.source.loops import is_loop
from tofrom.source.polynomials import Polynomial, polynomial_of
from tofrom.source.references import references_in
from tofrom.source.sections import written_span
from tofrom.source.statements import procedure_at, statement_around
from tofrom.source.syntax import ancestors, descendants, key_of, operands, text_of, words_of

# Which arguments multiply to the size in bytes.
_ALLOCATORS: Final = {"malloc": (0,), "calloc": (0, 1), "aligned_alloc": (1,), "omp_alloc": (0,)}


def allocated_section(file: SourceFile, offset: int, name: str) -> str | None:
    """From the one statement before the offset that sets the pointer, if that allocates."""
    procedure = procedure_at(file, offset)
    uses = list(references_in(file, procedure)) if procedure and not file.is_fortran else []
    setters = [
        parent
        for each in uses
        if each.key == key_of(file, name) and not each.subscripts
        if (parent := _setter_of(each.node))
    ]
    # One that comes later matters only if a loop leads from it back to the offset.
    setters = [
        each
        for each in setters
        if each.start_byte < offset
        or any(is_loop(file, loop) and loop.start_byte < offset for loop in ancestors(each))
    ]
    if len(setters) != 1 or setters[0].end_byte > offset:
        return None
    length = _length_of(file, operands(setters[0])[-1])
    if length is None or not still_holds(file, length, setters[0].start_byte, offset):
        return None
    return f"{name}[0:{length}]"


def mapped_section(file: SourceFile, offset: int, name: str) -> str | None:
    """From an earlier map clause of the same function."""
    procedure = procedure_at(file, offset)
    begin = procedure.start_byte if procedure else offset
    earlier = [each for each in directives_in(file) if begin <= each.begin < offset]
    for directive in earlier:
        for item in (item for clause in directive.clauses_named("map") for item in clause.items):
            span = written_span(file, item.text)
            is_same = key_of(file, without_section(item.text)) == key_of(file, name)
            if (
                is_same
                and span
                and still_holds(file, span.low * span.high + span.high, item.end, offset)
            ):
                return item.text
    return None


def other_sections(file: SourceFile, directive: WrittenDirective, text: str) -> list[str]:
    """How the file's other map clauses give the item's array, in words that its own section has.

    Such words are in scope at the directive. Whether they mean the same there is only likely.
    """
    key, words = key_of(file, without_last_section(text)), set(words_of(text))
    found = (
        item.text
        for each in directives_in(file)
        for clause in (each.clauses_named("map") if each != directive else ())
        for item in clause.items
    )
    return [
        each
        for each in dict.fromkeys(found)
        if key_of(file, without_last_section(each)) == key
        and key_of(file, each) != key_of(file, text)
        if {word for word in words_of(each) if not word.isdigit()} <= words
    ]


def initializers_before(file: SourceFile, offset: int) -> dict[str, str]:
    """What each local variable that is in scope at the offset was given as it was declared."""
    procedure = procedure_at(file, offset)
    return {
        each.name: text_of(file, operands(setter)[-1])
        for each in (references_in(file, procedure) if procedure else ())
        if (setter := _setter_of(each.node)) and setter.type == "init_declarator"
        if (block := setter.parent and setter.parent.parent)
        and setter.end_byte < offset < block.end_byte
    }


def still_holds(file: SourceFile, value: Polynomial, stated: int, offset: int) -> bool:
    """Are its names in scope at the offset, and unchanged since it was stated?"""
    procedure = procedure_at(file, offset)
    if procedure is None:
        return False
    words = {word for factor in value.factors for word in words_of(factor)}
    for each in references_in(file, procedure):
        if each.last_name not in words:
            continue
        parent, statement = each.node.parent, statement_around(file, each.node)
        if (each.is_written or _setter_of(each.node)) and each.node.start_byte > stated:
            return False
        block = statement.parent if statement and statement.type == "declaration" else statement
        is_declared = parent is not None and parent.type == "init_declarator"
        if is_declared and _setter_of(each.node) and block and block.end_byte < offset:
            return False
    return True


def _setter_of(node: Node) -> Node | None:
    while node.parent is not None and node.parent.type == "pointer_declarator":
        node = node.parent
    parent = node.parent
    is_setter = parent is not None and parent.type in ("init_declarator", "assignment_expression")
    return parent if parent and is_setter and operands(parent)[0] == node else None


def _length_of(file: SourceFile, value: Node) -> Polynomial | None:
    parts: dict[str, Node] = {}
    for node in descendants(value):
        if node.type == "new_declarator" and len(operands(node)) == 1:
            return polynomial_of(file, operands(node)[0], parts)
        if node.type != "call_expression":
            continue
        function, arguments = operands(node)[0], operands(operands(node)[-1])
        positions = _ALLOCATORS.get(text_of(file, function).removeprefix("std::"), ())
        if positions and max(positions) < len(arguments):
            size = Polynomial.of(1)
            for position in positions:
                size *= polynomial_of(file, arguments[position], parts)
            units = [each for each in size.factors if parts[each].type == "sizeof_expression"]
            length, rest = size.split(units[0]) if len(units) == 1 else (size, size)
            return None if rest.terms else length
    return None
