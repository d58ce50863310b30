"""Where the threads of a parallel region wait for each other, and where they go different ways."""

from __future__ import annotations

import functools
from typing import Final

from tree_sitter import Node

from tofrom.source.directives import directives_in
from tofrom.source.files import SourceFile
from tofrom.source.loops import is_loop
from tofrom.source.macros import macros_in
from tofrom.source.references import ASSIGNMENTS, names_in
from tofrom.source.statements import (
    BRANCHES,
    closing_of,
    is_jump,
    procedure_at,
    region_of,
    regions_around,
)
from tofrom.source.syntax import (
    ancestors,
    descendants,
    holds,
    key_of,
    operands,
    text_of,
)

_THREAD_NUMBER: Final = "omp_get_thread_num"
_SAME_IN_A_TEAM: Final = ("omp_get_team_num", "omp_get_num_teams", "omp_get_num_threads")
_ENDS_IN_BARRIER: Final = ("for", "do", "single", "sections", "workshare", "scope")
_SETTERS: Final = (*ASSIGNMENTS, "init_declarator", "update_expression", "loop_control_expression")


def waits_in(file: SourceFile, begin: int, end: int) -> list[int]:
    """The offsets at which all threads wait, in order."""
    found = []
    for directive in directives_in(file):
        region = region_of(file, directive) if directive.begin < end else None
        if directive.name == "barrier":
            found.append(directive.begin)
        elif region and "parallel" in region.words:
            found += [directive.begin, region.end]
        elif region and region.words[0] in _ENDS_IN_BARRIER:
            goes_on = any(each.clauses_named("nowait") for each in closing_of(file, region))
            found += [] if goes_on else [region.end]
    return sorted(each for each in found if begin <= each <= end)


def has_barrier(file: SourceFile, node: Node) -> bool:
    inside = (each for each in directives_in(file) if node.start_byte <= each.begin < node.end_byte)
    return any(each.name == "barrier" for each in inside)


def controls_of(file: SourceFile, node: Node) -> list[Node]:
    """The expressions that decide whether, or how often, a branch or a loop runs its body."""
    if file.is_fortran:
        clauses = [each for each in operands(node) if each.type == "elseif_clause"]
        is_control = node.type in BRANCHES or is_loop(file, node)
        return [operands(each)[0] for each in (node, *clauses)] if is_control else []
    if node.type not in BRANCHES and not is_loop(file, node):
        return []
    fields = ("initializer", "condition", "update", "right")
    return list(filter(None, map(node.child_by_field_name, fields)))


def varies(file: SourceFile, expression: Node) -> bool:
    """Whether its value may differ between the threads of a team."""
    procedure = procedure_at(file, expression.start_byte)
    return procedure is None or _uses(file, expression, _varying_names(file, procedure))


def is_run_by_all(file: SourceFile, statement: Node) -> bool:
    """Whether every thread of the team gets there, and equally often."""
    procedure = procedure_at(file, statement.start_byte)
    if procedure is None or not _is_unconditional(file, statement):
        return False
    for jump in (each for each in descendants(procedure) if is_jump(file, each)):
        is_local = text_of(file, jump).lower().startswith(("break", "continue", "exit", "cycle"))
        loops = (each for each in ancestors(jump) if is_loop(file, each))
        left = next(loops, procedure) if is_local else procedure
        if holds(left, statement) and not _is_unconditional(file, jump):
            return False
    return True


def _is_unconditional(file: SourceFile, node: Node) -> bool:
    regions = regions_around(file, node.start_byte)
    parallel = next((each for each in reversed(regions) if "parallel" in each.words), None)
    for outer in ancestors(node):
        if parallel is not None and not parallel.holds(outer.start_byte):
            break
        if controls_of(file, outer) and has_barrier(file, outer):
            break  # its author knows that the threads agree here
        if any(varies(file, each) for each in controls_of(file, outer)):
            return False
    return True


@functools.lru_cache(maxsize=16)
def _varying_names(file: SourceFile, procedure: Node) -> frozenset[str]:
    names = {_THREAD_NUMBER}
    names |= {each.name for each in macros_in(file) if _THREAD_NUMBER in each.words}
    begin, end = procedure.start_byte, procedure.end_byte
    if not any(
        begin <= each.begin < end and "parallel" in each.name for each in directives_in(file)
    ):
        lists = [e for e in descendants(procedure) if e.type in ("parameters", "parameter_list")]
        names |= names_in(file, lists[0]) if lists else set()  # each thread passes its own
    setters = [each for each in descendants(procedure) if each.type in _SETTERS]
    while True:
        more = {_target_of(file, each) for each in setters if _may_differ(file, each, names)}
        if more <= names:
            return frozenset(names)
        names |= more


def _target_of(file: SourceFile, setter: Node) -> str:
    return key_of(file, text_of(file, operands(setter)[0])).lstrip("*&")


def _may_differ(file: SourceFile, setter: Node, names: set[str]) -> bool:
    controls = [each for outer in ancestors(setter) for each in controls_of(file, outer)]
    regions = regions_around(file, setter.start_byte)
    is_divided = bool(regions) and regions[-1].words[-1] in ("for", "do", "simd", "loop")
    return is_divided or any(_uses(file, each, names) for each in (setter, *controls))


def _uses(file: SourceFile, expression: Node, names: frozenset[str] | set[str]) -> bool:
    """A function without arguments may well return the thread's number."""
    return not names.isdisjoint(names_in(file, expression)) or any(
        node.type == "call_expression"
        and not operands(operands(node)[-1])
        and text_of(file, operands(node)[0]).lower() not in _SAME_IN_A_TEAM
        for node in descendants(expression)
    )
