"""Flang's array descriptors, which have the layout of ISO_Fortran_binding.h."""

from __future__ import annotations

from typing import Final

from tofrom.native.access import Process
from tofrom.native.layout import DESCRIPTOR_DIMENSION_SIZE, DESCRIPTOR_HEADER_SIZE

HEADER_SIZE: Final = DESCRIPTOR_HEADER_SIZE
DIMENSION_SIZE: Final = DESCRIPTOR_DIMENSION_SIZE
_ADDENDUM_SIZE: Final = 16
_MAX_RANK: Final = 15
_POINTER_ATTRIBUTE: Final = 1
_CHARACTER_WIDTHS: Final = {40: 1, 43: 2, 44: 4}  # by the codes of ISO_Fortran_binding.h


def size_of(process: Process, address: int, room: int) -> int:
    """The size of the descriptor at an address with `room` readable bytes; 0 if there is none."""
    if room < HEADER_SIZE:
        return 0
    word = process.read_word(address + 16)
    version = word & 0xFFFFFFFF
    dimensions = rank(process, address)
    if (version != 20240719 and version != 20180515) or dimensions > _MAX_RANK:
        return 0
    addendum = _ADDENDUM_SIZE if word >> 56 & 1 else 0
    return min(HEADER_SIZE + dimensions * DIMENSION_SIZE + addendum, room)


def element_size(process: Process, address: int) -> int:
    return process.read_word(address + 8)


def rank(process: Process, address: int) -> int:
    return process.read_word(address + 16) >> 32 & 0xFF


def is_pointer(process: Process, address: int) -> bool:
    return process.read_word(address + 16) >> 48 & 0xFF == _POINTER_ATTRIBUTE


def character_width(process: Process, address: int) -> int:
    """The bytes of one character, or 0 if its elements are not strings."""
    return _CHARACTER_WIDTHS.get(process.read_word(address + 16) >> 40 & 0xFF, 0)


def bounds(process: Process, address: int) -> list[tuple[int, int]]:
    """The lower bound and the extent of each dimension."""
    words = process.read_words(address + HEADER_SIZE, 3 * rank(process, address))
    return [(words[at], words[at + 1]) for at in range(0, len(words), 3)]


def contiguous_bytes(process: Process, address: int) -> int:
    """How many of the array's bytes follow its first without a gap."""
    words = process.read_words(address + HEADER_SIZE, 3 * rank(process, address))
    size = element_size(process, address)
    for at in range(0, len(words), 3):
        if words[at + 1] > 1 and words[at + 2] != size:
            break
        size *= words[at + 1]
    return size


def element_count(process: Process, address: int) -> int:
    count = 1
    for _, extent in bounds(process, address):
        count *= extent
    return count
