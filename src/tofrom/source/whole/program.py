"""A program's files, with the procedures that each call may lead to."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.files import SourceFile
from tofrom.source.macros import Macro, macros_in
from tofrom.source.references import CALLS
from tofrom.source.statements import PROCEDURES, declared_name
from tofrom.source.syntax import (
    ancestors,
    descendants,
    key_of,
    operands,
    text_of,
    tree_of,
)
from tofrom.source.whole.procedures import Name, Procedure, declaration_around, last_identifier
from tofrom.source.whole.uses import stored_in

_HEADERS: Final = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc")
_TYPE_BODIES: Final = ("field_declaration_list", "derived_type_definition")
_TAKES_CALLBACKS: Final = (
    *("argument_list", "pointer_expression", "initializer_list", "init_declarator"),
    *("assignment_expression", "pointer_association_statement"),
)
_DECLARATIONS: Final = ("declaration", "field_declaration", "variable_declaration")


class Call(NamedTuple):
    """`arguments` go by the callee's parameters. A procedure that is only named gets none."""

    caller: Procedure
    node: Node
    callee: Procedure
    arguments: dict[Name, Node]


class Declared(NamedTuple):
    """A global, a module's variable or a member, by the name in its declaration."""

    file: SourceFile
    node: Node
    is_member: bool


class Program:
    def __init__(self, files: Iterable[SourceFile]) -> None:
        self.files = list(files)
        self.procedures: list[Procedure] = []
        self.declared: dict[str, list[Declared]] = {}
        self.macros: dict[str, list[Macro]] = {}
        self._by_name: dict[str, list[Procedure]] = {}
        self._other_names: dict[str, set[str]] = {}  # of generic interfaces and bindings
        self.calls_in = functools.cache(self._calls_in)
        for file in self.files:
            self._index(file, tree_of(file), None)
            for macro in macros_in(file):
                self.macros.setdefault(macro.name, []).append(macro)

    def _index(self, file: SourceFile, node: Node, host: Procedure | None) -> None:
        for child in operands(node):
            if child.type in PROCEDURES and child.type != "lambda_expression":
                procedure = Procedure(file, child, host)
                self.procedures.append(procedure)
                self._by_name.setdefault(procedure.name, []).append(procedure)
                for inner in (each for each in child.children if each.type.startswith("internal")):
                    self._index(file, inner, procedure)
                for inner in (each for each in procedure.nodes() if each.type in _TYPE_BODIES):
                    self._index(file, inner, None)
            elif child.type in ("interface", "binding"):
                self._note_other_names(file, child)
            else:
                self._note_declared(file, child)
                self._index(file, child, host)

    def _note_declared(self, file: SourceFile, node: Node) -> None:
        for each in node.children_by_field_name("declarator") if node.type in _DECLARATIONS else ():
            name, kinds = declared_name(each), {outer.type for outer in ancestors(node)}
            is_member = bool(kinds.intersection(_TYPE_BODIES))
            key = key_of(file, text_of(file, name))
            self.declared.setdefault(key, []).append(Declared(file, name, is_member))

    def _note_other_names(self, file: SourceFile, node: Node) -> None:
        kinds = ("name", "binding_name", "method_name")
        names = [text_of(file, each).lower() for each in descendants(node) if each.type in kinds]
        if names:
            self._other_names.setdefault(names[0], set()).update(names[1:])

    @property
    def main(self) -> Procedure | None:
        found = [each for each in self.procedures if each.is_main]
        return found[0] if len(found) == 1 else None

    def procedure_at(self, file: SourceFile, offset: int) -> Procedure | None:
        return next((each for each in self.procedures if each.holds(file, offset)), None)

    def calls_of(self, callee: Procedure) -> list[Call]:
        word = callee.name.encode(errors="surrogateescape")
        callers = (e for e in self.procedures if e.file.is_fortran or word in e.file.content)
        return [call for each in callers for call in self.calls_in(each) if call.callee is callee]

    def reached_from(self, procedures: Iterable[Procedure]) -> set[Procedure]:
        """They themselves, and all that they may call."""
        found, waiting = set(), list(procedures)
        while waiting:
            if (each := waiting.pop()) not in found:
                found.add(each)
                waiting += (call.callee for call in self.calls_in(each))
        return found

    def _calls_in(self, caller: Procedure) -> list[Call]:
        calls = list(self._callbacks_in(caller))
        for node in caller.nodes():
            if invocation := invocation_at(node):
                calls += self._resolve(caller, node, *invocation)
        return sorted(calls, key=lambda each: each.node.start_byte)

    def _callbacks_in(self, caller: Procedure) -> Iterator[Call]:
        for key in caller.mentions.keys() & self._by_name.keys():
            for node in caller.mentions[key]:
                is_handed_on = node.parent is not None and node.parent.type in _TAKES_CALLBACKS
                if is_handed_on and node.type == "identifier" and not caller.name_at(node).owner:
                    yield from (_handed_on(caller, node, each) for each in self._by_name[key])

    @functools.cached_property
    def _callbacks(self) -> list[Procedure]:
        """What a call through a variable may lead to."""
        local = {call.callee for each in self.procedures for call in self._callbacks_in(each)}
        lasting = {
            key_of(each.file, text_of(each.file, node))
            for declared in self.declared.values()
            for each in declared
            for node in descendants(declaration_around(each.node))
            if node.type == "identifier" and node.parent and node.parent.type in _TAKES_CALLBACKS
        }
        return [each for each in self.procedures if each in local or each.name in lasting]

    def procedures_named(self, key: str) -> list[Procedure]:
        names = {key, *self._other_names.get(key, ())}
        return [each for name in sorted(names) for each in self._by_name.get(name, [])]

    def _resolve(
        self, caller: Procedure, node: Node, function: Node, arguments: list[Node]
    ) -> Iterator[Call]:
        file, name = caller.file, last_identifier(function)
        if text_of(file, function).startswith("std::"):
            return
        if function.type == "derived_type_member_expression":
            arguments = [operands(function)[0], *arguments]
        callees = self.procedures_named(key_of(file, text_of(file, name)))
        is_on_object = function.type == "field_expression"
        if not callees and node.type == (
            "subroutine_call" if file.is_fortran else "call_expression"
        ):
            variable = caller.name_at(stored_in(function))
            declared = self.declared.get(variable.key, [])
            if variable.owner or any(_is_variable(each.node) for each in declared):
                callees, is_on_object = self._callbacks, False
        for callee in callees:
            if len(arguments) <= len(callee.parameters) and (callee.is_method or not is_on_object):
                yield Call(caller, node, callee, _bound(file, callee, arguments))

    def is_visible(self, procedure: Procedure, name: Name, offset: int) -> bool:
        """Whether the name, written at the offset, would mean this variable."""
        if procedure.resolve(name.key, offset) != name:
            return False
        if name.owner or any(e.type == "identifier" for e in procedure.nodes_of(name)):
            return True
        declared = self.declared.get(name.key)
        return declared is None or any(_is_seen_from(procedure, each) for each in declared)


