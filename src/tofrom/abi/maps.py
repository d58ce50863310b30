"""Turning a directive's six arrays into items and links."""

from __future__ import annotations

from typing import Final

from tofrom.abi import descriptors
from tofrom.abi.arguments import LITERAL, PRIVATE, Arguments, Returned
from tofrom.abi.names import name_at, parameter_name
from tofrom.mapping.items import (
    ALWAYS,
    CLOSE,
    DELETE,
    FROM,
    HOLD,
    IMPLICIT,
    IMPLIED,
    LOOKUP,
    POINTER_SIZE,
    PRESENT,
    TEMPORARY,
    TO,
    AttachRequest,
    Directive,
    Item,
    Name,
)
from tofrom.native import calls
from tofrom.native.bridge import read_columns, read_word, read_words

_POINTER_AND_OBJECT: Final = 0x10
_PARAMETER: Final = 0x20
_RETURNED: Final = 0x40
_ATTACH: Final = 0x4000
_NULL_IF_ABSENT: Final = 0x8000
_STRIDED: Final = 1 << 44
_MEMBER_SHIFT: Final = 48
_BITS: Final = (1 << _MEMBER_SHIFT) - 1

_READS_MEMORY: Final = _POINTER_AND_OBJECT | _RETURNED | _STRIDED | PRIVATE
_ITEM_FLAGS: Final = TO | FROM | ALWAYS | DELETE | IMPLICIT | CLOSE | PRESENT | HOLD
# A clause's modifiers apply to all that its mapper maps (OpenMP 5.2, 5.8.3).
_INHERITED: Final = ALWAYS | DELETE | IMPLICIT | CLOSE | PRESENT | HOLD
COLUMNS: Final = 6
_COMPONENT_WORDS: Final = 5


def decode(directive: Directive, arrays: int, count: int) -> Arguments:
    """`arrays` is the address of the pointers to bases, begins, sizes, types, names, mappers."""
    arguments = Arguments(directive)
    words = read_columns(arrays, COLUMNS, count)
    rows = arguments.rows
    families: dict[Item, list[Item]] | None = None
    for row in range(count):
        at = row * COLUMNS
        bits = words[at + 3] & _BITS
        member_of = words[at + 3] >> _MEMBER_SHIFT & 0xFFFF
        parent = rows[member_of - 1] if 0 < member_of <= row else None
        item = Item(
            words[at], words[at + 1], words[at + 2], bits & _ITEM_FLAGS, name_at(words[at + 4])
        )
        if bits & _PARAMETER and item.name.fortran and not item.name.text:
            item.name = parameter_name(words[at + 4], len(arguments.parameters))
        if bits & _STRIDED and parent is not None:
            from tofrom.abi.strides import require_no_siblings

            parents = [types >> _MEMBER_SHIFT & 0xFFFF for types in words[3::COLUMNS]]
            require_no_siblings(item, parents.count(member_of))
        if bits & _READS_MEMORY or words[at + 5] or (item.name.fortran and bits & ALWAYS):
            arguments.repeatable = False
        if bits & _ATTACH and not bits & LITERAL:
            arguments.attach_rows.append(row)
        rows.append(item)
        held = _add_row(arguments, item, bits, parent, words[at + 5], words[at + 4])
        if bits & _PARAMETER:
            arguments.parameters.append(item)
        if bits & _RETURNED:
            slot = read_word(arrays) + POINTER_SIZE * row
            # For Fortran data behind a descriptor, Flang wants the descriptor back.
            wanted = held if held is not None and held.flags & IMPLIED and held.size > 8 else item
            arguments.returned.append(Returned(slot, wanted, bits & _NULL_IF_ABSENT != 0))
        if parent is not None and held is not None:
            if families is None:
                families = {}
            families.setdefault(parent, []).append(held)
    if families is not None:
        arguments.movable = False
        for head, members in families.items():
            _settle_parent(head, members)
    return arguments


