"""Statements, the directives that govern them, and the places between them."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.directives import WrittenDirective, directives_in
from tofrom.source.files import SourceFile
from tofrom.source.loops import is_concurrent
from tofrom.source.syntax import (
    ancestors,
    descendants,
    key_of,
    nodes_on,
    operands,
    text_of,
    tree_of,
)

PROCEDURES: Final = (
    "function_definition",
    "lambda_expression",
    "program",
    "subroutine",
    "function",
    "module_procedure",
)
_C_BLOCKS: Final = ("compound_statement", "case_statement")
_FORTRAN_BLOCKS: Final = (
    *PROCEDURES,
    "do_loop",
    "else_clause",
    "elseif_clause",
    "associate_statement",
    "block_construct",
    "case_statement",
    "type_statement",
    "rank_statement",
)
_CONDITIONAL_TEXT: Final = "preproc_"
_NO_STATEMENTS: Final = ("do_statement", "program_statement", "subroutine_statement")
_STANDALONE: Final = (
    "target enter data",
    "target exit data",
    "target update",
    "barrier",
    "taskwait",
    "flush",
    "cancel",
    "declare",
    "begin",
    "end",
    "requires",
    "section",
)
BRANCHES: Final = (
    "if_statement",
    "conditional_expression",
    "switch_statement",
    "select_case_statement",
    "select_type_statement",
    "where_statement",
    "forall_statement",
)
_JUMPS: Final = ("break_statement", "continue_statement", "return_statement", "goto_statement")
_FORTRAN_JUMPS: Final = ("exit", "cycle", "return", "go")
_LOOP_WORDS: Final = ("do", "simd", "loop", "distribute", "taskloop", "atomic")


class Region(NamedTuple):
    """A directive with the statements that it governs. `end` is after any `end` directive."""

    directive: WrittenDirective
    statements: tuple[Node, ...]
    end: int

    @property
    def words(self) -> list[str]:
        return self.directive.name.split()

    @property
    def is_kernel(self) -> bool:
        return self.words[0] == "target" and "data" not in self.words

    def holds(self, offset: int) -> bool:
        return self.directive.end <= offset < self.end


def is_statement(file: SourceFile, node: Node) -> bool:
    """Could a directive stand before it and after it?"""
    parent = node.parent
    while parent is not None and parent.type.startswith(_CONDITIONAL_TEXT):
        parent = parent.parent
    if parent is None or not node.is_named or node.type.startswith(_CONDITIONAL_TEXT):
        return False
    if not file.is_fortran:
        is_kind = node.type.endswith(("statement", "loop", "declaration"))
        return is_kind and parent.type in _C_BLOCKS and node.type != "case_statement"
    is_kind = node.type.endswith(("_statement", "_loop", "_call", "_construct"))
    if not is_kind or node.type.startswith("end_") or node.type in _NO_STATEMENTS:
        return False
    is_block_if = parent.type == "if_statement" and parent.children[-1].type == "end_if_statement"
    return (parent.type in _FORTRAN_BLOCKS or is_block_if) and node.type != "function_statement"


def statement_around(file: SourceFile, node: Node) -> Node | None:
    return next((each for each in (node, *ancestors(node)) if is_statement(file, each)), None)


def statements_on(file: SourceFile, line: int) -> list[Node]:
    """The innermost statements that have a byte on the line."""
    found = [node for node in nodes_on(file, line) if is_statement(file, node)]
    outer = {each.id for node in found for each in ancestors(node)}
    return [node for node in found if node.id not in outer]


def block_at(file: SourceFile, offset: int) -> Node:
    """The innermost node around a place between statements, such as a directive's."""
    node = tree_of(file)
    while inner := [each for each in operands(node) if each.start_byte <= offset < each.end_byte]:
        node = inner[0]
    return node


def procedure_at(file: SourceFile, offset: int) -> Node | None:
    node = tree_of(file).descendant_for_byte_range(offset, offset)
    around = (node, *ancestors(node)) if node is not None else ()
    return next((each for each in around if each.type in PROCEDURES and each.is_named), None)


@functools.lru_cache(maxsize=4096)
def region_of(file: SourceFile, directive: WrittenDirective) -> Region | None:
    """None for a directive that stands alone."""
    if not directive.name:  # one that we do not know
        return None
    if directive.name.startswith(_STANDALONE) and not directive.name.startswith("sections"):
        return None
    first = _first_after(tree_of(file), directive.end)
    if first is None:
        return None
    later = [each for each in directives_in(file) if each.begin >= directive.end]
    if not file.is_fortran:
        return Region(directive, (first,), first.end_byte)
    if directive.name.endswith(_LOOP_WORDS):
        after = next((each for each in later if each.begin >= first.end_byte), None)
        closes = after is not None and after.name == f"end {directive.name}"
        is_next = after is not None and _first_after(tree_of(file), first.end_byte) == _first_after(
            tree_of(file), after.end
        )
        end = after.end if after and closes and is_next else first.end_byte
        return Region(directive, (first,), end)
    depth = 1
    for each in later:
        depth += (each.name == directive.name) - (each.name == f"end {directive.name}")
        if depth == 0:
            siblings = operands(first.parent) if first.parent else []
            inside = [node for node in siblings if directive.end <= node.start_byte < each.begin]
            return Region(directive, tuple(inside), each.end)
    return None


