"""Reductions and `atomic`, for a variable that threads only add to."""

from __future__ import annotations

from typing import Final

from tree_sitter import Node

from tofrom.diagnose.mends.scalars import TAKES_REDUCTION
from tofrom.diagnose.written import Written
from tofrom.source.edits import AddClause, Edit, InsertDirective, InsertUnderIf
from tofrom.source.reductions import accumulating_operator, reduction_operator
from tofrom.source.references import Reference, references_in
from tofrom.source.statements import Region, is_statement, procedure_at, regions_around
from tofrom.source.syntax import ancestors, holds, operands, operator_of

# `atomic` has no form for the others in C.
_ATOMIC_IN_C: Final = ("+", "*", "&", "|", "^")


def sharing_regions(target: Reference) -> list[Region]:
    """Those around it that did not make the variable: its threads all see the same one."""
    file, offset = target.file, target.node.start_byte
    procedure = procedure_at(file, offset)
    born = max(
        (
            each.node.start_byte
            for each in (references_in(file, procedure) if procedure else ())
            if each.key == target.key and each.is_declared and each.node.start_byte < offset
        ),
        default=0,
    )
    found: list[Region] = []
    for region in regions_around(file, offset):
        is_private = Written(file, region.directive).lists(target.name, "private", "firstprivate")
        is_private |= file.has_live_openacc and _is_set_around(target, region)
        found = [] if is_private or region.directive.begin < born else [*found, region]
    return [each for each in found if "data" not in each.words]


def _is_set_around(target: Reference, region: Region) -> bool:
    """In OpenACC, a scalar that a region sets ahead of an inner loop is private to that region."""
    file, regions = target.file, regions_around(target.file, target.node.start_byte)
    inner = regions[regions.index(region) + 1 :]
    uses = (each for node in region.statements for each in references_in(file, node))
    first = next((each for each in uses if each.key == target.key), target)
    is_set = first.is_written and not first.subscripts and not first.is_read
    return is_set and bool(inner) and not inner[0].holds(first.node.start_byte)


def inner_reductions(target: Reference, setter: Reference | None = None) -> list[Edit]:
    """For a scalar that belongs to one team, or to one call of a device function.

    The constructs around `setter` are left out, since another edit makes it private to them.
    """
    file = target.file
    regions = [each for each in sharing_regions(target) if TAKES_REDUCTION & set(each.words)]
    regions = [each for each in regions if not (setter and each.holds(setter.node.start_byte))]
    if not regions or any(each.is_kernel or "teams" in each.words for each in regions):
        return []
    inside = (each for node in regions[0].statements for each in references_in(file, node))
    operator = reduction_operator([each for each in inside if each.key == target.key])
    return [
        AddClause(file, each.directive, f"reduction({operator}: {target.name})")
        for each in regions
        if operator and not Written(file, each.directive).lists(target.name, "reduction")
    ]


def is_update(target: Reference, uses: list[Reference]) -> bool:
    """Whether its statement combines the very same element with something, as `x[j] += e` does."""
    update = target.node.parent
    own = [each for each in uses if update and holds(update, each.node)]
    is_same = all(each.text == target.text for each in own)
    return target.is_written and is_same and (target.is_read or len(own) > 1)


def is_atomic(use: Reference) -> bool:
    return any(each.words[0] == "atomic" for each in regions_around(use.file, use.node.start_byte))


def atomics(uses: list[Reference]) -> list[Edit]:
    """If those that are not atomic yet only accumulate, each in a statement of its own."""
    plain = [each for each in uses if not is_atomic(each)]
    edits, explained = [], 0
    for use in (each for each in plain if each.is_written):
        update = use.node.parent
        own = [each for each in plain if update and holds(update, each.node)]
        operator = accumulating_operator(own)
        if update is None or not is_update(use, plain) or operator is None:
            return []
        is_direct = all(_is_operand(each, update) for each in own)
        if not is_direct or not (use.file.is_fortran or operator in _ATOMIC_IN_C):
            return []
        explained += len(own)
        edits.append(_in_fortran(use, update) if use.file.is_fortran else _in_c(use, update))
    return list(filter(None, edits)) if all(edits) and explained == len(plain) else []


def _in_c(use: Reference, update: Node) -> Edit | None:
    statement, text = update.parent, "atomic"
    if statement is not None and statement.type == "assignment_expression":
        is_kept = operator_of(use.file, statement) == "=" and operands(statement)[-1] == update
        statement, text = statement.parent if is_kept else None, "atomic capture"
    if statement is None or statement.type != "expression_statement":
        return None
    return InsertDirective(use.file, statement.start_byte, statement.end_byte, False, text)


def _in_fortran(use: Reference, statement: Node) -> Edit | None:
    file, branch = use.file, statement.parent
    begin, end = statement.start_byte, statement.end_byte
    if any(each.type == "extent_specifier" for each in use.subscripts):
        return None
    if is_statement(file, statement):
        return InsertDirective(file, begin, end, False, "atomic")
    if branch is None or branch.type != "if_statement" or not is_statement(file, branch):
        return None
    condition_end = operands(branch)[0].end_byte
    has_comment = b"!" in file.content[condition_end:begin]
    return None if has_comment else InsertUnderIf(file, condition_end, begin, end, "atomic")


def _is_operand(use: Reference, update: Node) -> bool:
    """`atomic` takes `x = x + e`, but not `x = a + x + b`."""
    around = [each for each in ancestors(use.node) if each.type != "argument_list"]
    return update in around[:2]