def _add_row(
    arguments: Arguments, item: Item, bits: int, parent: Item | None, mapper: int, name: int
) -> Item | None:
    """Returns the part of the parent that the row stands for, if any."""
    if bits & LITERAL:
        item.flags = LITERAL
        if bits & _POINTER_AND_OBJECT:
            _add_capture(arguments, item)
        return None
    if bits & PRIVATE:
        _add_private(arguments, item, bits)
        return None
    if bits & _ATTACH:
        link = AttachRequest(item.base, item.size, read_word(item.base), item.begin, item.name)
        link.forced = bits & ALWAYS != 0
        arguments.attach_requests.append(link)
        return None
    if bits & _STRIDED:
        from tofrom.abi.strides import contiguous_pieces

        arguments.items.extend(contiguous_pieces(item, parent))
        return None
    held = item
    whole_base = item.base
    if bits & _POINTER_AND_OBJECT:
        held = _add_pointer(arguments, item, _pointer_of(item, parent))
    elif bits & (ALWAYS | TO) == ALWAYS | TO and parent is None and item.name.fortran:
        _note_lone_descriptor(item, bits)
    if bits & _RETURNED and item.size == 0:
        item.flags |= LOOKUP
    if mapper and item.size > 0:
        _expand(arguments, item, mapper, whole_base, bits, name)
    else:
        arguments.items.append(item)
    return held


def _add_capture(arguments: Arguments, item: Item) -> None:
    """A lambda's field that refers to a captured variable, or holds a captured pointer."""
    link = AttachRequest(item.base, POINTER_SIZE, read_word(item.base), item.begin, item.name)
    link.forced = True
    arguments.attach_requests.append(link)
    arguments.private_requests.append(link)


def _add_private(arguments: Arguments, item: Item, bits: int) -> None:
    item.flags |= PRIVATE
    if bits & _ATTACH:  # a private pointer or descriptor, which is to point to the device's data
        link = AttachRequest(item.base, item.size, read_word(item.base), item.begin, item.name)
        arguments.private_requests.append(link)
        item.begin = item.base
        item.flags |= TO
    if item.size > 0:
        arguments.privates.append(item)


def _pointer_of(item: Item, parent: Item | None) -> int:
    """For a reference member, Clang 22 passes the struct's address and not the reference's."""
    if parent is None or item.base != parent.base or item.name.fortran:
        return item.base
    outside = not parent.begin <= item.base < parent.begin + parent.size
    if outside or (item.name.text and "[" not in item.name.text):
        for field in range((parent.begin + 7) & -8, parent.begin + parent.size - 7, POINTER_SIZE):
            if read_word(field) == item.begin:
                return field
    return item.base


def _add_pointer(arguments: Arguments, item: Item, pointer: int) -> Item:
    """The older form: map the pointer, map the pointee, attach. Returns the pointer's item."""
    link = AttachRequest(pointer, POINTER_SIZE, read_word(pointer), item.begin, item.name)
    link.item = item
    item.base = link.value
    if link.value == 0:
        item.begin = 0
        item.size = 0
    flags = IMPLIED | item.flags & (DELETE | IMPLICIT | CLOSE | HOLD)
    holder = Item(pointer, pointer, POINTER_SIZE, flags, item.name)
    _claim_descriptor(arguments, link, holder)
    arguments.items.append(holder)
    arguments.attach_requests.append(link)
    return holder


