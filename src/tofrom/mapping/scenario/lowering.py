"""Turning list items into a construct, as a compiler would."""

from collections.abc import Iterator
from typing import Final

from tofrom.mapping.items import (
    CLOSE,
    DELETE,
    HOLD,
    IMPLIED,
    AttachRequest,
    Construct,
    Directive,
    DirectiveKind,
    Item,
    Name,
)
from tofrom.mapping.scenario.clauses import ListItem
from tofrom.mapping.scenario.memory import DEVICE_START, NULL, Memory
from tofrom.mapping.scenario.values import DESCRIPTOR, WORD, AccessError
from tofrom.mapping.scenario.views import Place, View

ATTACH_FORMS: Final = ("attach", "pointer-and-object")


class Lowering:
    def __init__(self, memory: Memory, host: View, attach_form: str) -> None:
        self._memory = memory
        self._host = host
        self._older_form = attach_form == "pointer-and-object"

    def construct(self, directive: Directive, list_items: list[ListItem]) -> Construct:
        construct = Construct(directive)
        members: dict[int, list[Item]] = {}
        for list_item in list_items:
            place = self._storage_of(list_item.expression)
            for part, item in self._lower(place, list_item, construct):
                construct.add(item)
                if part.is_member and item.size:
                    members.setdefault(part.base, []).append(item)
        for group in members.values():
            if len(group) > 1 and directive.kind is not DirectiveKind.UPDATE:
                construct.add(_spanning(group))
        return construct

    def _storage_of(self, expression: str) -> Place:
        place = self._host.locate(expression)
        if place.layout == DESCRIPTOR:  # its name stands for the array
            if self._memory.words.get(place.address) == NULL:
                return Place(place.text, 0, DESCRIPTOR, 0, place)
            place = self._host.pointee(place)
        last = place.address + place.layout.size - WORD
        if place.address >= DEVICE_START:
            raise AccessError(f"the host reaches {place.text} through a device address")
        if place.layout.size and not self._memory.words.keys() >= {place.address, last}:
            raise AccessError(f"{place.text} lies outside its variable")
        return place

    def _lower(
        self, place: Place, list_item: ListItem, construct: Construct
    ) -> Iterator[tuple[Place, Item]]:
        size = place.layout.size if place.address else 0
        item = Item(place.base, place.address, size, list_item.flags, Name(place.text))
        yield place, item
        pointer = place.pointer
        if pointer is None or construct.directive.kind is DirectiveKind.UPDATE:
            return
        name = Name(pointer.text)
        if self._older_form or pointer.layout == DESCRIPTOR:
            flags = IMPLIED | item.flags & (CLOSE | DELETE | HOLD)
            yield pointer, Item(pointer.base, pointer.address, pointer.layout.size, flags, name)
        if list_item.attach != "never":
            request = AttachRequest(
                pointer.address, pointer.layout.size, place.base, place.address, name
            )
            request.forced = list_item.attach == "always"
            # Whatever the form, a descriptor of nothing must say so on the device.
            request.item = item if self._older_form or not place.address else None
            construct.attach_requests.append(request)


def _spanning(members: list[Item]) -> Item:
    """Members of one struct keep their distance on the device, so they need one entry."""
    first = min(members, key=lambda item: item.begin)
    last = max(members, key=lambda item: item.begin + item.size)
    flags = HOLD | IMPLIED
    for member in members:
        flags &= member.flags
    name = first.name if first is last else Name(f"{first.name.text} to {last.name.text}")
    return Item(first.base, first.begin, last.begin + last.size - first.begin, flags, name)
