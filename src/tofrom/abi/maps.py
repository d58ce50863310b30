"""Turning a directive's six arrays into items and attach requests."""

from __future__ import annotations

from typing import Final

from tofrom.abi import descriptors, flang, openacc_kernels, strides
from tofrom.abi.arguments import LITERAL, PRIVATE, Arguments, Returned
from tofrom.abi.components import Expansion, note_whole
from tofrom.abi.derived_types import TypedName
from tofrom.abi.marks import DESCRIBED, MAY_BE_CONSTANT, STRIDE_REPAIRED
from tofrom.abi.names import Names
from tofrom.mapping.items import (
    ALWAYS,
    CLOSE,
    DELETE,
    FROM,
    HOLD,
    IMPLICIT,
    IMPLIED,
    LOOKUP,
    MADE_PRIVATE,
    POINTER_SIZE,
    PRESENT,
    TO,
    AttachRequest,
    Directive,
    DirectiveKind,
    Item,
)
from tofrom.native.access import Process
from tofrom.native.layout import COMPONENT_WORDS

_POINTER_AND_OBJECT: Final = 0x10
_PARAMETER: Final = 0x20
_RETURNED: Final = 0x40
_ATTACH: Final = 0x4000
_NULL_IF_ABSENT: Final = 0x8000
_STRIDED: Final = 1 << 44
_MEMBER_SHIFT: Final = 48
_BITS: Final = (1 << _MEMBER_SHIFT) - 1

_READS_MEMORY: Final = _POINTER_AND_OBJECT | _RETURNED | _STRIDED | PRIVATE
_ITEM_FLAGS: Final = TO | FROM | ALWAYS | DELETE | IMPLICIT | CLOSE | PRESENT | HOLD | MADE_PRIVATE
# A clause's modifiers apply to all that its mapper maps (OpenMP 5.2, 5.8.3).
_INHERITED: Final = ALWAYS | DELETE | IMPLICIT | CLOSE | PRESENT | HOLD
COLUMNS: Final = 6


def decode(
    process: Process, names: Names, directive: Directive, arrays: int, count: int
) -> Arguments:
    arguments = Arguments(directive)
    words = process.read_columns(arrays, COLUMNS, count)
    rows = arguments.rows
    families: dict[Item, list[Item]] | None = None
    is_update = directive.kind is DirectiveKind.UPDATE
    for row in range(count):
        at = row * COLUMNS
        bits = words[at + 3] & _BITS
        member_of = words[at + 3] >> _MEMBER_SHIFT & 0xFFFF
        parent = rows[member_of - 1] if 0 < member_of <= row else None
        item = Item(
            words[at],
            words[at + 1],
            words[at + 2],
            bits & _ITEM_FLAGS,
            names.name_at(words[at + 4]),
        )
        if bits & MAY_BE_CONSTANT:
            arguments.movable = False
            item.flags &= ~(0 if process.is_writable(item.begin) else FROM)
        if bits & _PARAMETER and item.name.fortran and not item.name.text:
            item.name = names.name_at(words[at + 4], len(arguments.parameters))
        if bits & _READS_MEMORY or words[at + 5] or (item.name.fortran and bits & ALWAYS):
            arguments.repeatable = False
        if bits & _ATTACH and not bits & LITERAL:
            arguments.attach_rows.append(row)
        rows.append(item)
        if parent is not None and item.base == parent.base and _is_pointer_row(bits):
            item.base = _pointer_in_struct(process, arguments, item, parent, words, member_of)
        if is_update and _add_pieces(process, names, arguments, item, parent, words, row):
            continue
        mapper = words[at + 5]
        if mapper and parent is not None and _repeats_mapper(item, parent, words, row):
            continue
        held = _add_row(process, names, arguments, item, bits, parent, mapper, words[at + 4])
        if bits & _PARAMETER:
            arguments.parameters.append(item)
        if bits & _RETURNED:
            slot = process.read_word(arrays) + POINTER_SIZE * row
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
    if directive.openacc:
        openacc_kernels.adjust(arguments, names.kept_descriptors)
    elif arguments.wholes:
        _add_components(process, names, arguments)
    return arguments


def _repeats_mapper(item: Item, parent: Item, words: list[int], row: int) -> bool:
    """Flang names an object's mapper again for the bytes around each component that it adds."""
    parent_row = (words[row * COLUMNS + 3] >> _MEMBER_SHIFT & 0xFFFF) - 1
    is_same = words[row * COLUMNS + 5] == words[parent_row * COLUMNS + 5]
    return is_same and item.name.fortran and item.base == parent.base


