"""What one mention of an array, or of a pointer to it, does with its elements."""

from __future__ import annotations

from enum import Enum, auto
from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.files import SourceFile
from tofrom.source.references import ASSIGNMENTS
from tofrom.source.statements import declared_name
from tofrom.source.syntax import ancestors, operands, operator_of, text_of
from tofrom.source.whole.procedures import MEMBER_NAMES, last_identifier

_GIVES_POINTER: Final = ("data", "get", "begin", "end", "cbegin", "cend")
_GIVES_ELEMENT: Final = ("at", "front", "back")
_ASKS_SIZE: Final = ("size", "empty", "capacity")
_RESIZES: Final = ("resize", "reserve", "push_back", "emplace_back", "assign", "clear", "swap")
_MEMBERS: Final = ("field_expression", "derived_type_member_expression")


class Role(Enum):
    NOTHING = auto()  # such as a test of the pointer, or `sizeof`
    READS = auto()
    WRITES = auto()
    UPDATES = auto()  # or may, for all that the source shows
    ARGUMENT = auto()  # of `holder`
    STORED = auto()  # in `holder`, which then leads to the array too
    RETURNED = auto()
    REPOINTED = auto()  # the variable itself gets the value `holder`
    ENDED = auto()  # its storage is allocated, freed or resized


class ArrayUse(NamedTuple):
    """`top` is the outermost expression that still stands for the array, or for an element."""

    role: Role
    top: Node
    is_element: bool = False
    holder: Node | None = None


def use_at(file: SourceFile, node: Node, *, is_element: bool = False) -> ArrayUse:
    """`node` is the array's name, or a call that returns a pointer to it."""
    if node.type in MEMBER_NAMES and node.parent is not None and node.parent.type in _MEMBERS:
        node = node.parent
    if any(each.type == "sizeof_expression" for each in ancestors(node)):
        return ArrayUse(Role.NOTHING, node)
    return _in_fortran(node) if file.is_fortran else _in_c(file, node, is_element)


def is_cast(file: SourceFile, node: Node) -> bool:
    if node.type == "call_expression":
        return text_of(file, last_identifier(operands(node)[0])).endswith("_cast")
    return node.type == "cast_expression"


def without_casts(file: SourceFile, node: Node) -> Node:
    while is_cast(file, node) or node.type in ("parenthesized_expression", "argument_list"):
        if not operands(node):
            break
        node = operands(node)[-1]
    return node


def stored_in(target: Node) -> Node:
    """The name of the variable or member that an assignment's left side, or a declarator, sets."""
    node = declared_name(target)
    while node.type in ("subscript_expression", "call_expression", "pointer_expression") or (
        node.type in ("parenthesized_expression", "sized_allocation")
    ):
        node = operands(node)[0]
    return last_identifier(node)


def _in_c(file: SourceFile, node: Node, is_element: bool) -> ArrayUse:
    start = node
    while (parent := node.parent) is not None:
        is_first, sign = operands(parent)[0] == node, operator_of(file, parent)
        if parent.type == "field_expression" and _is_called(parent):
            method = text_of(file, last_identifier(parent))
            if method not in (*_GIVES_POINTER, *_GIVES_ELEMENT):
                is_resized = method in _RESIZES and not is_element
                role = Role.NOTHING if method in _ASKS_SIZE else Role.UPDATES
                return ArrayUse(Role.ENDED if is_resized else role, parent, is_element)
            parent, is_element = parent.parent or parent, method in _GIVES_ELEMENT
        elif parent.type in ("subscript_expression", "field_expression") and is_first:
            is_element = True
        elif parent.type == "pointer_expression":
            is_element = sign == "*"
        elif parent.type == "argument_list" and parent.parent and is_cast(file, parent.parent):
            parent = parent.parent
        elif not _passes_through(parent, sign, is_first=is_first, is_element=is_element):
            break
        node = parent
    return _consumed_in_c(file, node, is_element, is_itself=node == start)


def _is_called(node: Node) -> bool:
    return node.parent is not None and node.parent.child_by_field_name("function") == node


