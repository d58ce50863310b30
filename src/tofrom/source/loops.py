"""Counted loops, with the least and the greatest value of their variables."""

from __future__ import annotations

from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.files import SourceFile
from tofrom.source.polynomials import Polynomial, polynomial_of
from tofrom.source.references import assigned_in
from tofrom.source.syntax import descendants, key_of, nodes_on, operands, operator_of, text_of

LOOPS: Final = ("for_statement", "for_range_loop", "while_statement", "do_statement", "do_loop")
_FORTRAN_CONTROLS: Final = ("loop_control_expression", "concurrent_control")
_DISTANCE_FROM_LIMIT: Final = {"<": -1, "<=": 0, ">": 1, ">=": 0}


class Counter(NamedTuple):
    """With a step other than one, the variable may stop short of a bound."""

    variable: str
    low: Polynomial
    high: Polynomial
    has_unit_step: bool


def is_loop(file: SourceFile, node: Node) -> bool:
    return node.type == "do_loop" if file.is_fortran else node.type in LOOPS


def head_of(loop: Node) -> Node:
    """A Fortran loop's `do` statement, which a name may come before."""
    return next((each for each in loop.children if each.type == "do_statement"), loop.children[0])


def is_concurrent(node: Node) -> bool:
    return node.type == "do_loop" and any(
        each.type == "concurrent_statement" for each in head_of(node).children
    )


def concurrent_loop_at(file: SourceFile, line: int) -> Node | None:
    """The `do concurrent` whose first statement has this line."""
    loops = (each for each in nodes_on(file, line) if is_concurrent(each))
    return next((each for each in loops if file.line_at(head_of(each).end_byte - 1) >= line), None)


def counters_of(file: SourceFile, loop: Node, parts: dict[str, Node]) -> list[Counter]:
    """Innermost first, since `do concurrent` has several. None if the loop is not counted."""
    if not file.is_fortran:
        found = _c_counter(file, loop, parts) if loop.type == "for_statement" else None
        return [found] if found else []
    if loop.type != "do_loop":
        return []
    controls = [each for each in descendants(head_of(loop)) if each.type in _FORTRAN_CONTROLS]
    counters = []
    for control in controls:
        variable, *bounds = operands(control)
        first, last, *steps = (polynomial_of(file, each, parts) for each in bounds)
        step = steps[0] if steps else Polynomial.of(1)
        low, high = (first, last) if step.sign > 0 else (last, first)
        if step.sign:
            name = key_of(file, text_of(file, variable))
            counters.append(Counter(name, low, high, step.constant in (1, -1)))
    return counters


def _c_counter(file: SourceFile, loop: Node, parts: dict[str, Node]) -> Counter | None:
    start, test, update, body = map(
        loop.child_by_field_name, ("initializer", "condition", "update", "body")
    )
    if start is not None and start.type == "declaration":
        start = start.child_by_field_name("declarator")
    if start is None or test is None or update is None or body is None:
        return None
    if start.type not in ("init_declarator", "assignment_expression"):
        return None
    variable, value = text_of(file, operands(start)[0]), operands(start)[-1]
    is_about_it = all(
        operands(each) and text_of(file, operands(each)[0]) == variable for each in (test, update)
    )
    step = {"++": 1, "+=": 1, "--": -1, "-=": -1}.get(operator_of(file, update))
    if not is_about_it or step is None or variable in assigned_in(file, body):
        return None
    is_unit = update.type == "update_expression" or text_of(file, operands(update)[-1]) == "1"
    comparison = operator_of(file, test)
    distance = -step if comparison == "!=" else _DISTANCE_FROM_LIMIT.get(comparison)
    if distance is None or comparison.startswith(">" if step > 0 else "<"):
        return None
    first = polynomial_of(file, value, parts)
    last = polynomial_of(file, operands(test)[-1], parts) + distance
    return Counter(variable, *((first, last) if step > 0 else (last, first)), is_unit)
