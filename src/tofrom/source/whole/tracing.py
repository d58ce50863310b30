"""All that may touch one array, on any input: through its aliases, and through calls."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Flag, auto
from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.directives import (
    Clause,
    ListItem,
    WrittenDirective,
    directives_in,
)
from tofrom.source.edits import map_type_of
from tofrom.source.files import SourceFile
from tofrom.source.loops import is_concurrent
from tofrom.source.macros import Macro
from tofrom.source.statements import Region, declared_name, parameter_nodes
from tofrom.source.syntax import ancestors, descendants, holds, operands, text_of
from tofrom.source.whole.hidden import macros_naming, uses_in_macro, uses_of_holders
from tofrom.source.whole.libraries import role_in
from tofrom.source.whole.procedures import Name, Procedure, last_identifier
from tofrom.source.whole.program import Call, Program, invocation_at
from tofrom.source.whole.uses import ArrayUse, Role, stored_in, use_at, without_casts


class Effect(Flag):
    NONE = 0
    NAMES = auto()  # any mention at all
    HOST_READS = auto()
    HOST_WRITES = auto()
    KERNEL_READS = auto()
    KERNEL_WRITES = auto()
    SWAPS = auto()  # its own pointer trades places with another
    MOVES = auto()  # its own pointer or storage changes in any other way
    HOST = HOST_READS | HOST_WRITES
    KERNEL = KERNEL_READS | KERNEL_WRITES


_EFFECTS: Final = {
    Role.READS: Effect.HOST_READS,
    Role.WRITES: Effect.HOST_WRITES,
    Role.UPDATES: Effect.HOST,
}
_POINTING: Final = ("pointer_declarator", "array_declarator", "reference_declarator")
_MANAGING: Final = ("use_device_ptr", "use_device_addr", "is_device_ptr", "has_device_addr")


class Touch(NamedTuple):
    """`inner` is how the callee of `call` sees the array."""

    node: Node
    effect: Effect
    use: ArrayUse | None = None
    call: Call | None = None
    inner: Scope | None = None


class Listing(NamedTuple):
    """An item of a map clause that names the array."""

    directive: WrittenDirective
    clause: Clause
    item: ListItem


class Shape(NamedTuple):
    """`is_value` says that its name stands for its elements, and `is_table` that it has rows."""

    name: Name
    is_value: bool
    is_table: bool


class Trace:
    """`obstacle` says why the source cannot show all that happens to the array, if it cannot."""

    def __init__(self, program: Program, shape: Shape, home: Procedure) -> None:
        self.program = program
        self.shape = shape
        self.wide: set[Name] = {shape.name} if shape.name.is_wide else set()
        self.obstacle = ""
        self.scopes: dict[tuple[Procedure, frozenset[Name]], Scope] = {}
        while True:
            known, self.obstacle = len(self.wide), ""
            self.scopes.clear()
            self.root = self.scope(home, frozenset([shape.name]))
            if shape.name.owner is None and program.main is not None:
                self.scope(program.main, frozenset())
            if len(self.wide) == known:
                break
        for operator in (each for each in program.procedures if each.is_operator):
            for node in (each for name in self.wide for each in operator.nodes_of(name)):
                self.refuse(
                    operator, node.start_byte, "an operator, whose calls do not show, uses it"
                )

    def scope(self, procedure: Procedure, bound: frozenset[Name]) -> Scope:
        key = (procedure, frozenset(each for each in bound if not each.is_wide))
        self.wide |= bound - key[1]
        if key not in self.scopes:
            self.scopes[key] = scope = Scope(self, procedure, set(key[1]))
            scope.examine()
        elif not self.scopes[key].is_examined:
            self.scopes[key].is_recursive = True
        return self.scopes[key]

    def scopes_knowing(self, file: SourceFile, offset: int, text: str) -> list[Scope]:
        """Those in which a variable or a member, written at that place, may lead to the array."""
        return [
            scope
            for scope in self.scopes.values()
            if scope.procedure.holds(file, offset)
            if scope.procedure.name_in(text, offset) in scope.names | self.wide
        ]

    def refuse(self, procedure: Procedure, offset: int, reason: str) -> None:
        self.obstacle = self.obstacle or f"{reason} at {procedure.file.place_at(offset)}"


class Scope:
    """One procedure, when these of its own variables may lead to the array."""

    def __init__(self, trace: Trace, procedure: Procedure, names: set[Name]) -> None:
        self.trace = trace
        self.procedure = procedure
        self.names = names
        self.touches: list[Touch] = []
        self.listings: list[Listing] = []
        self.is_returned = False
        self._elements: set[Name] = set()  # C++ references to one element
        self.is_examined = False
        self.is_recursive = False

    def effect_in(self, begin: int, end: int) -> Effect:
        total = Effect.NONE
        for touch in self.touches_in(begin, end):
            total |= touch.effect
        return total

    def touches_in(self, begin: int, end: int) -> list[Touch]:
        return [each for each in self.touches if begin <= each.node.start_byte < end]

    @property
    def effect(self) -> Effect:
        return self.effect_in(*self.procedure.node.byte_range)

    def examine(self) -> None:
        procedure, known = self.procedure, -1
        while known != len(self.names):
            known, self.touches = len(self.names), []
            bound: dict[Node, set[Name]] = {}
            for use in list(self._uses()):
                self._note(use, bound)
            # An inner call's result may be an outer call's argument.
            for call in reversed(self.trace.program.calls_in(procedure)):
                self._follow(call, bound)
        self.touches.sort(key=lambda each: each.node.end_byte)
        self._read_clauses()
        self.is_examined = True
        if self.is_recursive and self.effect & Effect.KERNEL:
            self.trace.refuse(procedure, procedure.node.start_byte, "a recursive procedure uses it")

    def _uses(self) -> Iterator[ArrayUse]:
        procedure, program = self.procedure, self.trace.program
        for name in self.names | self.trace.wide:
            for node in procedure.nodes_of(name):
                is_element = name in self._elements and node.start_byte != name.declared
                yield use_at(procedure.file, node, is_element=is_element)
            for word in macros_naming(program, name.key):
                for node in procedure.mentions.get(word, []):
                    is_called = node.parent is not None and node.parent.type == "call_expression"
                    top = node.parent if node.parent and is_called else node
                    is_same = procedure.resolve(name.key, node.start_byte) == name
                    for macro in program.macros[word] if is_same else ():
                        yield from self._through(macro, name.key, top, is_element=False)

        yield from uses_of_holders(program, procedure, self.trace.shape.name)

    def _through(
        self, macro: Macro, word: str, node: Node, *, is_element: bool
    ) -> Iterator[ArrayUse]:
        """`node` is where the macro is used."""
        for hidden in uses_in_macro(self.trace.program, macro, word, is_element=is_element):
            if hidden.parameter and (callee := hidden.parameter.owner):
                inner = self.trace.scope(callee, frozenset([hidden.parameter]))
                self._add(
                    Touch(node, inner.effect, None, Call(self.procedure, node, callee, {}), inner)
                )
            elif hidden.is_result:
                yield use_at(self.procedure.file, node, is_element=True)
            else:
                yield ArrayUse(hidden.role, node, True)

    def _follow(self, call: Call, bound: dict[Node, set[Name]]) -> None:
        names = {each for each in bound.get(call.node, ()) if each.owner is call.callee}
        if not names and not self.trace.wide:
            return
        inner = self.trace.scope(call.callee, frozenset(names))
        if inner.effect:
            self._add(Touch(call.node, inner.effect, None, call, inner))
        if inner.is_returned:
            self._note(use_at(self.procedure.file, call.node), bound)

    def _note(self, use: ArrayUse, bound: dict[Node, set[Name]]) -> None:
        shape, role, effect = self.trace.shape, use.role, Effect.NAMES
        leads_there = not use.is_element or shape.is_table
        if role is Role.ARGUMENT:
            role = self._pass(use, bound)
        if role is Role.STORED and use.holder is not None:
            is_reference = any(
                each.type == "reference_declarator" for each in descendants(use.holder)
            )
            if leads_there or is_reference:
                name = self.procedure.name_at(stored_in(use.holder))
                (self.trace.wide if name.is_wide else self.names).add(name)
                self._elements |= set() if leads_there else {name}
            is_copy = use.is_element or (shape.is_value and self._is_own(use.top))
            is_read = is_copy and not self.procedure.file.is_fortran
            role = (
                Role.UPDATES if is_reference and use.is_element else Role.READS if is_read else role
            )
        elif role is Role.RETURNED:
            self.is_returned |= leads_there
            head = self.procedure.node.child_by_field_name("declarator")
            if head is not None and head.type == "reference_declarator":
                self.trace.refuse(
                    self.procedure, use.top.start_byte, "a reference to it is returned"
                )
            role = Role.READS if use.is_element else role
        elif role is Role.ENDED:
            effect |= Effect.MOVES
        elif role is Role.REPOINTED and self._is_own(use.top):
            source = use.holder and without_casts(self.procedure.file, use.holder)
            is_swap = source is not None and source.type.endswith(
                ("identifier", "field_expression")
            )
            effect |= Effect.SWAPS if is_swap and not shape.is_value else Effect.MOVES
        self._add(Touch(use.top, effect | _EFFECTS.get(role, Effect.NONE), use))

    def _is_own(self, node: Node) -> bool:
        return self.procedure.name_at(last_identifier(node)) == self.trace.shape.name

    def _pass(self, use: ArrayUse, bound: dict[Node, set[Name]]) -> Role:
        """Bind the parameters of the procedures that get it, or ask what a library does."""
        file, shape, node = self.procedure.file, self.trace.shape, use.holder
        invocation = node and invocation_at(node)
        if node is None or invocation is None:
            return Role.READS
        calls = [each for each in self.trace.program.calls_in(self.procedure) if each.node == node]
        for call in calls:
            for parameter in (each for each, given in call.arguments.items() if given == use.top):
                kinds = _declarators_of(call.callee, parameter)
                if use.is_element and "reference_declarator" in kinds and "const" not in kinds:
                    return Role.UPDATES
                if not use.is_element or (shape.is_table and kinds.intersection(_POINTING)):
                    bound.setdefault(node, set()).add(parameter)
        if calls:
            return Role.READS if use.is_element else Role.NOTHING
        function = text_of(file, last_identifier(invocation[0]))
        if function == "swap" and not use.is_element:
            return self._swap(use, invocation[1])
        position = next(at for at, each in enumerate(invocation[1]) if holds(each, use.top))
        is_value = node.type == "call_expression" if file.is_fortran else use.is_element
        is_value &= not (shape.is_table and use.top.parent and _is_row(use.top))
        macros = [] if file.is_fortran else self.trace.program.macros.get(function, [])
        for macro in (each for each in macros if position < len(each.parameters)):
            word = macro.parameters[position]
            for inner in self._through(macro, word, node, is_element=use.is_element):
                self._note(inner, bound)
        is_seen = any(position < len(each.parameters) for each in macros)
        return Role.NOTHING if is_seen else role_in(function, position, is_value=is_value)

    def _swap(self, use: ArrayUse, arguments: list[Node]) -> Role:
        for name in (self.procedure.name_at(stored_in(each)) for each in arguments):
            (self.trace.wide if name.is_wide else self.names).add(name)
        if self._is_own(use.top):
            self._add(Touch(use.top, Effect.SWAPS))
        return Role.NOTHING

    def _add(self, touch: Touch) -> None:
        procedure, offset, effect = self.procedure, touch.node.start_byte, touch.effect
        around = list(ancestors(touch.node))
        is_touched = effect & (Effect.HOST | Effect.KERNEL)
        kernel = procedure.kernel_at(offset)
        if is_touched and any(map(is_concurrent, around)):
            self.trace.refuse(
                procedure, offset, "a `do concurrent`, which may be a kernel, uses it"
            )
        if is_touched and kernel is None and any(map(_is_stored_lambda, around)):
            self.trace.refuse(procedure, offset, "a lambda, which may run anywhere, uses it")
        if any(each.is_error for each in around):
            self.trace.refuse(procedure, offset, "a statement that tofrom cannot parse uses it")
        if kernel is not None:
            if kernel.directive.clauses_named("if", "device") and is_touched:
                self.trace.refuse(procedure, offset, "a kernel that may run elsewhere uses it")
            effect = self._in_kernel(effect, offset)
        self.touches.append(touch._replace(effect=effect))

    def _in_kernel(self, effect: Effect, offset: int) -> Effect:
        for region in (each for each in self.procedure.regions if each.holds(offset)):
            for listing in self._listed(region.directive, "private", "firstprivate"):
                if listing.clause.name == "private" and self.trace.shape.is_value:
                    return Effect.NAMES
                if self.trace.shape.is_value and self._name_of(listing) == self.trace.shape.name:
                    return Effect.NAMES | (
                        Effect.HOST_READS if region.is_kernel else Effect.KERNEL_READS
                    )
        reads, writes = effect & Effect.HOST_READS, effect & Effect.HOST_WRITES
        result = (effect & Effect.KERNEL) | Effect.NAMES
        return (
            result
            | (Effect.KERNEL_READS if reads else result)
            | (Effect.KERNEL_WRITES if writes else result)
        )

    def _name_of(self, listing: Listing) -> Name:
        return self.procedure.name_in(listing.item.text, listing.item.begin)

    def _listed(self, directive: WrittenDirective, *clauses: str) -> list[Listing]:
        found = (
            Listing(directive, clause, item)
            for clause in directive.clauses_named(*clauses)
            for item in clause.items
        )
        names = self.names | self.trace.wide
        return [each for each in found if self._name_of(each) in names]

    def _is_written_in(self, region: Region, listing: Listing) -> bool:
        """Under the item's own name. Pointers that are swapped may each lead to the array."""
        name, touches = self._name_of(listing), self.touches_in(region.directive.end, region.end)
        writes = [each for each in touches if each.effect & Effect.KERNEL_WRITES]
        if not self.effect & Effect.SWAPS:
            return bool(writes)
        nodes = self.procedure.nodes_of(name)
        return any(each.call or any(holds(each.node, node) for node in nodes) for each in writes)

    def _read_clauses(self) -> None:
        procedure = self.procedure
        regions = {each.directive: each for each in procedure.regions}
        for directive in directives_in(procedure.file):
            is_own = procedure.node.start_byte <= directive.begin < procedure.end
            for listing in (
                self._listed(directive, "map", "to", "from", *_MANAGING) if is_own else ()
            ):
                region, clause = regions.get(directive), listing.clause
                is_forced = any("always" in each.text.lower() for each in clause.modifiers)
                self.listings.append(listing)
                if region is None or clause.name != "map" or is_forced:
                    self.trace.refuse(
                        procedure, directive.begin, "it has a data directive of its own"
                    )
                elif map_type_of(clause) == "to" and self._is_written_in(region, listing):
                    self.trace.refuse(procedure, directive.begin, "its new values are dropped")


def _declarators_of(procedure: Procedure, parameter: Name) -> set[str]:
    for node in parameter_nodes(procedure.node):
        if declared_name(node).start_byte == parameter.declared:
            return {each.type for each in descendants(node)}
    return set()


def _is_row(node: Node) -> bool:
    return node.type == "subscript_expression" and operands(node)[0].type != node.type


def _is_stored_lambda(node: Node) -> bool:
    return node.type == "lambda_expression" and bool(
        node.parent and node.parent.type != "argument_list"
    )