def _add_pieces(
    process: Process,
    names: Names,
    arguments: Arguments,
    item: Item,
    parent: Item | None,
    words: list[int],
    row: int,
) -> bool:
    """If the row of an update is a strided section, add its contiguous pieces."""
    at = row * COLUMNS
    bits = words[at + 3] & _BITS
    if bits & DESCRIBED:
        descriptor = item.base
        item.base = process.read_word(descriptor) if descriptor else 0
        pieces = (item.base and strides.pieces_of_array(process, item, descriptor)) or [item]
    elif bits & _STRIDED:
        parents = [types >> _MEMBER_SHIFT & 0xFFFF for types in words[3::COLUMNS]]
        pieces = strides.contiguous_pieces(process, item, parent, parents.count(parents[row]) > 1)
    else:
        if "[" in item.name.text and not bits & _ATTACH:
            strides.refuse_lost_stride(item)
        return False
    arguments.repeatable = False
    if len(pieces) > 1 and bits & (DESCRIBED | STRIDE_REPAIRED):
        arguments.note_repair("lost-stride", item)
    for piece in pieces:
        if words[at + 5]:
            _expand(process, names, arguments, piece, words[at + 5], piece.base, piece.flags, 0)
        else:
            arguments.add(piece)
    return True


def _add_components(process: Process, names: Names, arguments: Arguments) -> None:
    def run_mapper(item: Item, mapper: int) -> None:
        _expand(process, names, arguments, item, mapper, item.base, item.flags & _ITEM_FLAGS, 0)

    arguments.repeatable = False
    Expansion(process, names.types, arguments, run_mapper).run()


def _add_row(
    process: Process,
    names: Names,
    arguments: Arguments,
    item: Item,
    bits: int,
    parent: Item | None,
    mapper: int,
    name: int,
) -> Item | None:
    """Returns the part of the parent that the row stands for, if any."""
    if bits & LITERAL:
        item.flags = LITERAL | bits & IMPLICIT
        if bits & _POINTER_AND_OBJECT:
            _add_capture(process, arguments, item)
        return None
    flang.empty_if_absent(item)
    if bits & PRIVATE:
        _add_private(process, arguments, item, bits)
        return None
    if bits & _ATTACH:
        request = AttachRequest(
            item.base, item.size, process.read_word(item.base), item.begin, item.name
        )
        request.forced = bits & ALWAYS != 0
        arguments.attach_requests.append(request)
        return None
    held = item
    whole_base = item.base
    own_name = item.name
    if item.base == 0 and bits & _POINTER_AND_OBJECT:
        item.begin = item.size = 0
    elif bits & _POINTER_AND_OBJECT:
        held = _add_pointer(process, arguments, item, item.base)
    elif bits & (ALWAYS | TO) == ALWAYS | TO and parent is None and item.name.fortran and item.base:
        flang.note_lone_descriptor(process, arguments, item, bits & _RETURNED != 0)
    if bits & _RETURNED and item.size == 0:
        item.flags |= LOOKUP
    if mapper and item.size > 0:
        _expand(process, names, arguments, item, mapper, whole_base, bits, name)
    else:
        arguments.add(item)
        descriptor = held.begin if held is not item and held.size > POINTER_SIZE else 0
        if isinstance(own_name, TypedName):
            note_whole(process, arguments, item, own_name, descriptor)
        elif descriptor and item.size > 0 and arguments.directive.kind is DirectiveKind.UPDATE:
            flang.follow_strides(process, arguments, item, descriptor)
    return held


def _add_capture(process: Process, arguments: Arguments, item: Item) -> None:
    """A lambda's field that refers to a captured variable, or holds a captured pointer."""
    request = AttachRequest(
        item.base, POINTER_SIZE, process.read_word(item.base), item.begin, item.name
    )
    request.forced = True
    arguments.attach_requests.append(request)
    arguments.private_requests.append(request)


def _add_private(process: Process, arguments: Arguments, item: Item, bits: int) -> None:
    item.flags |= PRIVATE
    if bits & DESCRIBED:  # the elements of a Fortran array, whose descriptor is private too
        descriptor = item.base
        item.base = process.read_word(descriptor)
        request = AttachRequest(descriptor, POINTER_SIZE, item.base, item.begin, item.name)
        arguments.private_requests.append(request)
        if item.base == 0 or item.size == 0 or descriptors.is_pointer(process, descriptor):
            return
        request.item = item
    if bits & _ATTACH:  # a private pointer or descriptor, which is to point to the device's data
        request = AttachRequest(
            item.base, item.size, process.read_word(item.base), item.begin, item.name
        )
        arguments.private_requests.append(request)
        item.begin = item.base
        item.flags |= TO
    if item.size > 0:
        arguments.privates.append(item)


