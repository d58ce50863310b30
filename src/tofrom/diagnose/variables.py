"""Calling mapped storage what the user calls it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from tofrom.check.records import Record
from tofrom.debuginfo.symbols import readable
from tofrom.debuginfo.variables import Shape, find_shape, names_declared_at, parameter_names
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import count
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.items import IMPLIED, Directive, Item, Name
from tofrom.source.syntax import identifier_at

_SUBSCRIPTS: Final = re.compile(r"(\[[^][]*(\[[^][]*\][^][]*)*\])+$")


class Variable:
    """One list item. Addresses are the host's."""

    def __init__(
        self, scene: Scene, item: Item, directive: Directive, bounds: Sequence[tuple[int, int]] = ()
    ) -> None:
        self.item = item
        self.clause = written_name(scene, item.name, directive)
        self._bounds = bounds
        self._shape = _shape_of(scene, self.clause, item, directive) if self.clause else None
        self.name = self._shape.variable if self._shape else _SUBSCRIPTS.sub("", self.clause)
        self.known = bool(self.clause)
        if not self.known:
            self.clause = "..."

    def element(self, address: int) -> str:
        offset = address - self.item.base
        if self._shape:
            return self._shape.element(offset, self._bounds)
        if not self.known:
            return f"the data at {address:#x}"
        return f"byte {offset} of {self.name}" if offset else self.name

    def section(self, begin: int | None = None, end: int | None = None) -> str:
        """With numbers in place of the clause's expressions."""
        begin = self.item.begin if begin is None else begin
        size = self.item.size if end is None else end - begin
        if self._shape and size > 0:
            section = self._shape.section(begin - self.item.base, size, self._bounds)
            whole = (begin, size) == (self.item.begin, self.item.size)
            return self.clause if whole and section.startswith("the ") else section
        return self.clause if self.known else f"{count(size, 'byte')} at {begin:#x}"

    @property
    def element_size(self) -> int:
        return self._shape.element_size if self._shape else 0

    def amount(self, size: int) -> str:
        each = self.element_size
        if each and size % each == 0:
            return count(size // each, "element")
        return count(size, "byte")


def _shape_of(scene: Scene, expression: str, item: Item, directive: Directive) -> Shape | None:
    code = scene.code_at(directive.caller or item.begin)
    line = item.name.line if item.name.parameter < 0 else 0
    if code is None:
        return None
    return find_shape(code.path, code.address if directive.caller else 0, expression, line)


def written_name(scene: Scene, name: Name, directive: Directive) -> str:
    """Flang calls implicit maps `unknown`, but says where some of their variables are declared."""
    if name.text or not name.fortran:
        return name.text
    code = scene.code_at(directive.caller)
    if name.parameter >= 0:
        parameters = (parameter_names(*code, directive.kernel) if code else None) or ()
        return parameters[name.parameter] if name.parameter < len(parameters) else ""
    declared = names_declared_at(*code, name.line) if code else []
    if len(declared) == 1:
        return declared[0]
    found = identifier_at(name.file, name.line, name.column).lower()
    return found if found in declared else ""


def variable_in(
    scene: Scene, entry: Entry, address: int | None = None, record: Record | None = None
) -> Variable:
    """The item that created the entry; among several, the widest named one at the address."""
    record = record or scene.record_of(entry)
    whole = Item(entry.base, entry.begin, entry.end - entry.begin, entry.flags, entry.name)
    if entry.reason == DECLARED:
        symbol = scene.objects.global_at(entry.begin)
        whole.name = Name(symbol.name if symbol else readable(entry.name.text))

    def merit(item: Item) -> tuple[bool, bool, bool, int]:
        inside = address is None or item.begin <= address < item.begin + item.size
        return (
            inside,
            not item.flags & IMPLIED,
            bool(item.name.text) or item.name.parameter >= 0,
            item.size,
        )

    item = max(record.items, key=merit) if record and record.items else whole
    if not item.name.text and entry.name.text:
        item = Item(item.base, item.begin, item.size, item.flags, entry.name)
    unnamed = not item.name.text and item.name.parameter < 0
    if unnamed and (symbol := scene.global_at(item.begin)):
        item = Item(symbol.begin, item.begin, item.size, item.flags, Name(symbol.name))
    return Variable(scene, item, entry.directive, record.bounds if record else ())
