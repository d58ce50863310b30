"""Flang's array descriptors, which have the layout of ISO_Fortran_binding.h."""

from __future__ import annotations

from typing import Final

from tofrom.native.bridge import read_word, read_words

HEADER_SIZE: Final = 24
_DIMENSION_SIZE: Final = 24
_ADDENDUM_SIZE: Final = 16
_MAX_RANK: Final = 15


def size_of(address: int, room: int) -> int:
    """The size of the descriptor at an address with `room` readable bytes; 0 if there is none."""
    if room < HEADER_SIZE:
        return 0
    word = read_word(address + 16)
    version = word & 0xFFFFFFFF
    rank = word >> 32 & 0xFF
    if (version != 20240719 and version != 20180515) or rank > _MAX_RANK:
        return 0
    addendum = _ADDENDUM_SIZE if word >> 56 & 1 else 0
    return min(HEADER_SIZE + rank * _DIMENSION_SIZE + addendum, room)


def element_size(address: int) -> int:
    return read_word(address + 8)


def bounds(address: int) -> list[tuple[int, int]]:
    """The lower bound and the extent of each dimension."""
    rank = read_word(address + 16) >> 32 & 0xFF
    words = read_words(address + HEADER_SIZE, 3 * rank)
    return [(words[3 * dimension], words[3 * dimension + 1]) for dimension in range(rank)]


def element_count(address: int) -> int:
    count = 1
    for _, extent in bounds(address):
        count *= extent
    return count
