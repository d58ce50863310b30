"""Barriers that part two statements of a parallel region, where every thread would reach them."""

from __future__ import annotations

from tree_sitter import Node

from tofrom.source.edits import Edit, InsertDirective, RemoveClause
from tofrom.source.files import SourceFile
from tofrom.source.loops import is_loop
from tofrom.source.statements import (
    closing_of,
    is_statement,
    procedure_at,
    regions_around,
    regions_in,
)
from tofrom.source.syntax import ancestors, holds, operands
from tofrom.source.threads import has_barrier, is_run_by_all, waits_in


def barriers_between(file: SourceFile, one: Node, other: Node) -> list[Edit]:
    """A loop around both needs one on the way there, and one on the way back."""
    first, second = sorted((one, other), key=lambda each: each.start_byte)
    later = _outermost_apart(file, second, first)
    earlier = _outermost_apart(file, first, second)
    if later is None or earlier is None or later.parent != earlier.parent:
        return []
    edits: list[Edit | None] = []
    if not waits_in(file, first.end_byte, second.start_byte):
        edits.append(_restored(file, first, second) or _barrier(file, later, is_after=False))
    loop = loop_of_threads(file, later)
    if loop and not (
        waits_in(file, loop.start_byte, first.start_byte)
        or waits_in(file, second.end_byte, loop.end_byte)
    ):
        body = loop if file.is_fortran else loop.child_by_field_name("body")
        last = [each for each in operands(body) if is_statement(file, each)] if body else []
        edits.append(_barrier(file, last[-1], is_after=True) if last else None)
    return list(filter(None, edits)) if all(edits) else []


def is_in_team_code(file: SourceFile, node: Node) -> bool:
    """Is it run by the threads of a `parallel` that divides no loop, so that they could wait?"""
    around = regions_around(file, node.start_byte)
    if parallel := [each for each in around if "parallel" in each.words]:
        return parallel[-1].words[-1] == "parallel"
    procedure = procedure_at(file, node.start_byte)
    return not around and procedure is not None and has_barrier(file, procedure)


def loop_of_threads(file: SourceFile, node: Node) -> Node | None:
    """The innermost loop around it that the threads of a team go through together."""
    regions = [each for each in regions_around(file, node.start_byte) if "parallel" in each.words]
    for loop in (each for each in ancestors(node) if is_loop(file, each)):
        if regions and not regions[-1].holds(loop.start_byte):
            break
        if _may_wait_at(file, loop) and is_run_by_all(file, operands(loop)[-1]):
            return loop
    return None


def _outermost_apart(file: SourceFile, node: Node, other: Node) -> Node | None:
    """The outermost statement around the node that does not hold the other."""
    around = [each for each in (node, *ancestors(node)) if not holds(each, other)]
    return around[-1] if around and is_statement(file, around[-1]) else None


def _may_wait_at(file: SourceFile, statement: Node) -> bool:
    around = regions_around(file, statement.start_byte)
    return is_in_team_code(file, statement) and (not around or around[-1].words[-1] == "parallel")


def _barrier(file: SourceFile, statement: Node, *, is_after: bool) -> Edit | None:
    """Outside the constructs that the statement is the body of."""
    begin, end = statement.start_byte, statement.end_byte
    around = regions_around(file, begin)
    while around and around[-1].words[-1] != "parallel":
        own = around.pop()
        if statement not in own.statements:
            return None
        begin, end = own.directive.begin, own.end
    is_free = bool(around) or _may_wait_at(file, statement)
    if not is_free or statement.has_error or not is_run_by_all(file, statement):
        return None
    return InsertDirective(file, begin, end, is_after, "barrier")


def _restored(file: SourceFile, first: Node, second: Node) -> Edit | None:
    """The first is in a `nowait` construct that the second is outside."""
    procedure = procedure_at(file, first.start_byte)
    for region in regions_in(file, procedure.start_byte if procedure else 0, first.start_byte):
        if region.holds(first.start_byte) and not region.holds(second.start_byte):
            for directive in () if region.is_kernel else closing_of(file, region):
                for clause in directive.clauses_named("nowait"):
                    return RemoveClause(file, directive, clause)
    return None