def _passes_through(parent: Node, sign: str, *, is_first: bool, is_element: bool) -> bool:
    if parent.type in ("parenthesized_expression", "cast_expression", "qualified_identifier"):
        return True
    if parent.type == "conditional_expression":
        return not is_first
    is_arithmetic = parent.type == "binary_expression" and sign in "+-"
    is_stepped = parent.type == "update_expression" and parent.parent is not None
    is_followed = (
        is_stepped and parent.parent is not None and parent.parent.type == "pointer_expression"
    )
    return not is_element and (is_arithmetic or is_followed or parent.type == "initializer_list")


def _consumed_in_c(file: SourceFile, node: Node, is_element: bool, *, is_itself: bool) -> ArrayUse:
    parent = node.parent
    assert parent is not None
    first, sign = operands(parent)[0], operator_of(file, parent)
    if parent.type in ("assignment_expression", "update_expression") and first == node:
        if is_element:
            return ArrayUse(Role.WRITES if sign == "=" else Role.UPDATES, node, True)
        return ArrayUse(Role.REPOINTED, node, False, operands(parent)[-1] if sign == "=" else None)
    if parent.type == "argument_list" and parent.parent is not None:
        if parent.parent.type == "field_initializer":
            return ArrayUse(Role.STORED, node, is_element, operands(parent.parent)[0])
        return ArrayUse(Role.ARGUMENT, node, is_element, parent.parent)
    if parent.type == "for_range_loop" and parent.child_by_field_name("right") == node:
        is_constant = any(each.type == "type_qualifier" for each in parent.children)
        is_copy = not any(each.type == "reference_declarator" for each in parent.children)
        return ArrayUse(Role.READS if is_constant or is_copy else Role.UPDATES, node)
    if parent.type in ("assignment_expression", "init_declarator") and first != node:
        return ArrayUse(Role.STORED, node, is_element, first)
    if parent.type == "return_statement":
        return ArrayUse(Role.RETURNED, node, is_element)
    if parent.type in ("delete_expression", "field_initializer") and not is_element:
        return ArrayUse(Role.ENDED, node)
    is_input = sign == ">>" and first != node and _is_whole_statement(parent)
    if is_input or (parent.type == "parameter_declaration" and node.type == "type_identifier"):
        return ArrayUse(Role.UPDATES, node, is_element)
    is_printed = sign == "<<" and first != node and is_itself
    return ArrayUse(Role.READS if is_element or is_printed else Role.NOTHING, node, is_element)


def _is_whole_statement(node: Node) -> bool:
    outer = next(each for each in ancestors(node) if each.type != "binary_expression")
    return outer.type in ("expression_statement", "condition_clause")


def _in_fortran(node: Node) -> ArrayUse:
    start = node
    while (parent := node.parent) and operands(parent)[0] == node:
        if parent.type not in (*_MEMBERS, "call_expression", "sized_allocation"):
            break
        node = parent
    assert parent is not None
    is_first, is_element = operands(parent)[0] == node, node != start
    if parent.type in ("allocate_statement", "deallocate_statement"):
        return ArrayUse(
            Role.ENDED if stored_in(node) == last_identifier(start) else Role.NOTHING, node
        )
    if "declara" in parent.type or (
        parent.type in ("parameters", "included_items", "association") and is_first
    ):
        return ArrayUse(Role.NOTHING, node)
    if parent.type in ("pointer_association_statement", "association"):
        if is_first:
            return ArrayUse(Role.REPOINTED, node, False, operands(parent)[-1])
        return ArrayUse(Role.STORED, node, False, operands(parent)[0])
    if (parent.type in ASSIGNMENTS and is_first) or parent.type == "input_item_list":
        return ArrayUse(Role.WRITES, node, is_element)
    arguments = parent.parent if parent.type == "keyword_argument" else parent
    if parent.type == "keyword_argument" and is_first:
        return ArrayUse(Role.NOTHING, node)
    if arguments is not None and arguments.type == "argument_list":
        return ArrayUse(Role.ARGUMENT, node, False, arguments.parent)
    is_input = any(each.type == "input_item_list" for each in ancestors(node))
    return ArrayUse(Role.UPDATES if is_input else Role.READS, node, is_element)