def _first_after(node: Node, offset: int) -> Node | None:
    for child in operands(node):
        if child.start_byte >= offset and child.type != "statement_label":
            return child
        if child.start_byte < offset < child.end_byte and (found := _first_after(child, offset)):
            return found
    return None


def closing_of(file: SourceFile, region: Region) -> list[WrittenDirective]:
    """Its own directive, and Fortran's `end` directive for it. Either may have `nowait`."""
    return [region.directive, *(each for each in directives_in(file) if each.end == region.end)]


def is_jump(file: SourceFile, node: Node) -> bool:
    if node.type == "keyword_statement":
        return text_of(file, node).lower().startswith(_FORTRAN_JUMPS)
    return node.type in _JUMPS


def regions_in(file: SourceFile, begin: int, end: int) -> Iterator[Region]:
    """Those whose directives lie between the offsets, in order."""
    for directive in directives_in(file):
        if begin <= directive.begin < end and (region := region_of(file, directive)):
            yield region


def regions_around(file: SourceFile, offset: int) -> list[Region]:
    """Outermost first. A lambda's body lies inside the regions around the lambda."""
    node = tree_of(file).descendant_for_byte_range(offset, offset)
    around = (node, *ancestors(node)) if node is not None else ()
    named = [
        each for each in around if each.type in PROCEDURES and each.type != "lambda_expression"
    ]
    begin = named[0].start_byte if named else 0
    return [region for region in regions_in(file, begin, offset) if region.holds(offset)]


def may_hold_directives(file: SourceFile, offset: int) -> bool:
    """Could a `target` directive stand here? Not in device code, nor where purity is promised."""
    procedure = procedure_at(file, offset)
    if procedure is None or any(region.is_kernel for region in regions_around(file, offset)):
        return False
    head = operands(procedure)[0]
    qualifiers = [
        each for each in (*head.children, *procedure.children) if "qualifier" in each.type
    ]
    said = {text_of(file, each).lower() for each in qualifiers}
    if said & {"pure", "elemental", "constexpr", "consteval"} and "impure" not in said:
        return False
    node = tree_of(file).descendant_for_byte_range(offset, offset)
    if node and any(is_concurrent(each) and each.start_byte < offset for each in ancestors(node)):
        return False
    return not _is_declare_target(file, procedure) and not _is_called_in_kernel(file, procedure)


def _is_declare_target(file: SourceFile, procedure: Node) -> bool:
    depth = 0
    for each in directives_in(file):
        is_bare = not any(clause.items for clause in each.clauses if clause.name != "device_type")
        if file.is_fortran:
            is_own = procedure_at(file, each.begin) == procedure
            depth += each.name == "declare target" and is_bare and is_own
        elif each.begin < procedure.start_byte and each.name.endswith("declare target"):
            depth += -1 if each.name.startswith("end") else is_bare
    return depth > 0


def _is_called_in_kernel(file: SourceFile, procedure: Node) -> bool:
    name = name_of_procedure(file, procedure)
    kernels = (each for each in regions_in(file, 0, len(file.content)) if each.is_kernel)
    return bool(name) and any(
        node.type.endswith("identifier") and text_of(file, node).lower() == name
        for kernel in kernels
        for statement in kernel.statements
        for node in descendants(statement)
    )


def name_of_procedure(file: SourceFile, procedure: Node) -> str:
    """In lower case, without its class. A lambda has none."""
    if file.is_fortran:
        names = [each for each in operands(procedure)[0].children if each.type == "name"]
        return text_of(file, names[0]).lower() if names else ""
    node = procedure
    while inner := node.child_by_field_name("declarator") or node.child_by_field_name("name"):
        node = inner
    return text_of(file, node).lower() if node.type.endswith("identifier") else ""


def parameters_of(file: SourceFile, procedure: Node) -> list[str]:
    """Their keys, in order."""
    return [key_of(file, text_of(file, declared_name(e))) for e in parameter_nodes(procedure)]


def parameter_nodes(procedure: Node) -> list[Node]:
    head = procedure.child_by_field_name("declarator") or operands(procedure)[0]
    lists = (each for each in descendants(head) if each.type in ("parameters", "parameter_list"))
    return next(map(operands, lists), [])


def declared_name(declarator: Node) -> Node:
    """The name inside pointers, references, bounds and an initializer."""
    node = declarator
    while inner := node.child_by_field_name("declarator") or (
        next(iter(operands(node)), None) if node.type.endswith("_declarator") else None
    ):
        node = inner
    return node
