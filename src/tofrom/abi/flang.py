"""Making sense of how Flang passes descriptors. Clang's programs need none of this."""

from __future__ import annotations

from typing import Final

from tofrom.abi import descriptors, strides
from tofrom.abi.arguments import LITERAL, Arguments
from tofrom.mapping.items import (
    DELETE,
    FROM,
    IMPLIED,
    LOOKUP,
    POINTER_SIZE,
    PRESENT,
    TEMPORARY,
    AttachRequest,
    DirectiveKind,
    Item,
    Name,
)
from tofrom.native.access import Process

_MOST_PIECES: Final = 4


def empty_if_absent(item: Item) -> None:
    """An absent optional argument has a null address, but comes with its declared size."""
    if item.base == 0 and item.name.fortran and not item.flags & LITERAL:
        item.begin = item.size = 0


def claim_descriptor(
    process: Process, arguments: Arguments, request: AttachRequest, holder: Item
) -> None:
    """If the pointer starts a descriptor, the items just before are that descriptor's pieces.

    A variable's come as: the whole, nothing, all but the address, the address.
    A component's come as: the whole, the address.
    """
    items = arguments.items
    pointer = request.pointer
    first = len(items)
    room = 0
    while (
        first > 0
        and len(items) - first < _MOST_PIECES
        and 0 <= items[first - 1].begin - pointer <= POINTER_SIZE
    ):
        first -= 1
        room = max(room, items[first].begin + items[first].size - pointer)
    size = descriptors.size_of(process, pointer, room)
    if size == 0:
        return
    request.size = size
    holder.size = size
    pieces = [piece for piece in items[first:] if piece.begin + piece.size <= pointer + size]
    pieces.append(holder)
    kind = IMPLIED | TEMPORARY if any(piece.begin > pointer for piece in pieces) else IMPLIED
    name = _best_name(pieces, request.name)
    for piece in pieces:
        # Only the host knows what its descriptor should say, so it never comes back.
        piece.flags = piece.flags & ~(FROM | PRESENT) | kind | holder.flags & DELETE
        piece.name = name
    request.name = name
    _fit_to_descriptor(process, arguments, request)


def _best_name(pieces: list[Item], fallback: Name) -> Name:
    """An implicit map's data has the place of its declaration, which is surer than a number."""
    for piece in pieces:
        name = piece.name
        is_declared_here = fallback.file == name.file and fallback.line != name.line
        if name.text or (name.parameter >= 0 and not is_declared_here):
            return name
    return fallback


def _fit_to_descriptor(process: Process, arguments: Arguments, request: AttachRequest) -> None:
    data = request.item
    assert data is not None
    data.name = request.name
    data.size = _with_deferred_length(process, data, request.pointer)
    if not arguments.attach_requests:
        return
    # For zones(z)%flux, Flang also maps the element zones(z), which the user did not name.
    outer = arguments.attach_requests[-1]
    element = outer.item
    if (
        element is not None
        and outer.size > POINTER_SIZE
        and element.begin <= request.pointer < element.begin + element.size
        and element.size == descriptors.element_size(process, outer.pointer)
        and descriptors.element_count(process, outer.pointer) > 1
    ):
        element.flags |= IMPLIED


def _with_deferred_length(process: Process, data: Item, descriptor: int) -> int:
    """Flang 22 maps only one character for each string whose length is deferred."""
    width = descriptors.character_width(process, descriptor)
    if not width or data.begin != data.base or data.name.text.endswith(")"):
        return data.size
    count = descriptors.element_count(process, descriptor)
    is_cut = data.size == count * width
    return count * descriptors.element_size(process, descriptor) if is_cut else data.size


def note_lone_descriptor(
    process: Process, arguments: Arguments, item: Item, is_returned: bool
) -> None:
    """has_device_addr and use_device_addr send a descriptor without its data."""
    if descriptors.size_of(process, item.begin, item.size) != item.size:
        return
    item.flags = IMPLIED | LOOKUP if is_returned else item.flags | IMPLIED | TEMPORARY
    if not is_returned and arguments.directive.kind is DirectiveKind.TARGET:
        # Another array's descriptor may still be attached in this place. A request that leads to
        # no entry replaces that with the address as it stands.
        address = process.read_word(item.begin)
        request = AttachRequest(item.begin, item.size, address, address, item.name)
        request.item = nowhere = Item(0, 0, 0, IMPLIED | LOOKUP, item.name)
        arguments.add(nowhere)
        arguments.attach_requests.append(request)


def follow_strides(process: Process, arguments: Arguments, item: Item, descriptor: int) -> None:
    """Flang's update takes the elements of any array to be neighbours in memory."""
    pieces = strides.pieces_of_array(process, item, descriptor)
    if pieces:
        arguments.note_repair("lost-stride", item)
        item.begin = pieces[0].begin  # an attach request refers to this item
        item.size = pieces[0].size
        for piece in pieces[1:]:
            arguments.add(piece)
