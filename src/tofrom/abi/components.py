"""Adding to a construct the components of the whole objects that it maps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from tofrom.abi import derived_types, descriptors
from tofrom.abi.arguments import Arguments
from tofrom.abi.derived_types import INLINE, POINTER, DerivedTypes, Part, TypedName, Whole
from tofrom.abi.marks import FOLLOWS_POINTERS, MAPPERS_OWN, OF_BASE, REPLACES_MAPPER
from tofrom.mapping.items import (
    FROM,
    IMPLICIT,
    IMPLIED,
    POINTER_SIZE,
    PRESENT,
    TO,
    AttachRequest,
    Item,
)
from tofrom.native.access import Process

_COPIES: Final = TO | FROM
_INHERITED: Final = FOLLOWS_POINTERS | REPLACES_MAPPER


def note_whole(
    process: Process, arguments: Arguments, item: Item, name: TypedName, descriptor: int
) -> None:
    """`name` is the one that the item's row had. A descriptor knows the dynamic type."""
    wholes = arguments.wholes
    if descriptor:
        if type_ := derived_types.type_in(process, descriptor) or name.type:
            wholes.append(Whole(item, type_, item.begin, name.manner))
    elif wholes and _is_stretch_of(item, wholes[-1].item):
        if item.position == wholes[-1].item.position + 1:
            wholes[-1].flags |= item.flags
    elif name.type:
        origin = item.base if name.manner & OF_BASE else item.begin
        wholes.append(Whole(item, name.type, origin, name.manner))


def _is_stretch_of(item: Item, outer: Item) -> bool:
    """For map(to: a, a%x), Flang sends `a` with no map type, and then its bytes around a%x."""
    return item.name.text == outer.name.text and 0 <= item.begin - outer.begin < outer.size


class Expansion:
    """`run_mapper` adds what a mapper of the user's makes of an item, which may be more wholes."""

    def __init__(
        self,
        process: Process,
        types: DerivedTypes,
        arguments: Arguments,
        run_mapper: Callable[[Item, int], None],
    ) -> None:
        self._process = process
        self._types = types
        self._arguments = arguments
        self._run_mapper = run_mapper
        self._requests = {request.pointer: request for request in arguments.attach_requests}

    def run(self) -> None:
        for whole in self._arguments.wholes:  # which grows as we go
            if whole.item.size > 0 and not whole.item.flags & IMPLIED:
                self._expand(whole)

    def _expand(self, whole: Whole) -> None:
        item = whole.item
        layout = self._types.layout(whole.type)
        if layout.size == 0:
            return
        end = item.begin + item.size
        first = item.begin - (item.begin - whole.origin) % layout.size
        if self._is_for_users_mapper(whole, first, layout.size):
            self._map_as_user_says(whole, Part(INLINE, 0, "", whole.type, item.size), item.begin)
            item.flags &= ~_COPIES
            return
        has_pointers = len(layout.allocated) < len(layout.parts)
        if whole.manner & REPLACES_MAPPER and has_pointers and first == item.begin:
            # A finding about a pointer's target then knows what Flang would have done.
            item.name = self._types.name_of(item.name, "", whole.type, whole.manner)
            pointers = (first + part.offset for part in layout.parts if part.kind == POINTER)
            if not whole.manner & FOLLOWS_POINTERS and any(map(self._is_left_alone, pointers)):
                self._arguments.note_repair("followed-pointers", item)
        parts = layout.parts if whole.manner & FOLLOWS_POINTERS else layout.allocated
        if not parts:
            return
        copied_to = item.begin
        for element in range(first, end, layout.size):
            for part in parts:
                at = element + part.offset
                if at < item.begin or at + part.size > end:
                    continue
                if part.kind != INLINE:
                    self._map_target(whole, part, at)
                else:  # which of the member's bytes are copied is for its own mapper to say
                    self._map_as_user_says(whole, part, at)
                    self._add_stretch(item, copied_to, at)
                    copied_to = at + part.size
        if copied_to != item.begin:
            self._add_stretch(item, copied_to, end)
            item.flags &= ~_COPIES

    def _is_left_alone(self, pointer: int) -> bool:
        """Whether it has a target, which no clause names."""
        is_readable = self._process.try_read(pointer, POINTER_SIZE) is not None
        return (
            is_readable and pointer not in self._requests and self._process.read_word(pointer) != 0
        )

    def _is_for_users_mapper(self, whole: Whole, first: int, element_size: int) -> bool:
        if whole.type not in self._types.mappers or whole.manner & MAPPERS_OWN:
            return False
        return first == whole.item.begin and whole.item.size % element_size == 0

    def _map_as_user_says(self, whole: Whole, part: Part, begin: int) -> None:
        self._arguments.note_repair("missing-mapper", whole.item)
        mapper = self._types.mappers[part.type]
        name = self._types.name_of(whole.item.name, part.path, 0, 0)
        self._run_mapper(Item(whole.item.base, begin, part.size, whole.flags, name), mapper)

    def _add_stretch(self, item: Item, begin: int, end: int) -> None:
        if begin < end:
            self._arguments.add(Item(item.base, begin, end - begin, item.flags, item.name))

    def _map_target(self, whole: Whole, part: Part, descriptor: int) -> None:
        process = self._process
        if part.kind == POINTER and (part.type == whole.type or part.type in whole.outer_types):
            return  # a list or a link to the parent would never end
        size = descriptors.size_of(process, descriptor, derived_types.LARGEST_DESCRIPTOR)
        if size == 0:  # a pointer that was never given a status
            return
        address = process.read_word(descriptor)
        type_ = derived_types.type_in(process, descriptor) or part.type if address else 0
        manner = whole.manner & _INHERITED
        name = self._types.name_of(whole.item.name, part.path, 0, 0)
        if listed := self._requests.get(descriptor):
            if "%" in listed.name.text and listed.name.text != whole.item.name.text:
                return  # it is mapped as its own clause says
            if listed.item is not None:  # Flang added it, under its object's name
                listed.name = listed.item.name = name
        # Flang's own mapper is right for an allocatable that lies directly in the listed object.
        is_direct = whole.manner & MAPPERS_OWN and part.path.count("%") == 1
        if address and not (is_direct if whole.manner & REPLACES_MAPPER else listed):
            self._arguments.note_repair("nested-allocatables", whole.item)
        # As for any implicit map, a section that is already present will do.
        flags = whole.flags & ~PRESENT | IMPLICIT
        data = Item(address, address, derived_types.bytes_in(process, descriptor), flags, name)
        request = AttachRequest(descriptor, size, address, address, name)
        request.item = data
        self._arguments.add(data)
        self._arguments.attach_requests.append(request)
        if type_:
            inner = Whole(data, type_, address, manner)
            if manner & FOLLOWS_POINTERS:
                inner.outer_types = (*whole.outer_types, whole.type)
            self._arguments.wholes.append(inner)
