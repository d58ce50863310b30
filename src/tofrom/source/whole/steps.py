"""A block as a row of steps, with gaps between them in which directives can stand."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.directives import directives_in
from tofrom.source.edits import InsertDirective
from tofrom.source.loops import is_loop
from tofrom.source.statements import Region, is_jump, is_statement
from tofrom.source.syntax import ancestors, descendants, operands, text_of
from tofrom.source.whole.procedures import Procedure

_ALTERNATIVES: Final = ("else_clause", "elseif_clause", "preproc_else", "preproc_elif")
_CASES: Final = ("case_statement", "type_statement", "rank_statement")
_WRAPPERS: Final = ("compound_statement", "associate_statement", "block_construct")
_CONDITIONALS: Final = ("preproc_if", "preproc_ifdef")
_CHOICES: Final = ("switch_statement", "select_case_statement", "select_type_statement")


class Step(NamedTuple):
    """A statement with the directives that govern it, or a Fortran construct's statements."""

    nodes: tuple[Node, ...]
    begin: int
    end: int
    regions: tuple[Region, ...] = ()

    @property
    def is_kernel(self) -> bool:
        return any(each.is_kernel for each in self.regions)

    @property
    def is_threaded(self) -> bool:
        """Other threads or tasks run it, so no data directive belongs inside it."""
        return any(each.words[-1] != "data" for each in self.regions)


@dataclass(frozen=True)
class Block:
    """`is_open` says that directives may stand in it, and `needs_braces` at what price."""

    procedure: Procedure
    nodes: tuple[Node, ...]
    is_open: bool = True
    needs_braces: bool = False
    after: int = 0  # regions that begin before this offset are around the block
    closing: int = 0  # the offset of its closing brace, if it has one

    @functools.cached_property
    def steps(self) -> list[Step]:
        steps: list[Step] = []
        regions = [each for each in self.procedure.regions if each.directive.begin >= self.after]
        for node in self.nodes:
            own = tuple(each for each in regions if each.statements[:1] == (node,))
            if steps and node.start_byte < steps[-1].end:
                steps[-1] = steps[-1]._replace(nodes=(*steps[-1].nodes, node))
                continue
            begin = min([node.start_byte, *(each.directive.begin for each in own)])
            if steps and begin < steps[-1].end:  # its directive is inside `#if`
                begin = steps.pop().begin
            steps.append(Step((node,), begin, max([node.end_byte, *(e.end for e in own)]), own))
        return steps

    @property
    def header_end(self) -> int:
        """Where an opening brace would go, for a body that has none."""
        earlier = self.nodes[0].prev_sibling
        while earlier is not None and earlier.is_extra:
            earlier = earlier.prev_sibling
        assert earlier is not None
        return earlier.end_byte

    def offset_of(self, gap: int) -> int:
        steps = self.steps
        if gap < len(steps):
            return steps[gap].begin
        return steps[-1].end - self.needs_braces if steps else self.closing

    def insertion(self, gap: int, text: str) -> InsertDirective:
        """Gap 0 is before the first step. A comment stays with the statement below it."""
        file, steps = self.procedure.file, self.steps
        if not steps:
            return InsertDirective(file, self.closing, self.closing + 1, False, text)
        follows_code = gap > 0 and steps[gap - 1].nodes[0].type not in _CONDITIONALS
        if gap == len(steps) or (follows_code and not self.directives_in(gap)):
            return InsertDirective(
                file, steps[gap - 1].nodes[0].start_byte, steps[gap - 1].end, True, text
            )
        return InsertDirective(file, steps[gap].begin, steps[gap].end, False, text)

    def directives_in(self, gap: int) -> list[str]:
        """The names of those that stand between two steps already."""
        if not 0 < gap < len(self.steps):
            return []
        between = range(self.steps[gap - 1].end, self.steps[gap].begin)
        return [each.name for each in directives_in(self.procedure.file) if each.begin in between]


def block_of(procedure: Procedure, node: Node, *, is_open: bool = True) -> Block:
    """The statements that are directly inside the node."""
    inside = (
        each
        for each in operands(node)
        if is_statement(procedure.file, each) or each.type in _CONDITIONALS
        if each.type not in _CASES
    )
    nodes, closing = tuple(inside), (node.end_byte - 1) * (node.type == "compound_statement")
    return Block(
        procedure, nodes, is_open and bool(nodes or closing), False, node.start_byte, closing
    )


def blocks_in(block: Block, step: Step) -> list[Block]:
    """The bodies of a loop, a branch or a data region. A simple statement has none."""
    procedure, node, is_open = block.procedure, step.nodes[0], block.is_open
    if step.regions and procedure.file.is_fortran and step.regions[0].words[-1] == "data":
        return [Block(procedure, step.nodes, is_open, after=step.regions[0].directive.end)]
    if not procedure.file.is_fortran and (
        is_loop(procedure.file, node) or node.type == "if_statement"
    ):
        return list(_bodies_in_c(procedure, node, is_open))
    if node.type == "if_statement" and node.children[-1].type != "end_if_statement":
        return [Block(procedure, (operands(node)[-1],), False, after=node.start_byte)]
    if node.type in _CHOICES:
        cases = (e for e in operands(node.child_by_field_name("body") or node) if e.type in _CASES)
        return [
            block_of(procedure, each, is_open=is_open and procedure.file.is_fortran)
            for each in cases
        ]
    if node.type in (*_WRAPPERS, *_CONDITIONALS, "if_statement", "do_loop"):
        return [block_of(procedure, each, is_open=is_open) for each in _alternatives_of(node)]
    return []


def _alternatives_of(node: Node) -> Iterator[Node]:
    yield node
    for each in operands(node):
        if each.type in _ALTERNATIVES:
            yield from _alternatives_of(each)


def _bodies_in_c(procedure: Procedure, node: Node, is_open: bool) -> Iterator[Block]:
    for body in filter(None, map(node.child_by_field_name, ("body", "consequence", "alternative"))):
        statement = operands(body)[-1] if body.type == "else_clause" else body
        block = Block(procedure, (statement,), is_open, True, node.start_byte)
        is_braced = statement.type == "compound_statement" and not block.steps[0].regions
        yield block_of(procedure, statement, is_open=is_open) if is_braced else block


def is_certain(step: Step) -> bool:
    """Whether its one body is run exactly once."""
    return step.nodes[0].type in _WRAPPERS or len(step.nodes) > 1


def leaves(procedure: Procedure, step: Step) -> bool:
    """Whether control may go from it to anywhere but the next step or the program's end."""
    file = procedure.file
    for jump in (each for node in step.nodes for each in descendants(node)):
        if not is_jump(file, jump) and jump.type != "throw_statement":
            continue
        word = text_of(file, jump).lower()
        around = [each for each in ancestors(jump) if each.start_byte >= step.begin]
        is_named = file.is_fortran and bool(operands(jump))
        catches = ["lambda_expression", *["switch_statement"] * word.startswith("break")]
        is_in_loop = any(is_loop(file, each) for each in around) and not is_named
        is_caught = any(each.type in catches for each in around) or (
            is_in_loop and word.startswith(("break", "continue", "exit", "cycle"))
        )
        if not is_caught and not (procedure.is_main and word.startswith("return")):
            return True
    return False
