"""How a procedure uses its variables, and which scalars a loop keeps only for one iteration.

The standard shares such a scalar among a gang's lanes unless it is listed. Every compiler makes it
private, and programs count on that.
"""

import enum
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from tofrom.source.files import SourceFile
from tofrom.source.loops import is_concurrent
from tofrom.source.references import ASSIGNMENTS, Reference, references_in
from tofrom.source.syntax import ancestors, descendants, key_of, operands, text_of

_LOOPS = ("for_statement", "for_range_loop", "while_statement", "do_statement", "do_loop")
_C_SCOPES = ("compound_statement", *_LOOPS, "if_statement", "switch_statement", "lambda_expression")
_SCOPES = (
    *_C_SCOPES,
    "function_definition",
    "block_construct",
    "subroutine",
    "function",
    "program",
)
_WRAPPERS = (
    *("expression_statement", "comma_expression", "assignment_expression"),
    *("parenthesized_expression", "do_statement"),
)


class Role(enum.Enum):
    READ = enum.auto()
    SET = enum.auto()  # all of it, without reading it
    UPDATED = enum.auto()
    PASSED = enum.auto()  # to a procedure, which may set it
    PART_WRITTEN = enum.auto()


class VariableUse(NamedTuple):
    """`scope` declares the variable, and is None if that is outside the procedure."""

    name: str
    role: Role
    reference: Reference
    scope: Node | None

    @property
    def offset(self) -> int:
        """An assignment happens after what it reads."""
        node = self.reference.node
        if self.role is Role.SET and node.parent is not None:
            return node.parent.end_byte - 1
        return node.start_byte

    @property
    def is_index(self) -> bool:
        parent = self.reference.node.parent
        if self.role is not Role.SET or parent is None or parent.parent is None:
            return False
        starts_for = parent.parent.child_by_field_name("initializer") == parent
        return starts_for or parent.type == "loop_control_expression"

    @property
    def loop(self) -> Node:
        """Of which it is the index."""
        around = ancestors(self.reference.node)
        return next(each for each in around if each.type in _LOOPS and each.type != "do_statement")

    @property
    def may_assign(self) -> bool:
        return self.role in (Role.SET, Role.UPDATED, Role.PASSED)

    def is_declared_in(self, begin: int, end: int) -> bool:
        return self.scope is not None and begin <= self.scope.start_byte < end


def uses_in(file: SourceFile, procedure: Node, *, is_cxx: bool) -> list[VariableUse]:
    """In the order in which they happen, if nothing loops."""
    scopes: dict[str, list[tuple[int, Node]]] = {}
    uses = []
    for reference in references_in(file, procedure):
        root = reference.root
        is_pointee = reference.node.type == "pointer_expression"
        if root.type != "identifier" or is_pointee or _is_callee(file, root):
            continue
        name = key_of(file, text_of(file, root))
        if _is_declared(file, root):
            scope = _scope_of(file, root) or procedure
            scopes.setdefault(name, []).append((root.start_byte, scope))
            continue
        holding = [scope for _, scope in scopes.get(name, ()) if root.start_byte < scope.end_byte]
        role = _role_of(reference, is_cxx=is_cxx)
        uses.append(VariableUse(name, role, reference, holding[-1] if holding else None))
    return sorted(uses, key=lambda each: each.offset)


def declared_length(file: SourceFile, name: str, place: Node) -> str:
    """`n` for a C parameter `double a[n][m]`, which is a pointer though compilers copy it whole."""
    for scope in (each for each in (place, *ancestors(place)) if _declares(file, each)):
        for node in descendants(scope):
            is_named = node.type == "identifier" and text_of(file, node) == name
            if is_named and _is_declared(file, node) and _scope_of(file, node) == scope:
                size = node.parent.child_by_field_name("size") if node.parent else None
                return text_of(file, size) if size else ""
    return ""


def _scope_of(file: SourceFile, declared: Node) -> Node | None:
    return next((each for each in ancestors(declared) if _declares(file, each)), None)


