"""A file's statements, as tree-sitter's grammars parse them."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import tree_sitter
import tree_sitter_cpp
import tree_sitter_fortran
from tree_sitter import Node

from tofrom.source.files import SourceFile, source_file


@functools.lru_cache(maxsize=16)
def tree_of(file: SourceFile) -> Node:
    grammar = tree_sitter_fortran if file.is_fortran else tree_sitter_cpp
    parser = tree_sitter.Parser(tree_sitter.Language(grammar.language()))
    return parser.parse(file.content).root_node


def text_of(file: SourceFile, node: Node) -> str:
    return file.text(node.start_byte, node.end_byte)


def nodes_on(file: SourceFile, line: int) -> Iterator[Node]:
    """Every node that has a byte on the line, outermost first."""
    begin, end = file.start_of(line), file.start_of(line + 1)
    waiting = [tree_of(file)]
    while waiting:
        node = waiting.pop()
        if node.start_byte < end and begin < node.end_byte:
            yield node
            waiting += reversed(node.named_children)


def identifier_at(path: str, line: int, column: int) -> str:
    file = source_file(path)
    offset = file.start_of(line) + max(column - 1, 0)
    node = tree_of(file).descendant_for_byte_range(offset, offset + 1)
    return text_of(file, node) if node is not None and node.type == "identifier" else ""


def is_used_on(path: str, line: int, expression: str) -> bool:
    file = source_file(path)
    return any(text_of(file, node) == expression for node in nodes_on(file, line))


def assigned_from(path: str, line: int, function: str) -> str:
    """What a statement on the line stores the result of a call to this function in."""
    file = source_file(path)
    for node in nodes_on(file, line):
        if node.type == "identifier" and text_of(file, node).lower() == function:
            statement: Node | None = node
            while statement is not None:
                if target := _target_of(statement):
                    return text_of(file, target)
                statement = statement.parent
    return ""


def _target_of(node: Node) -> Node | None:
    if node.type in ("assignment_expression", "assignment_statement"):
        return node.child_by_field_name("left")
    if node.type != "init_declarator":
        return None
    while inner := node.child_by_field_name("declarator"):
        node = inner
    return node
