"""Strided sections of `target update`, which arrive as (offset, count, stride) triples."""

import itertools
from typing import Final, NamedTuple

from tofrom.errors import UnsupportedError
from tofrom.mapping.items import Item
from tofrom.native.access import Process

_MAX_TRIPLES: Final = 17


class _Dimension(NamedTuple):
    offset: int
    length: int
    stride: int


def contiguous_pieces(process: Process, item: Item, parent: Item | None) -> list[Item]:
    *dimensions, last = _triples(process, item)
    size = last.length * last.stride
    if parent is not None:  # the base is then the struct's, but the parent starts at the section
        start = parent.begin
    elif last.length > 1:  # from release 23, offsets are in bytes
        start = item.base + sum(dimension.offset for dimension in dimensions)
    else:
        start = item.base + _offset_in_bytes(item.name.text, dimensions, size)
    while dimensions and dimensions[-1].stride == size:
        size *= dimensions.pop().length
    steps = [[n * dimension.stride for n in range(dimension.length)] for dimension in dimensions]
    return [
        Item(item.base, start + sum(offsets), size, item.flags, item.name)
        for offsets in itertools.product(*steps)
    ]


def _triples(process: Process, item: Item) -> list[_Dimension]:
    """The size is their number, unless a length is a variable: Clang 22 then leaves the bytes."""
    triples: list[_Dimension] = []
    elements = 1
    for number in range(_MAX_TRIPLES):
        triple = _Dimension(*process.read_words(item.begin + 24 * number, 3))
        triples.append(triple)
        is_element = number > 0 and triple.offset == 0 and 1 in (triple.length, triple.stride)
        if is_element and item.size in (number + 1, elements * triple.length * triple.stride):
            return triples
        elements *= triple.length
    raise UnsupportedError(
        f"this compiler does not say what the strided section {item.name.text or 'of an update'} "
        "covers; write its lengths as numbers, or update contiguous sections"
    )


def require_no_siblings(item: Item, members: int) -> None:
    if members > 1:
        raise UnsupportedError(
            f"the compiler does not say where {item.name.text or 'a strided member'} starts when "
            "other members of its struct are updated with it; give it a directive of its own"
        )


def _offset_in_bytes(text: str, dimensions: list[_Dimension], element_size: int) -> int:
    """Before release 23 an offset counts rows, whose size only the clause's stride reveals."""
    written = _subscripts(text)
    total = dimensions[-1].offset * element_size if dimensions else 0
    for position, dimension in enumerate(dimensions[:-1]):
        if dimension.offset:
            total += dimension.offset * dimension.stride // _written_stride(text, written, position)
    return total


def _written_stride(text: str, subscripts: list[str], position: int) -> int:
    if position < len(subscripts):
        parts = subscripts[position].split(":")
        stride = parts[2].strip() if len(parts) == 3 else ""
        if len(parts) <= 3 and (not stride or stride.isdigit()):
            return int(stride or 1) or 1
    raise UnsupportedError(
        f"this compiler does not say where the strided section {text or 'of an update'} starts; "
        "build with -g and write the strides of its outer dimensions as numbers, or use Clang 23"
    )


def _subscripts(text: str) -> list[str]:
    """What stands in each of the trailing pairs of brackets."""
    subscripts: list[str] = []
    depth = 0
    for letter in text:
        depth -= letter == "]"
        if depth:
            subscripts[-1] += letter
        elif letter == "[":
            subscripts.append("")
        elif letter != "]":
            subscripts.clear()
        depth += letter == "["
    return subscripts
