"""Recognising a scalar that a region accumulates into."""

from __future__ import annotations

import itertools
from typing import Final

from tree_sitter import Node

from tofrom.source.files import SourceFile
from tofrom.source.references import Reference
from tofrom.source.syntax import ancestors, holds, key_of, operands, operator_of, text_of

_OPERATORS: Final = ("+", "*", "&", "|", "^", "&&", "||", ".and.", ".or.", ".eqv.", ".neqv.")
_FUNCTIONS: Final = {
    **dict.fromkeys(("max", "fmax", "fmaxf", "fmaxl", "amax1", "dmax1", "max0"), "max"),
    **dict.fromkeys(("min", "fmin", "fminf", "fminl", "amin1", "dmin1", "min0"), "min"),
    **{name: name for name in ("iand", "ior", "ieor")},
}
_BINARY: Final = ("binary_expression", "math_expression", "logical_expression")
_GREATER: Final = (">", ">=", ".gt.", ".ge.")
_LESS: Final = ("<", "<=", ".lt.", ".le.")
_WRAPPERS: Final = ("parenthesized_expression", "comma_expression")


def reduction_operator(uses: list[Reference]) -> str | None:
    """None too where the program needs a value on the way, which a reduction would change."""
    return None if any(map(is_value_used, uses)) else accumulating_operator(uses)


def accumulating_operator(uses: list[Reference]) -> str | None:
    """The one operator with which all the uses of a scalar accumulate, if they do nothing else."""
    found: set[str | None] = set()
    explained: list[Node] = []
    for use in uses:
        if use.is_written and use.node.parent is not None:
            operator, read = _accumulation(use, use.node.parent, uses)
            found.add(operator)
            explained += [use.node, *read]
    is_all = all(use.node in explained for use in uses)
    return found.pop() if is_all and len(found) == 1 else None


def _accumulation(
    target: Reference, assignment: Node, uses: list[Reference]
) -> tuple[str | None, list[Node]]:
    """The operator, and the reads of the scalar that belong to it."""
    file = target.file
    sign = operator_of(file, assignment)
    if sign != "=":
        operator = {"++": "+", "--": "+", "-=": "+"}.get(sign, sign.removesuffix("="))
        return operator if operator in _OPERATORS else None, []
    value = operands(assignment)[-1]
    reads = [use.node for use in uses if holds(value, use.node)]
    if len(reads) == 1:
        steps = [reads[0], *(each for each in ancestors(reads[0]) if holds(value, each))]
        operators = {_combiner(file, outer, inner) for inner, outer in itertools.pairwise(steps)}
        operators.discard("")
        return operators.pop() if len(operators) == 1 else None, reads
    return _guarded(target, assignment, value, uses) if not reads else (None, [])


def is_value_used(use: Reference) -> bool:
    """Whether it is written by an expression that has a further use, as in `kept[count++] = x`."""
    part = use.node.parent if use.is_written and not use.file.is_fortran else None
    while part and part.parent and part.parent.type in _WRAPPERS:
        part = part.parent
    whole = part.parent if part else None
    return whole is not None and whole.type not in ("expression_statement", "for_statement")


def _combiner(file: SourceFile, outer: Node, inner: Node) -> str | None:
    """How `outer` combines `inner` with other values. Empty if it only wraps it."""
    if outer.type in ("parenthesized_expression", "argument_list"):
        return ""
    if outer.type == "call_expression":
        return _FUNCTIONS.get(text_of(file, operands(outer)[0]).lower().split("::")[-1])
    sign = operator_of(file, outer) if outer.type in _BINARY else None
    if sign == "-" and operands(outer)[0] == inner:
        return "+"
    return sign if sign in _OPERATORS else None


def _guarded(
    target: Reference, assignment: Node, value: Node, uses: list[Reference]
) -> tuple[str | None, list[Node]]:
    """`if (value > largest) largest = value`, with nothing else under the condition."""
    file = target.file
    branch = next((each for each in ancestors(assignment) if each.type == "if_statement"), None)
    if branch is None:
        return None, []
    test, *body = (each for each in operands(branch) if each.type != "end_if_statement")
    while test.type in ("condition_clause", "parenthesized_expression"):
        test = operands(test)[0]
    while len(body) == 1 and body[0] != assignment:
        body = operands(body[0])
    sides = [key_of(file, text_of(file, each)) for each in operands(test)]
    sign, wanted = operator_of(file, test), [key_of(file, text_of(file, value)), target.key]
    if body != [assignment] or sign not in _GREATER + _LESS or sides not in (wanted, wanted[::-1]):
        return None, []
    operator = "max" if (sign in _GREATER) == (sides == wanted) else "min"
    return operator, [use.node for use in uses if holds(test, use.node)]
