"""One source file in the course of its lowering: its constructs, names and edits."""

import functools
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from tofrom.abi import openacc as abi
from tofrom.abi.openacc import Operand
from tofrom.source.directives import Clause, ListItem
from tofrom.source.openacc import MOVING, PRIVATE, argument_of
from tofrom.source.syntax import key_of
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.openacc import grammar
from tofrom.toolchain.openacc.calls import Argument, Calls, CCalls, FortranCalls, root_of
from tofrom.toolchain.openacc.constructs import Construct, constructs_of, procedure_of
from tofrom.toolchain.openacc.symbols import CSymbols, FortranSymbols, Symbol, Symbols, name_of_unit
from tofrom.toolchain.openacc.text import Text
from tofrom.toolchain.openacc.uses import VariableUse, declared_length, uses_in
from tofrom.toolchain.preprocessed import Edit

_DATA_CLAUSES = (*MOVING, "delete", "detach", "device", "device_resident", "use_device")
_LISTS = (*_DATA_CLAUSES, *PRIVATE, "reduction", "deviceptr")
_NEED_A_LENGTH = ("copy", "copyin", "copyout", "create", "device", "self")
_LIKE = {"device_resident": "create", "use_device": "present"}


def _lists_of(construct: Construct, clauses: tuple[str, ...]) -> tuple[str, ...]:
    """`self` lists data on `update`, and is a condition elsewhere."""
    return (*clauses, "self") if construct.name == "update" else clauses