def with_includes(paths: Iterable[str], read: Callable[[str], SourceFile]) -> list[SourceFile]:
    """A header that has only macros leaves no trace in a binary, and may yet hide an access."""
    waiting = [each for each in paths if os.path.isfile(each)]
    folders = list(dict.fromkeys(map(os.path.dirname, waiting)))
    files: dict[str, SourceFile] = {}
    for path in waiting:
        if os.path.realpath(path) in files:
            continue
        file = files[os.path.realpath(path)] = read(path)
        for node in (each for each in descendants(tree_of(file)) if each.type == "preproc_include"):
            name = text_of(file, operands(node)[0]).strip('"<>')
            places = (os.path.join(each, name) for each in (os.path.dirname(path), *folders))
            waiting += map(os.path.normpath, itertools.islice(filter(os.path.isfile, places), 1))
    return list(files.values())


def invocation_at(node: Node) -> tuple[Node, list[Node]] | None:
    """What a call or a C++ construction names, and its arguments."""
    parts = operands(node) if node.type in (*CALLS, "new_expression", "init_declarator") else []
    arguments = operands(parts[-1]) if parts and parts[-1].type == "argument_list" else None
    if node.type in CALLS:
        return parts[0], arguments or []
    typed = node.parent if node.type == "init_declarator" else node
    kind = typed.child_by_field_name("type") if typed and arguments is not None else None
    return (kind, arguments or []) if kind else None


def _handed_on(caller: Procedure, name: Node, callee: Procedure) -> Call:
    """`timed(repeats, solve, a, n)` is taken to call `solve(a, n)`, if the count fits."""
    listed = name.parent
    following = operands(listed)[operands(listed).index(name) + 1 :] if listed else []
    is_forwarded = bool(following) and len(following) == len(callee.parameters)
    if (
        listed is None
        or listed.parent is None
        or listed.type != "argument_list"
        or not is_forwarded
    ):
        return Call(caller, name, callee, {})
    return Call(caller, listed.parent, callee, _bound(caller.file, callee, following))


def _is_variable(name: Node) -> bool:
    return name.parent is not None and name.parent.type != "function_declarator"


def _bound(file: SourceFile, callee: Procedure, arguments: list[Node]) -> dict[Name, Node]:
    bound = {}
    for parameter, argument in zip(callee.parameters, arguments, strict=False):
        if argument.type == "keyword_argument":
            keyword, value = operands(argument)[0], operands(argument)[-1]
            bound[callee.resolve(text_of(file, keyword), 0)] = value
        else:
            bound[parameter] = argument
    return bound


def _is_seen_from(procedure: Procedure, declared: Declared) -> bool:
    file = declared.file
    if not file.is_fortran:
        is_earlier = file is procedure.file and declared.node.start_byte < procedure.node.start_byte
        is_included = is_earlier or file.path.endswith(_HEADERS)
        return procedure.is_method if declared.is_member else is_included
    module = next((each for each in ancestors(declared.node) if each.type == "module"), None)
    if module is None or declared.is_member:
        return False
    scopes = [procedure.node, *ancestors(procedure.node)]
    if file is procedure.file and module in scopes:
        return True
    is_open = not any(each.type == "private_statement" for each in descendants(module))
    whole = f"use {text_of(file, operands(operands(module)[0])[0])}".lower()
    uses = (each for scope in scopes for each in scope.children if each.type == "use_statement")
    return is_open and any(text_of(procedure.file, each).lower() == whole for each in uses)
