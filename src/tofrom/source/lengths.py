"""The whole of what a C pointer leads to, as the rest of its function states it."""

from __future__ import annotations

from tree_sitter import Node

from tofrom.source.directives import (
    WrittenDirective,
    directives_in,
    without_last_section,
    without_section,
)
from tofrom.source.files import SourceFile
from tofrom.source.polynomials import Polynomial
from tofrom.source.references import references_in
from tofrom.source.sections import written_span
from tofrom.source.statements import procedure_at, statement_around
from tofrom.source.syntax import key_of, operands, text_of, words_of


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
