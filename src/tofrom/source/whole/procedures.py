"""One procedure, with its variables and the places that name them."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from tree_sitter import Node

from tofrom.source.directives import without_section
from tofrom.source.files import SourceFile
from tofrom.source.statements import Region, declared_name, parameter_nodes, regions_in
from tofrom.source.syntax import ancestors, descendants, key_of, last_name, operands, text_of

MEMBER_NAMES: Final = ("field_identifier", "type_member")
CLASSES: Final = ("class_specifier", "struct_specifier")
_C_DECLARATIONS: Final = (
    "declaration",
    "parameter_declaration",
    "optional_parameter_declaration",
    "for_range_loop",
)


@dataclass(frozen=True)
class Name:
    """A variable. Globals and members have no `owner`, and are one if they are spelled alike."""

    key: str
    owner: Procedure | None = None
    declared: int = 0
    text: str = field(default="", compare=False)

    @property
    def is_wide(self) -> bool:
        """Whether other procedures see it without being handed it."""
        return self.owner is None or self.owner.has_internal_procedures


class Procedure:
    """`host` is the Fortran procedure that contains it."""

    def __init__(self, file: SourceFile, node: Node, host: Procedure | None) -> None:
        self.file = file
        self.node = node
        self.host = host
        self.name = _name_of(file, node)
        self.is_main = node.type == "program" or (self.name == "main" and not self.is_method)
        self.has_internal_procedures = any(e.type == "internal_procedures" for e in node.children)

    @property
    def is_method(self) -> bool:
        head = self.node.child_by_field_name("declarator")
        is_qualified = head is not None and declared_name(head).type == "qualified_identifier"
        return is_qualified or any(each.type in CLASSES for each in ancestors(self.node))

    @property
    def is_operator(self) -> bool:
        head = self.node.child_by_field_name("declarator")
        return head is not None and any(
            each.type.startswith("operator_") for each in descendants(head)
        )

    @property
    def body(self) -> Node:
        return self.node.child_by_field_name("body") or self.node

    def nodes(self) -> Iterator[Node]:
        for child in self.node.children:
            if child.type != "internal_procedures":
                yield from descendants(child)

    @functools.cached_property
    def end(self) -> int:
        """Before the procedures that it contains."""
        inner = [each for each in self.node.children if each.type == "internal_procedures"]
        return inner[0].start_byte if inner else self.node.end_byte

    @functools.cached_property
    def regions(self) -> list[Region]:
        return list(regions_in(self.file, self.node.start_byte, self.end))

    def kernel_at(self, offset: int) -> Region | None:
        return next((each for each in self.regions if each.is_kernel and each.holds(offset)), None)

    @functools.cached_property
    def parameters(self) -> list[Name]:
        return [self.name_at(declared_name(each)) for each in parameter_nodes(self.node)]

    @functools.cached_property
    def mentions(self) -> dict[str, list[Node]]:
        """The grammar takes the arguments in `Grid g(cells, n);` for types, so those count too."""
        found: dict[str, list[Node]] = {}
        for node in self.nodes():
            is_argument = node.type == "type_identifier" and _is_lone_parameter(node)
            if node.type in ("identifier", *MEMBER_NAMES) or is_argument:
                found.setdefault(key_of(self.file, text_of(self.file, node)), []).append(node)
        return found

    def nodes_of(self, name: Name) -> list[Node]:
        return [each for each in self.mentions.get(name.key, []) if self.name_at(each) == name]

    def name_at(self, node: Node) -> Name:
        text = text_of(self.file, node)
        if node.type in MEMBER_NAMES:
            return Name(key_of(self.file, text), text=text)
        return self.resolve(text, node.start_byte)

    def holds(self, file: SourceFile, offset: int) -> bool:
        return file.path == self.file.path and self.node.start_byte <= offset < self.end

    def name_in(self, item: str, offset: int) -> Name:
        """The variable or member that a list item ends in."""
        text = without_section(item).removesuffix(".data")
        last = last_name(self.file, text)
        return self.resolve(last, offset) if key_of(self.file, text) == last else Name(last)

    def resolve(self, text: str, offset: int) -> Name:
        key = key_of(self.file, text)
        for node, scope in reversed(self.locals.get(key, [])):
            if self.file.is_fortran or node.start_byte <= offset < scope.end_byte:
                return Name(key, self, node.start_byte, text)
        return self.host.resolve(text, offset) if self.host else Name(key, text=text)

    @functools.cached_property
    def locals(self) -> dict[str, list[tuple[Node, Node]]]:
        """The name in each declaration, with the node that it is in scope in."""
        found: dict[str, list[tuple[Node, Node]]] = {}
        declared = parameter_nodes(self.node) if self.file.is_fortran else []
        for node, scope in [*((each, self.node) for each in declared), *self._declarations()]:
            found.setdefault(key_of(self.file, text_of(self.file, node)), []).append((node, scope))
        return found

    def _declarations(self) -> Iterator[tuple[Node, Node]]:
        for node in self.nodes():
            if node.type == "association":
                yield operands(node)[0], self.node
            if node.type not in (*_C_DECLARATIONS, "variable_declaration"):
                continue
            if "extern" not in specifiers_of(self.file, node):
                scope = node if node.type == "for_range_loop" else _scope_of(node)
                for each in node.children_by_field_name("declarator"):
                    yield declared_name(each), scope


def declaration_around(name: Node) -> Node:
    return next((e for e in ancestors(name) if not e.type.endswith("declarator")), name)


def specifiers_of(file: SourceFile, declaration: Node) -> set[str]:
    """Such as `static`, `save` and `dimension`."""
    kinds = ("storage_class_specifier", "type_qualifier")
    found = (each.children[0] for each in declaration.children if each.type in kinds)
    return {text_of(file, each).lower() for each in found}


def last_identifier(node: Node) -> Node:
    """`step` in `solver.step`, `Solver::step` and `step<float>`."""
    while inner := node.child_by_field_name("name") or node.child_by_field_name("field"):
        node = inner
    return operands(node)[-1] if node.type == "derived_type_member_expression" else node


def _scope_of(declaration: Node) -> Node:
    skipped = ("parameter_list", "preproc_", "labeled", "condition_clause", "case_statement")
    around = (each for each in ancestors(declaration) if not each.type.startswith(skipped))
    return next(each for each in around if not each.type.endswith("declarator"))


def _is_lone_parameter(node: Node) -> bool:
    parent = node.parent
    return parent is not None and parent.type == "parameter_declaration" and parent.child_count == 1


def _name_of(file: SourceFile, node: Node) -> str:
    if file.is_fortran:
        names = [each for each in operands(node)[0].children if each.type == "name"]
        return text_of(file, names[0]).lower() if names else ""
    return text_of(file, last_identifier(declared_name(node)))