def _declares(file: SourceFile, node: Node) -> bool:
    if file.is_fortran and node.type == "do_loop":
        return is_concurrent(node)
    return node.type in _SCOPES and not (file.is_fortran and node.type in _C_SCOPES)


def _is_callee(file: SourceFile, root: Node) -> bool:
    call = "subroutine_call" if file.is_fortran else "call_expression"
    return root.parent is not None and root.parent.type == call and operands(root.parent)[0] == root


def _is_declared(file: SourceFile, root: Node) -> bool:
    parent = root.parent
    if parent is None:
        return False
    if parent.type == "concurrent_control" or (file.is_fortran and "_declarator" in parent.type):
        return operands(parent)[0] == root
    is_wrapped = parent.type in ("reference_declarator", "structured_binding_declarator")
    return is_wrapped or root in parent.children_by_field_name("declarator")


def _role_of(reference: Reference, *, is_cxx: bool) -> Role:
    node, parent = reference.node, reference.node.parent
    assert parent is not None
    if node != reference.root:
        return Role.PART_WRITTEN if reference.is_written else Role.READ
    if reference.is_written:
        return Role.UPDATED if reference.is_read else Role.SET
    if parent.type == "loop_control_expression" and operands(parent)[0] == node:
        return Role.SET
    if parent.type == "pointer_expression" and parent.children[0].type == "&":
        return Role.PASSED
    arguments = parent.parent if parent.type == "keyword_argument" else parent
    call = arguments.parent if arguments and arguments.type == "argument_list" else None
    may_set = call is not None and (is_cxx or call.type == "subroutine_call")
    return Role.PASSED if may_set and not _feeds_itself(reference) else Role.READ


def _feeds_itself(argument: Reference) -> bool:
    """As in `m = std::max(m, x)`."""
    assignments = (each for each in ancestors(argument.node) if each.type in ASSIGNMENTS)
    return any(text_of(argument.file, operands(each)[0]) == argument.text for each in assignments)


def by_name(uses: Iterable[VariableUse]) -> dict[str, list[VariableUse]]:
    found: dict[str, list[VariableUse]] = {}
    for use in uses:
        found.setdefault(use.name, []).append(use)
    return found


def is_set_first(uses: list[VariableUse]) -> bool:
    return uses[0].role in (Role.SET, Role.PASSED)


def is_always_set_first(uses: list[VariableUse]) -> bool:
    """So that its value from before cannot matter."""
    reaches = [(each.offset, _reach_of(each)) for each in uses if each.role is Role.SET]
    return all(
        any(begin <= use.offset < end for begin, end in reaches)
        for use in uses
        if use.role is not Role.SET
    )


def _reach_of(assignment: VariableUse) -> int:
    """Where the code ends that cannot run without this assignment."""
    node = assignment.reference.node.parent
    assert node is not None
    while node.parent is not None and node.parent.type in _WRAPPERS:
        node = node.parent
    for later in _following(node):
        if later.type in ("else_clause", "elseif_clause", "case_statement"):
            return later.start_byte
    return (node.parent or node).end_byte


def _following(node: Node) -> Iterator[Node]:
    while node.next_named_sibling is not None:
        node = node.next_named_sibling
        yield node


def is_read_afterwards(
    others: list[VariableUse], last: VariableUse, scope: tuple[int, int]
) -> bool:
    """Whether the next of the `others` in the scope reads what `last` has left."""
    others = [each for each in others if scope[0] <= each.offset < scope[1]]
    later = [each for each in others if each.offset > last.offset]
    for loop in ancestors(last.reference.node):
        if loop.type in _LOOPS and loop.start_byte >= scope[0]:
            again = [each for each in others if loop.start_byte <= each.offset < last.offset]
            if again and not (later and later[0].offset < loop.end_byte):
                if again[0].role is not Role.SET:
                    return True
                break
    return bool(later) and later[0].role is not Role.SET
