"""Variables as the host or a kernel sees them: `view["s.p[2]"]` reads, and assignment writes."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from tofrom.mapping.scenario.memory import DEVICE_START, NULL, Address, Memory, Word
from tofrom.mapping.scenario.values import (
    DESCRIPTOR,
    NUMBER,
    POINTER,
    WORD,
    AccessError,
    Array,
    Descriptor,
    Layout,
    Leaf,
    Pointer,
    ProgramError,
    Struct,
    Value,
    layout_of,
    parts,
)
from tofrom.mapping.table import Table

_STEP = re.compile(r"(\.|%|->)(\w+)|\[(-?\d+)\]|\[(-?\d+)?:(\d+)?\]")


@dataclass(frozen=True)
class Place:
    """Where an expression leads.

    `base` is where the last pointer on the way led, or else the variable's address. A `looked_up`
    address is the host's, which a kernel reaches through the table.
    """

    text: str
    address: int
    layout: Layout
    base: int
    pointer: Place | None = None
    looked_up: bool = True
    is_member: bool = False


class View:
    """The host's view."""

    def __init__(self, memory: Memory, variables: dict[str, Place], host: View | None = None):
        self._memory = memory
        self._variables = variables
        self._host = host or self

    def __getitem__(self, expression: str) -> Any:
        return self._read(self.locate(expression))

    def __setitem__(self, expression: str, value: Value) -> None:
        # Every word is checked before any is written.
        self._memory.words.update(self._words_for(self.locate(expression), value))

    def locate(self, expression: str) -> Place:
        text = "".join(str(expression).split())
        name = re.split(r"\W", text, maxsplit=1)[0]
        if name not in self._variables:
            known = ", ".join(self._variables) or "nothing"
            raise ProgramError(f"{text!r} starts with no declared name; declared: {known}")
        place = self._variables[name]
        while len(place.text) < len(text):
            step = _STEP.match(text, len(place.text))
            if step is None:
                raise ProgramError(f"cannot read {text!r} after {place.text!r}")
            place = replace(self._step(place, step), text=text[: step.end()])
        return place

    def pointee(self, place: Place) -> Place:
        """What a pointer or descriptor leads to, as an array. A pointer's length is unknown: 0."""
        value, looked_up = self._follow(place)
        if not isinstance(value, Address) or value.element is None:
            raise AccessError(f"{place.text} is {'null' if value == NULL else 'undefined'}")
        extent = self._load(place, WORD) if place.layout == DESCRIPTOR else 0
        layout = Array(value.element, extent if isinstance(extent, int) else 0)
        return Place(place.text, value.number, layout, value.number, place, looked_up)

    def _step(self, place: Place, step: re.Match[str]) -> Place:
        operator, member, index, first, length = step.groups()
        if operator == "->" and place.layout != POINTER:
            raise ProgramError(f"{place.text} is not a pointer")
        if operator == "->":
            place = _element(self.pointee(place), 0)
        if operator:
            return _member(place, member)
        if place.layout in (POINTER, DESCRIPTOR):
            place = self.pointee(place)
        if index is not None:
            return _element(place, int(index))
        if step.end() < len(step.string):
            raise ProgramError(f"a section must come last in {step.string}")
        return _section(place, int(first or 0), None if length is None else int(length))

    def _follow(self, pointer: Place) -> tuple[Word, bool]:
        """A pointer's value, and whether it is yet to be looked up."""
        return self._load(pointer), False

    def _word_address(self, place: Place, offset: int) -> int:
        if place.address >= DEVICE_START:
            raise AccessError(f"the host reaches {place.text} through a device address")
        return place.address + offset

    def _checked_address(self, place: Place, offset: int = 0) -> int:
        address = self._word_address(place, offset)
        if address not in self._memory.words:
            what = "mapped storage" if address >= DEVICE_START else "its variable"
            raise AccessError(f"{place.text} lies outside {what}")
        return address

    def _load(self, place: Place, offset: int = 0) -> Word:
        return self._memory.words[self._checked_address(place, offset)]

    def _read(self, place: Place) -> Value:
        if isinstance(place.layout, Leaf):
            word = self._load(place)
            if not isinstance(word, Address):
                return word
            kind = Descriptor if place.layout == DESCRIPTOR else Pointer
            return kind(word.target, word.on_device)
        values = {key: self._read(part) for key, part in _parts(place)}
        if isinstance(place.layout, Array):
            return list(values.values())
        return {str(name): value for name, value in values.items()}

    def _words_for(self, place: Place, value: Any) -> dict[int, Word]:
        if layout_of(value) != place.layout:
            raise ProgramError(f"{value!r} does not have the shape of {place.text}")
        if place.layout == NUMBER:
            return {self._checked_address(place): value}
        if isinstance(value, Pointer):
            words = self._pointer_words(value)[: place.layout.size // WORD]
            return {self._checked_address(place, n * WORD): word for n, word in enumerate(words)}
        nested = (self._words_for(part, value[key]) for key, part in _parts(place))
        return {address: word for words in nested for address, word in words.items()}

    def _pointer_words(self, pointer: Pointer) -> list[Word]:
        """The address and the extent."""
        if pointer.target is None:
            return [NULL, 0]
        target = self._host.locate(pointer.target)
        layout = target.layout if isinstance(target.layout, Array) else Array(target.layout, 1)
        address = self._device_address(target) if pointer.on_device else target.address
        return [Address(address, layout.element, pointer.target), layout.length]

    def _device_address(self, target: Place) -> int:
        raise ProgramError(f"only a kernel can take the device address of {target.text}")


class DeviceView(View):
    """The view of a kernel that has no map clauses, not even implicit ones."""

    def __init__(self, memory: Memory, variables: dict[str, Place], host: View, table: Table):
        super().__init__(memory, variables, host)
        self._table = table

    def _follow(self, pointer: Place) -> tuple[Word, bool]:
        if pointer.text in self._variables and not self._table.entries.containing(pointer.address):
            # An unmapped pointer is firstprivate, and starts out matched to what is mapped.
            return self._host._load(pointer), True
        return self._load(pointer), False

    def _word_address(self, place: Place, offset: int) -> int:
        address = place.address + offset
        if address >= DEVICE_START:
            return address
        if place.looked_up and (entry := self._table.entries.containing(address)):
            return entry.translate(address)
        if self._table.unified:
            return address
        if place.looked_up or place.pointer is None:
            raise AccessError(f"{place.text} is not mapped")
        raise AccessError(f"{place.pointer.text} holds a host address on the device")

    def _load(self, place: Place, offset: int = 0) -> Word:
        address = self._checked_address(place, offset)
        for attachment in self._table.deferred_attachments():
            if attachment.begin == address:
                return self._memory.attached_value(attachment)
        return self._memory.words[address]

    def _device_address(self, target: Place) -> int:
        return self._checked_address(replace(target, looked_up=True))


def _parts(place: Place) -> list[tuple[int | str, Place]]:
    assert not isinstance(place.layout, Leaf)
    return [
        (key, replace(place, address=place.address + offset, layout=layout))
        for key, offset, layout in parts(place.layout)
    ]


def _member(place: Place, name: str) -> Place:
    members = dict(_parts(place)) if isinstance(place.layout, Struct) else {}
    if name not in members:
        raise ProgramError(f"{place.text} has no member {name}")
    return replace(members[name], is_member=True)


def _element(place: Place, index: int) -> Place:
    section = _section(place, index, 1)
    assert isinstance(section.layout, Array)
    return replace(section, layout=section.layout.element)


def _section(place: Place, first: int, length: int | None) -> Place:
    array = place.layout
    if not isinstance(array, Array):
        raise ProgramError(f"{place.text} is neither an array nor a pointer")
    if length is None and not array.length:
        raise ProgramError(f"a section of the pointer {place.text} needs a length")
    length = array.length - first if length is None else length
    if array.length and not 0 <= first <= first + length <= array.length:
        raise AccessError(f"{place.text} has only the elements 0 to {array.length - 1}")
    address = place.address + first * array.element.size
    return replace(place, address=address, layout=Array(array.element, length))
