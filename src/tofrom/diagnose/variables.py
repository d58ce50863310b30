"""Calling mapped storage what the user calls it."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Sequence
from typing import Final

from tofrom.abi import descriptors
from tofrom.check.records import Record
from tofrom.debuginfo.expressions import Subscript, parse
from tofrom.debuginfo.layouts import Struct, element_of, is_pointer_at
from tofrom.debuginfo.symbols import readable
from tofrom.debuginfo.variables import Shape, find_shape, names_declared_at, parameter_names
from tofrom.diagnose.owners import Owner, Owners
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import sites_of_directive
from tofrom.diagnose.story import Story, count
from tofrom.diagnose.written import Written, written
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.items import IMPLICIT, IMPLIED, Directive, Item, Name
from tofrom.report.finding import Location
from tofrom.source.directives import Clause, ListItem, without_section
from tofrom.source.syntax import identifier_at, is_used_on

_LARGEST_DESCRIPTOR: Final = 512
_MANGLED: Final = ("_Q", "_Z")
_SUBSCRIPTS: Final = re.compile(r"(\[[^][]*(\[[^][]*\][^][]*)*\])+$")


class Variable:
    """One list item. Addresses are the host's.

    `name` is the compiler's name for the item. With `owners`, its bytes go by their owner's name.
    """

    def __init__(
        self,
        scene: Scene,
        item: Item,
        directive: Directive,
        bounds: Sequence[tuple[int, int]] = (),
        owners: Owners | None = None,
    ) -> None:
        self.item = item
        self.directive = directive
        self._scene = scene
        self._owners = owners
        self._bounds = bounds
        self._given = written_name(scene, item.name, directive)
        self._shape = _shape_of(scene, self._given, item, directive) if self._given else None
        self.name = self._shape.variable if self._shape else _SUBSCRIPTS.sub("", self._given)
        self.known = bool(self._given) and not self._given.startswith(_MANGLED)

    @functools.cached_property
    def owner(self) -> Owner | None:
        item = self.item
        return self._owners.owner_of(item.begin, item.begin, item.base) if self._owners else None

    def owner_at(self, address: int) -> Owner | None:
        """A common block or a pool is one item, but several variables."""
        item = self.item
        is_inside = item.begin < address < item.begin + item.size
        if self._owners is None or not is_inside:
            return self.owner
        return self._owners.owner_of(address, item.begin, item.base) or self.owner

    @property
    def source(self) -> Written | None:
        return written(self._scene, self.directive)

    @functools.cached_property
    def written(self) -> tuple[Written, Clause, ListItem] | None:
        """Where the source has it. Flang may give it another member's name, so the owner counts."""
        directive = self.source
        if directive is None or self.item.flags & IMPLICIT:
            return None
        owned = [self.owner.place.name] if self.owner else []
        is_doubtful = "%" in self._given and owned
        found = directive.find("" if is_doubtful else self._given, owned)
        found = found or (directive.find(self._given) if is_doubtful else None)
        return found and (directive, *found)

    @functools.cached_property
    def clause(self) -> str:
        """As the user wrote it, for prose. Only an edit knows where that text is valid."""
        if self.item.name.fortran and self.written:
            return self.written[2].text
        if self._is_misnamed or not self.known:
            return self.owner.place.name if self.owner else "..."
        return self._given

    @functools.cached_property
    def _is_misnamed(self) -> bool:
        """Flang gives a part of a derived type the name of the whole, or of another part."""
        if not self.item.name.fortran or self.owner is None:
            return False
        if self._shape is not None and self.item.base == self.owner.begin:
            ours, owners = element_of(self._shape.layout), element_of(self.owner.place.layout)
            if isinstance(ours, Struct) and not isinstance(owners, Struct):
                return True
        if "%" not in self._given:
            return False
        members = (
            without_section(each).rpartition("%") for each in (self._given, self.owner.place.name)
        )
        given, owned = members
        return bool(owned[1]) and given[2] != owned[2]

    def path(self, address: int | None = None) -> str:
        """The array or scalar that holds the byte, or the whole item, by its most lasting name."""
        if address is None:
            whole = self.owner and self.owner.section(
                self.item.begin, self.item.begin + self.item.size
            )
            if self.owner and whole:
                return self.owner.place.name if " " in whole else without_section(whole)
        elif owner := self.owner_at(address):
            return owner.name(address)
        return self.name if self.known else ""

    def spoken(self, address: int, place: Location) -> str:
        """The element, and what the line at that place calls it if that is different."""
        element, local = self.element(address), self.local_element(address)
        root = parse(self.name)
        is_other = (
            self.known and not self._is_misnamed and local not in element and " " not in local
        )
        if is_other and root and is_used_on(place.file, place.line, root.root):
            return f"{element} (here {local})"
        return element

    @property
    def declared_name(self) -> str:
        block = self.owner.common_block if self.owner else ""
        return f"/{block.rstrip('_')}/" if block else self.path() or "it"

    @property
    def is_strided(self) -> bool:
        path = parse(self.clause)
        steps = path.steps if path else ()
        return any(
            isinstance(step, Subscript) and step.text.count(":") == 2 and "," not in step.text
            for step in steps
        )

    @functools.cached_property
    def is_descriptor(self) -> bool:
        """A Fortran pointer's or allocatable's own storage has its array's name."""
        item, process = self.item, self._scene.process
        layout = self._shape.layout if self._shape else None
        if isinstance(layout, Struct) and layout.size == item.size:  # whose one member is such
            return False
        is_small = 0 < item.size < _LARGEST_DESCRIPTOR and process.try_read(item.begin, item.size)
        return bool(is_small) and descriptors.size_of(process, item.begin, item.size) == item.size

    def is_container_at(self, address: int) -> bool:
        """Is the byte inside an object of a library's class, such as a std::vector?"""
        return self._shape is not None and not self._shape.is_plain_at(address - self.item.base)

    def element(self, address: int) -> str:
        owner = None if self.is_descriptor else self.owner_at(address)
        if owner is None:
            return self.local_element(address)
        block = f" in /{owner.common_block.rstrip('_')}/" if owner.common_block else ""
        return owner.element(address) + block

    def local_element(self, address: int) -> str:
        """By the clause's name."""
        offset = address - self.item.base
        if self.is_descriptor and self.known:
            return self.name
        if self._shape and not self._is_misnamed:
            return self._shape.element(offset, self._bounds)
        if not self.known:
            return self._unnamed()
        return f"a part of {self.name}" if offset else self.name

    def section(self, begin: int | None = None, end: int | None = None) -> str:
        """With numbers in place of the clause's expressions."""
        begin = self.item.begin if begin is None else begin
        size = self.item.size if end is None else end - begin
        is_usable = self._shape is not None and not self._is_misnamed
        if self._shape and is_usable and size > 0:
            section = self._shape.section(begin - self.item.base, size, self._bounds)
            whole = (begin, size) == (self.item.begin, self.item.size)
            return self.clause if whole and section.startswith("the ") else section
        if not is_usable and size > 0 and self.owner and not self.owner.common_block:
            return self.owner.section(begin, begin + size)
        return self.clause if self.known else f"{count(size, 'byte')} of {self._unnamed()}"

    def _unnamed(self) -> str:
        block = self._owners and self._owners.block_at(self.item.begin)
        place = self._scene.place_of_frames(self._scene.remembered(block.stack)) if block else None
        if place and place.line:
            return f"the data allocated at {os.path.basename(place.file)}:{place.line}"
        return "unnamed data"

    def has_pointer_at(self, address: int) -> bool:
        if self.is_descriptor:
            return True
        if owner := self.owner_at(address):
            return owner.has_pointer_at(address)
        return self._shape is not None and is_pointer_at(
            self._shape.layout, address - self.item.base
        )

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


def variable_of(story: Story, item: Item, directive: Directive) -> Variable:
    return Variable(story.scene, item, directive, owners=story.owners)


def variable_in(
    story: Story, entry: Entry, address: int | None = None, record: Record | None = None
) -> Variable:
    """The item that created the entry; among several, the widest named one at the address."""
    scene = story.scene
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
    return Variable(scene, item, entry.directive, record.bounds if record else (), story.owners)


def subject_in(
    story: Story, entry: Entry, address: int | None = None, record: Record | None = None
) -> Variable:
    """The same, for the variable that the finding is about."""
    record = record or story.scene.record_of(entry)
    variable = variable_in(story, entry, address, record)
    story.is_about(variable.path(address), entry.begin)
    if entry.reason != DECLARED:
        addresses = story.scene.remembered(record.stack if record else 0)
        story.trace("mapping", sites_of_directive(story.scene, entry.directive, addresses))
    return variable


def subject_of(story: Story, item: Item, directive: Directive) -> Variable:
    variable = variable_of(story, item, directive)
    story.is_about(variable.path(), item.base)
    return variable