def _claim_descriptor(arguments: Arguments, link: AttachRequest, holder: Item) -> None:
    """If the pointer starts a descriptor, the items just before are that descriptor's pieces.

    A variable's come as: the whole, nothing, all but the address, the address.
    A component's come as: the whole, the address.
    """
    items = arguments.items
    pointer = link.pointer
    first = len(items)
    room = 0
    while first > 0 and len(items) - first < 4 and 0 <= items[first - 1].begin - pointer <= 8:
        first -= 1
        room = max(room, items[first].begin + items[first].size - pointer)
    size = descriptors.size_of(pointer, room)
    if size == 0:
        return
    link.size = size
    holder.size = size
    pieces = [piece for piece in items[first:] if piece.begin + piece.size <= pointer + size]
    pieces.append(holder)
    kind = IMPLIED | TEMPORARY if any(piece.begin > pointer for piece in pieces) else IMPLIED
    name = _best_name(pieces, link.name)
    for piece in pieces:
        # Only the host knows what its descriptor should say, so it never comes back.
        piece.flags = piece.flags & ~(FROM | PRESENT) | kind | holder.flags & DELETE
        piece.name = name
    link.name = name
    _fit_to_descriptor(arguments, link)


def _best_name(pieces: list[Item], fallback: Name) -> Name:
    for piece in pieces:
        if piece.name.text or piece.name.parameter >= 0:
            return piece.name
    return fallback


def _fit_to_descriptor(arguments: Arguments, link: AttachRequest) -> None:
    data = link.item
    assert data is not None
    data.name = link.name
    if data.size == 1:  # Flang 22 maps one byte of a deferred-length string
        data.size = descriptors.element_size(link.pointer)
    if not arguments.attach_requests:
        return
    # For zones(z)%flux, Flang also maps the element zones(z), which the user did not name.
    outer = arguments.attach_requests[-1]
    element = outer.item
    if (
        element is not None
        and outer.size > POINTER_SIZE
        and element.begin <= link.pointer < element.begin + element.size
        and element.size == descriptors.element_size(outer.pointer)
        and descriptors.element_count(outer.pointer) > 1
    ):
        element.flags |= IMPLIED


def _note_lone_descriptor(item: Item, bits: int) -> None:
    """has_device_addr and use_device_addr send a descriptor without its data."""
    if descriptors.size_of(item.begin, item.size) == item.size:
        item.flags |= IMPLIED | TEMPORARY
        if bits & _RETURNED:
            item.flags = IMPLIED | LOOKUP


def _settle_parent(parent: Item, members: list[Item]) -> None:
    """A parent that only spans its members is storage that the user did not name."""
    begin = members[0].begin
    end = begin
    flags = 0
    for member in members:
        begin = min(begin, member.begin)
        end = max(end, member.begin + member.size)
        flags |= member.flags
    if (
        parent.begin >= begin
        and parent.begin + parent.size <= end
        and not parent.flags & (TO | FROM)
    ):
        parent.flags = parent.flags & ~PRESENT | IMPLIED | flags & (DELETE | CLOSE)


def _expand(arguments: Arguments, item: Item, mapper: int, base: int, bits: int, name: int) -> None:
    """Put a mapper's components in the item's place. It has already run any nested mappers."""
    listed = calls.run_mapper(mapper, base, item.begin, item.size, bits, name)
    words = read_words(read_word(listed + 8), read_word(listed) * _COMPONENT_WORDS)
    inherited = item.flags & _INHERITED
    if bits & _POINTER_AND_OBJECT:  # the link needs the pointee's item; the mapper does the copying
        item.flags &= ~(TO | FROM)
        arguments.items.append(item)
    for at in range(0, len(words), _COMPONENT_WORDS):
        component_bits = words[at + 3] & _BITS
        size = words[at + 2]
        flags = component_bits & _ITEM_FLAGS | (inherited if size else inherited & ~PRESENT)
        begin = words[at + 1]
        component = Item(words[at], begin, size, flags, name_at(words[at + 4]))
        if not component.name.text:
            component.name = item.name
        if component_bits & _ATTACH:
            _add_row(arguments, component, component_bits, None, 0, 0)
            continue
        if component.base == base and begin == item.begin:
            component.base = item.base
        elif component_bits & _POINTER_AND_OBJECT:
            _add_pointer(arguments, component, component.base)
        arguments.items.append(component)
