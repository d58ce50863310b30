"""The places where statements name data, such as `g%blk(i)%halo(3)` or `grid->u[j][i]`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Final

from tree_sitter import Node

from tofrom.source.files import SourceFile
from tofrom.source.syntax import ancestors, descendants, key_of, operands, operator_of, text_of

_ROOTS: Final = ("identifier", "this", "qualified_identifier")
_SUBSCRIPTED: Final = ("subscript_expression", "sized_allocation")
_MEMBERS: Final = ("field_expression", "derived_type_member_expression")
ASSIGNMENTS: Final = ("assignment_expression", "assignment_statement")
CALLS: Final = ("call_expression", "subroutine_call")


@dataclass(frozen=True)
class Reference:
    """`array` is the part before the final `subscripts`, which are in the order of the source.

    Fortran's grammar cannot tell a function from an array, so a call is a reference too.
    """

    file: SourceFile
    node: Node
    root: Node
    array: Node
    subscripts: tuple[Node, ...]

    @property
    def text(self) -> str:
        return text_of(self.file, self.node)

    @property
    def name(self) -> str:
        return text_of(self.file, self.array)

    @property
    def key(self) -> str:
        return key_of(self.file, self.name)

    @property
    def last_name(self) -> str:
        """`halo` in `g%blk(i)%halo(3)`."""
        node = self.array
        while node.type in (*_SUBSCRIPTED, "call_expression"):
            node = operands(node)[0]
        last = operands(node)[-1] if node.type in _MEMBERS else node
        return key_of(self.file, text_of(self.file, last)).strip("(*)")

    @property
    def is_written(self) -> bool:
        """By this very statement. What a procedure does with an argument cannot be seen."""
        parent = self.node.parent
        if parent is None:
            return False
        if parent.type in (*ASSIGNMENTS, "pointer_association_statement"):
            return operands(parent)[0] == self.node
        return parent.type in ("update_expression", "input_item_list")

    @property
    def is_read(self) -> bool:
        parent = self.node.parent
        if parent is None or not self.is_written:
            return True
        return parent.type != "input_item_list" and operator_of(self.file, parent) not in (
            "=",
            "=>",
        )

    @property
    def is_exposed(self) -> bool:
        """Does `&` take its address, or `*` follow it?"""
        return self.node.parent is not None and self.node.parent.type == "pointer_expression"

    @property
    def is_declared(self) -> bool:
        """Is this the name in a declaration, and no use?"""
        parent = self.node.parent
        if parent is None or not ("declarat" in parent.type or parent.type == "parameters"):
            return False
        return self.node not in map(
            parent.child_by_field_name, ("value", "size", "right", "length")
        )

    @property
    def is_argument(self) -> bool:
        """Is it handed to a procedure, which may write it?"""
        parent = self.node.parent
        while parent is not None and parent.type in ("keyword_argument", "pointer_expression"):
            parent = parent.parent
        return parent is not None and parent.type == "argument_list"

    @property
    def is_argument_of_subroutine(self) -> bool:
        """Fortran's grammar takes a subscript for an argument too, but no subroutine has those."""
        around = (each for each in ancestors(self.node) if each.type != "keyword_argument")
        return [each.type for each in islice(around, 2)] == ["argument_list", "subroutine_call"]

    def with_rank(self, rank: int) -> Reference:
        """In C, only the last `rank` subscripts choose among neighbours; the others a pointer."""
        array = self.node
        for _ in range(rank):
            array = operands(array)[0]
        kept = self.subscripts[len(self.subscripts) - rank :]
        return Reference(self.file, self.node, self.root, array, kept)


def references_in(file: SourceFile, node: Node) -> Iterator[Reference]:
    """Each whole reference, and those inside its subscripts. `*p` gives both `p` and `*p`."""
    for root in descendants(node):
        if root.type in _ROOTS and root.is_named and (found := _from_root(file, root)):
            yield found
            if pointee := _pointee_of(found):
                yield Reference(file, pointee, root, pointee, ())


def _pointee_of(pointer: Reference) -> Node | None:
    node = pointer.node.parent
    if node is None or node.type != "pointer_expression" or node.children[0].type != "*":
        return None
    while node.parent is not None and node.parent.type == "parenthesized_expression":
        node = node.parent
    return node


def reference_of(file: SourceFile, node: Node) -> Reference | None:
    return next((each for each in references_in(file, node) if each.node == node), None)


def _from_root(file: SourceFile, root: Node) -> Reference | None:
    parent = root.parent
    if parent is None or parent.type == "qualified_identifier":
        return None
    if parent.type == "keyword_argument" and parent.child_by_field_name("name") == root:
        return None
    node = array = root
    subscripts: tuple[Node, ...] = ()
    for outer in ancestors(root):
        parts = operands(outer)
        if parts[0] != node:
            break
        if outer.type in _MEMBERS:
            array, subscripts = outer, ()
        elif outer.type in _SUBSCRIPTED or (outer.type == "call_expression" and file.is_fortran):
            if file.is_fortran and subscripts:  # a substring
                break
            subscripts += tuple(operands(parts[-1]))
        else:
            break
        node = outer
    return Reference(file, node, root, array, subscripts)


def assigned_in(file: SourceFile, node: Node) -> set[str]:
    """The keys of all that the node's statements declare, assign or count with."""
    keys = set()
    for each in references_in(file, node):
        kind = each.node.parent.type if each.node.parent else ""
        is_first = each.node.parent is not None and operands(each.node.parent)[0] == each.node
        is_declared = kind in ("declaration", "for_range_loop") or (
            is_first and kind.endswith(("declarator", "control", "control_expression"))
        )
        if each.is_written or is_declared or (is_first and kind == "association"):
            keys.add(each.key)
    return keys


def names_in(file: SourceFile, node: Node) -> set[str]:
    """The keys of all that an expression depends on."""
    return {
        key
        for each in references_in(file, node)
        for key in (each.key, key_of(file, text_of(file, each.root)))
    }