class Unit:
    def __init__(self, front_end: FrontEnd, text: Text) -> None:
        self.text = text
        self.is_fortran = text.is_fortran
        self.is_cxx = "c++" in front_end.job.words[-2]
        self.constructs = constructs_of(text, grammar.directives_of(text))
        self.calls: Calls = (
            FortranCalls(text) if text.is_fortran else CCalls(text, is_cxx=self.is_cxx)
        )
        self.edits: list[Edit] = []
        self.uses_in = functools.cache(self._uses_in)
        self._front_end = front_end
        for construct in self.constructs if self.is_fortran else ():
            if procedure_of(construct.holder):
                self._spell_out_lists(construct)

    def _spell_out_lists(self, construct: Construct) -> None:
        clauses = []
        for clause in construct.directive.clauses:
            is_list = clause.name in _lists_of(construct, _LISTS)
            items = (each for item in clause.items for each in self._variables(item, construct))
            clauses.append(replace(clause, items=tuple(items)) if is_list else clause)
        construct.directive = replace(construct.directive, clauses=tuple(clauses))

    def _variables(self, item: ListItem, construct: Construct) -> list[ListItem]:
        """A common block stands for its members. An unused implicit variable is left out."""
        symbols, name, holder = self._symbols, self.key(item.text), construct.holder
        assert isinstance(symbols, FortranSymbols)
        if name.startswith("/"):
            if not (names := symbols.members_of(name, holder)):
                problem = f"`{item.text}` is not a common block here"
                raise self.text.mistake(construct.begin, problem)
            return [replace(item, text=each) for each in names]
        if not name.isidentifier() or self.symbol(name, construct):
            return [item]
        is_used = any(each.name == name for each in self.uses_in(procedure_of(holder)))
        return [item] if is_used or not symbols.has_implicit_types(holder) else []

    def _uses_in(self, procedure: Node | None) -> list[VariableUse]:
        return uses_in(self.text.code, procedure, is_cxx=self.is_cxx) if procedure else []

    def uses_inside(self, construct: Construct) -> list[VariableUse]:
        uses = self.uses_in(procedure_of(construct.holder))
        return [each for each in uses if construct.holds(each.reference.node.start_byte)]

    def key(self, text: str) -> str:
        return key_of(self.text.code, text)

    def roots(self, construct: Construct, *clauses: str) -> list[str]:
        return [self.key(root_of(item)) for item in construct.items(*clauses)]

    def global_declarations(self) -> Iterator[Construct]:
        declarations = (each for each in self.constructs if each.name == "declare")
        return (each for each in declarations if procedure_of(each.holder) is None)

    @functools.cached_property
    def _symbols(self) -> Symbols:
        if self.is_fortran:
            declared = {
                (name_of_unit(self.text, each.holder), self.key(root_of(item.text)))
                for each in self.global_declarations()
                for clause in each.directive.clauses
                for item in clause.items
            }
            return FortranSymbols(self._front_end, self.text, declared)
        wanted = []
        for each in self.constructs:
            names = set(self.roots(each, *_lists_of(each, _LISTS)))
            if each.kind not in ("data", "host_data", "atomic"):
                uses = self.uses_inside(each)
                names |= {use.name for use in uses if not use.is_declared_in(each.begin, each.end)}
            if procedure_of(each.holder) and names - {"this"}:
                wanted.append((each, names - {"this"}))
        return CSymbols(self._front_end, self.text, wanted)

    def symbol(self, name: str, construct: Construct) -> Symbol | None:
        """As the construct's directive sees it."""
        return self._symbols.find(name, construct.holder, construct.begin)

    def symbol_in(self, name: str, statement: Node) -> Symbol | None:
        """Only for Fortran."""
        return self._symbols.find(name, statement, statement.start_byte)

    def listed_symbol(self, item: str, construct: Construct) -> Symbol:
        root = self.key(root_of(item))
        symbol = Symbol() if root == "this" else self.symbol(root, construct)
        if symbol is None:
            raise self.text.mistake(construct.begin, f"`{root or item}` is not a variable here")
        return symbol

    def argument_of(self, clause: Clause) -> str:
        return argument_of(self.text.file, clause)

    def condition_of(self, construct: Construct) -> str:
        """Under which the device is used, or empty for always."""
        true, negation, both = (".true.", ".not.", ".and.") if self.is_fortran else ("1", "!", "&&")
        parts = [f"({self.argument_of(each)})" for each in construct.clauses("if")]
        for clause in construct.clauses("self") if construct.name != "update" else ():
            parts.append(f"{negation} ({self.argument_of(clause) or true})")
        return f" {both} ".join(parts)

    def data(self, clause: str, item: str, construct: Construct, form: str = "") -> list[Argument]:
        """A named constant has no storage that a kernel would use."""
        symbol = self.listed_symbol(item, construct)
        if symbol.is_constant and symbol.is_scalar:
            return []
        form += abi.IMPLICIT * symbol.is_constant
        has_length = symbol.is_pointer and clause in _NEED_A_LENGTH
        length = declared_length(self.text.code, item, construct.holder) if has_length else ""
        item += f"[0:{length}]" * bool(length)
        return [Argument(Operand(clause, abi.DATA + form, item), item, symbol)]

    def arguments_of(self, construct: Construct) -> list[Argument]:
        """The clauses that the runtime acts on."""
        found: list[Argument] = []
        for clause in construct.directive.clauses:
            name = clause.name or "wait"
            if name in _lists_of(construct, _DATA_CLAUSES):
                is_zeroed = any(each.text.lower() == "zero" for each in clause.modifiers)
                is_optional = name == "use_device" and construct.clauses("if_present")
                for item in () if is_optional else clause.items:
                    like = _LIKE.get(name, name)
                    found += self.data(like, item.text, construct, abi.ZEROED * is_zeroed)
            elif name == "wait":
                found += self._waits(clause)
            elif name in ("async", "device_num", "default_async", "finalize", "if_present"):
                found.append(_number(name, self.argument_of(clause)))
            elif name == "device_type":
                found += [Argument(Operand(name, "", each.text.lower())) for each in clause.items]
        return [*found, _number("wait", "")] if construct.name == "wait" else found

    def _waits(self, clause: Clause) -> list[Argument]:
        """The full form is `wait(devnum: d : queues: 1, 2)`."""
        queues, found = [each.text for each in clause.items], [_number("wait", "")]
        word = "".join(each.text for each in clause.modifiers).lower()
        if word == "devnum":
            device, _, first = queues[0].partition(":")
            label, _, rest = first.partition(":")
            queues[0] = rest if label.strip().lower() == "queues" else first
            found.append(_number("devnum", device))
        elif word not in ("", "queues"):
            queues = [self.argument_of(clause)]
        return found + [_number("wait", each) for each in queues if each.strip()]

    def replace(self, construct: Construct, *lines: str) -> None:
        """The directive itself."""
        self.edits.append(self.text.replaced(construct.begin, construct.directive.end, *lines))

    def close(self, construct: Construct, *lines: str) -> None:
        """Put lines at its end. Those of the constructs inside it must be there already."""
        closing = construct.closing
        if closing is None or construct.is_loop:
            self.edits += [self.text.after(construct.end, *lines)] * bool(lines)
            lines = ()
        if closing is not None:
            self.edits.append(self.text.replaced(closing.begin, closing.end, *lines))


def _number(clause: str, expression: str) -> Argument:
    return Argument(Operand(clause, abi.NUMBER * bool(expression), ""), expression)
