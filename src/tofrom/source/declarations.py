"""What a Fortran file's own declarations say about a name."""

from __future__ import annotations

from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.files import SourceFile
from tofrom.source.statements import PROCEDURES
from tofrom.source.syntax import ancestors, descendants, operands, text_of

_SCOPES: Final = (*PROCEDURES, "module", "submodule", "block_construct")
_DECLARATIONS: Final = ("variable_declaration", "variable_modification", "common_statement")


class Declared(NamedTuple):
    is_array: bool
    is_assumed_size: bool
    words: frozenset[str]  # the kinds of token in its declarations, such as `pointer`


def declaration_of(file: SourceFile, identifier: Node) -> Declared | None:
    """None for a function, and for a name that is implicit or comes from another module."""
    name = text_of(file, identifier).lower()
    for scope in (each for each in ancestors(identifier) if each.type in _SCOPES):
        if declared := declaration_in(file, scope, name):
            return declared
    return None


def declaration_in(file: SourceFile, scope: Node, name: str) -> Declared | None:
    """`name` is in lower case."""
    found = [
        (statement, shape)
        for statement in operands(scope)
        if statement.type in _DECLARATIONS
        for shape in _shapes_given(file, statement, name)
    ]
    if not found:
        return None
    shapes = [shape for _, shape in found if shape]
    parts = [part.type for shape in shapes for part in descendants(shape)]
    words = frozenset(part.type for statement, _ in found for part in descendants(statement))
    return Declared(bool(shapes), "assumed_size" in parts, words)


def _shapes_given(file: SourceFile, statement: Node, name: str) -> list[Node | None]:
    """For each time that the statement declares the name, its dimensions if it has any."""
    qualifiers = [each for each in operands(statement) if each.type == "type_qualifier"]
    shared = [each for each in qualifiers if text_of(file, each).lower().startswith("dimension")]
    shapes: list[Node | None] = []
    for node in descendants(statement):
        parent = node.parent
        if node.type != "identifier" or parent is None or text_of(file, node).lower() != name:
            continue
        if parent.type == "sized_declarator":
            shapes.append(operands(parent)[-1])
        elif parent == statement or (
            parent.type.endswith("declarator") and operands(parent)[0] == node
        ):
            shapes.append(shared[0] if shared else None)
    return shapes
