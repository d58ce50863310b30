"""Strided sections of `target update`, which arrive as (offset, count, stride) triples."""

import itertools
import math
from typing import Final, NamedTuple

from tofrom.errors import UnsupportedError
from tofrom.mapping.items import Item
from tofrom.native.access import Process
from tofrom.native.layout import STRIDED_RECORD_MARK

_MAX_TRIPLES: Final = 17
_REMEDY: Final = "build it with tofrom-cc or tofrom-c++, or update contiguous sections"


class _Dimension(NamedTuple):
    offset: int
    length: int
    stride: int


def contiguous_pieces(
    process: Process, item: Item, parent: Item | None, has_siblings: bool
) -> list[Item]:
    mark, count, start, address = process.read_words(item.begin, 4)
    if mark == STRIDED_RECORD_MARK:  # see toolchain/faults/strided_starts.py
        *dimensions, element = _read(process, address, count)
    else:
        *dimensions, element = _guess_triples(process, item)
        start = _guess_start(item, parent, has_siblings, dimensions, element)
    size = element.length * element.stride
    while dimensions and dimensions[-1].stride == size:
        size *= dimensions.pop().length
    steps = [[n * dimension.stride for n in range(dimension.length)] for dimension in dimensions]
    return [
        Item(item.base, start + sum(offsets), size, item.flags, item.name)
        for offsets in itertools.product(*steps)
    ]


def _read(process: Process, address: int, count: int) -> list[_Dimension]:
    words = process.read_words(address, 3 * count)
    return [_Dimension(*words[at : at + 3]) for at in range(0, len(words), 3)]


def _guess_triples(process: Process, item: Item) -> list[_Dimension]:
    """Plain Clang gives their number as the size, but a size in bytes if a length is a variable."""
    if 2 <= item.size <= _MAX_TRIPLES:
        triples = _read(process, item.begin, item.size)
        if _is_whole(triples):
            return triples
    for count in range(2, _MAX_TRIPLES + 1):
        triples = _read(process, item.begin, count)
        size = triples[-1].length * triples[-1].stride
        lengths = [each.length for each in triples[:-1]]
        if _is_whole(triples) and item.size in (lengths[-1] * size, math.prod(lengths) * size):
            return triples
    raise UnsupportedError(
        f"this compiler does not say what the strided section {item.name.text or 'of an update'} "
        f"covers; {_REMEDY}"
    )


def _is_whole(triples: list[_Dimension]) -> bool:
    """The last triple stands for one element, and every stride is a number of elements."""
    *dimensions, element = triples
    size = element.length * element.stride
    is_element = element.offset == 0 and 1 in (element.length, element.stride) and size > 0
    return is_element and all(each.stride > 0 and each.stride % size == 0 for each in dimensions)


def _guess_start(
    item: Item,
    parent: Item | None,
    has_siblings: bool,
    dimensions: list[_Dimension],
    element: _Dimension,
) -> int:
    text = item.name.text
    if parent is not None and not has_siblings:  # the parent then starts at the section
        return parent.begin
    if parent is not None or len(_subscripts(text)) > len(dimensions):
        raise _unknown_start(text)
    if element.length > 1:  # from release 23, offsets are in bytes
        return item.base + sum(dimension.offset for dimension in dimensions)
    return item.base + _offset_in_bytes(text, dimensions, element.stride)


def _unknown_start(text: str) -> UnsupportedError:
    return UnsupportedError(
        f"this compiler does not say where the strided section {text or 'of an update'} starts; "
        f"{_REMEDY}"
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
    raise _unknown_start(text)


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