def _is_pointer_row(bits: int) -> bool:
    return (
        bits & (_POINTER_AND_OBJECT | LITERAL | PRIVATE | _ATTACH | _STRIDED) == _POINTER_AND_OBJECT
    )


def _pointer_in_struct(
    process: Process,
    arguments: Arguments,
    item: Item,
    parent: Item,
    words: list[int],
    member_of: int,
) -> int:
    """The field that a row means when it gives its struct's address as that of its pointer.

    That is right for a pointer in the first field, but Clang passes it for any reference member.
    The rows and the struct's contents decide, so that -g changes nothing.
    """
    first = item.base
    if item.name.fortran:
        return first
    claimed = [request.pointer for request in arguments.attach_requests]
    if parent.begin <= first < parent.begin + parent.size and first not in claimed:
        if process.read_word(first) == item.begin:
            return first
        # If no other row accounts for the parent reaching the first field, this one does.
        if not parent.flags & (TO | FROM) and _rows_at(first, words, member_of) == 1:
            return first
    fields = range((parent.begin + 7) & -8, parent.begin + parent.size - 7, POINTER_SIZE)
    holders = [field for field in fields if process.read_word(field) == item.begin]
    unclaimed = [field for field in holders if field not in claimed]
    return (unclaimed or holders or [first])[0]


def _rows_at(address: int, words: list[int], member_of: int) -> int:
    """How many of a struct's member rows may stand for the field at this address."""
    count = 0
    for at in range(0, len(words), COLUMNS):
        if words[at + 3] >> _MEMBER_SHIFT & 0xFFFF == member_of:
            is_pointer = words[at + 3] & _POINTER_AND_OBJECT
            count += words[at if is_pointer else at + 1] == address
    return count


def _add_pointer(process: Process, arguments: Arguments, item: Item, pointer: int) -> Item:
    """The older form: map the pointer, map the pointee, attach. Returns the pointer's item."""
    request = AttachRequest(
        pointer, POINTER_SIZE, process.read_word(pointer), item.begin, item.name
    )
    request.item = item
    item.base = request.value
    if request.value == 0:
        item.begin = 0
        item.size = 0
    flags = IMPLIED | item.flags & (DELETE | IMPLICIT | CLOSE | HOLD)
    holder = Item(pointer, pointer, POINTER_SIZE, flags, item.name)
    flang.claim_descriptor(process, arguments, request, holder)
    arguments.add(holder)
    arguments.attach_requests.append(request)
    return holder


def _settle_parent(parent: Item, members: list[Item]) -> None:
    """A parent that only spans its members is storage that the user did not name."""
    if isinstance(parent.name, TypedName) and parent.name.text:  # as in map(alloc: a, a%x)
        return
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


def _expand(
    process: Process,
    names: Names,
    arguments: Arguments,
    item: Item,
    mapper: int,
    base: int,
    bits: int,
    name: int,
) -> None:
    """Put a mapper's components in the item's place. It has already run any nested mappers."""
    # Flang's updates name no mapper, so we note how a default one would move each pointer's target.
    is_default = mapper in names.types.mappers.values()
    outer_bits = bits | TO | FROM if is_default else bits
    arguments.runs_mapper = True
    listed = process.run_mapper(mapper, base, item.begin, item.size, outer_bits, name)
    words = process.read_words(
        process.read_word(listed + 8), process.read_word(listed) * COMPONENT_WORDS
    )
    inherited = item.flags & _INHERITED
    allowed = _ITEM_FLAGS & ~(TO | FROM) | bits & (TO | FROM) if is_default else _ITEM_FLAGS
    if (
        bits & _POINTER_AND_OBJECT
    ):  # the request needs the pointee's item; the mapper does the copying
        item.flags &= ~(TO | FROM)
        arguments.add(item)
    for at in range(0, len(words), COMPONENT_WORDS):
        component_bits = words[at + 3] & _BITS
        size = words[at + 2]
        flags = component_bits & allowed | (inherited if size else inherited & ~PRESENT)
        begin = words[at + 1]
        own_name = names.name_at(words[at + 4])
        component = Item(words[at], begin, size, flags, own_name if own_name.text else item.name)
        descriptor = 0
        if component_bits & _ATTACH:
            _add_row(process, names, arguments, component, component_bits, None, 0, 0)
            continue
        if component.base == base and begin == item.begin:
            component.base = item.base
        elif component_bits & _POINTER_AND_OBJECT:
            holder = _add_pointer(process, arguments, component, component.base)
            if is_default:
                names.types.directions[component.name] = component_bits & (TO | FROM)
            descriptor = holder.begin if holder.size > POINTER_SIZE else 0
        arguments.add(component)
        if isinstance(own_name, TypedName):
            note_whole(process, arguments, component, own_name, descriptor)
