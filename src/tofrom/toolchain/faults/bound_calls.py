"""Calls of type-bound procedures, in a procedure that also has a kernel.

For the device, Flang removes the host's procedures from each type's table, and then fails at the
host's calls around a kernel, which look them up. Those never run there, so we take them out.
"""

from collections.abc import Iterator

from tree_sitter import Node

from tofrom.source.loops import is_concurrent
from tofrom.source.statements import PROCEDURES, region_of
from tofrom.source.syntax import ancestors, descendants, nodes_on, operands
from tofrom.toolchain.faults.wording import Rewrite
from tofrom.toolchain.preprocessed import Edit, Place, Preprocessed
from tofrom.toolchain.side import Repair

_STATEMENTS = (
    *("subroutine_call", "assignment_statement", "pointer_association_statement"),
    *("allocate_statement", "print_statement", "write_statement", "read_statement"),
)
_CONDITIONALS = ("if_statement", "elseif_clause", "while_statement")
# Flang would drop a kernel that a constant, or two equal conditions, made unreachable.
_ANY_NUMBER = "command_argument_count()"


def leave_out(source: Preprocessed, refusal: Repair) -> Iterator[Rewrite]:
    """Flang names one call at a time, so we take out whatever else looks like one too."""
    refused = source.lines_at(Place(refusal.file, refusal.line))
    regions = filter(None, (region_of(source.file, each) for each in source.directives))
    kept: set[Node] = set()
    procedures: dict[Node, None] = {}
    for region in regions:
        if region.is_kernel or {"atomic", "workshare"}.intersection(region.words):
            kept.update(region.statements)
        for statement in region.statements[:1] if region.is_kernel else ():
            procedures[next(e for e in ancestors(statement) if e.type in PROCEDURES)] = None
    edits = [
        Edit(node.start_byte, node.end_byte, harmless)
        for procedure in procedures
        for node, harmless in _replaceable(procedure, kept)
        if _ANY_NUMBER not in source.file.text(node.start_byte, node.end_byte)
        if source.file.line_at(node.start_byte) in refused or _may_call(node)
    ]
    sizes = (node for line in refused for node in nodes_on(source.file, line) if _is_size(node))
    edits += [Edit(each.start_byte, each.end_byte, _ANY_NUMBER) for each in sizes]
    yield Rewrite(edits, refusal)


def _replaceable(parent: Node, kept: set[Node]) -> Iterator[tuple[Node, str]]:
    """Each statement, condition and loop bound, with a text that can take its place."""
    for number, node in enumerate(operands(parent)):
        is_masked = node.type in ("where_statement", "forall_statement")
        if node in kept or node.type == "internal_procedures" or is_masked or is_concurrent(node):
            continue
        if node.type in _STATEMENTS:
            yield node, "continue"
        elif node.type == "parenthesized_expression" and parent.type in _CONDITIONALS:
            yield node, f"({_ANY_NUMBER} > {node.start_byte})"
        elif parent.type == "loop_control_expression" and number:
            yield node, _ANY_NUMBER
        else:
            yield from _replaceable(node, kept)


def _may_call(node: Node) -> bool:
    return any(map(_looks_like_call, descendants(node)))


def _looks_like_call(node: Node) -> bool:
    """An element of an array component looks the same."""
    is_call = node.type in ("call_expression", "subroutine_call")
    return is_call and operands(node)[0].type == "derived_type_member_expression"


def _is_size(node: Node) -> bool:
    """A kernel gets the bounds of a local array from the host."""
    is_declared = any(each.type == "variable_declaration" for each in ancestors(node))
    return (
        is_declared and _looks_like_call(node) and not any(map(_looks_like_call, ancestors(node)))
    )
