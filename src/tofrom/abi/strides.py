"""Strided sections of `target update`, as the contiguous pieces that they are made of."""

import itertools
import math
from typing import Final, NamedTuple

from tofrom.abi import descriptors
from tofrom.errors import Miscompiled
from tofrom.mapping.items import Item
from tofrom.native.access import Process
from tofrom.native.layout import STRIDED_RECORD_MARK

_MAX_TRIPLES: Final = 17


class _Dimension(NamedTuple):
    offset: int
    length: int
    stride: int


def contiguous_pieces(
    process: Process, item: Item, parent: Item | None, has_siblings: bool
) -> list[Item]:
    """Clang's own description is a list of (offset, count, stride) triples."""
    mark, count, start, address = process.read_words(item.begin, 4)
    if mark == STRIDED_RECORD_MARK:  # see strided_starts.py and sections.py in toolchain/faults
        *dimensions, element = _read(process, address, count)
    else:
        *dimensions, element = _guess_triples(process, item)
        start = _guess_start(item, parent, has_siblings, dimensions, element)
    base = start if item.base == item.begin else item.base
    starts, size = _runs(element.length * element.stride, dimensions)
    return [Item(base, start + at, size, item.flags, item.name) for at in starts if size > 0]


def pieces_of_array(process: Process, item: Item, descriptor: int) -> list[Item]:
    """Where the item's elements really lie, or nothing if the Fortran array is contiguous."""
    size = descriptors.element_size(process, descriptor)
    rank = descriptors.rank(process, descriptor)
    words = process.read_words(descriptor + descriptors.HEADER_SIZE, 3 * rank)
    dimensions = [_Dimension(0, words[at + 1], words[at + 2]) for at in range(0, len(words), 3)]
    dimensions = [each for each in reversed(dimensions) if each.length != 1]
    starts, length = _runs(size, dimensions)
    if len(starts) <= 1 or length == 0:
        return []
    pieces = []
    first = item.begin - item.base  # as Flang counts, with no gaps
    last = first + item.size
    for run in range(max(first // length, 0), min(-(-last // length), len(starts))):
        begin, end = max(first - run * length, 0), min(last - run * length, length)
        address = item.base + starts[run] + begin
        pieces.append(Item(item.base, address, end - begin, item.flags, item.name))
    return pieces


def refuse_lost_stride(item: Item) -> None:
    """The row says that the section is contiguous. Does its name show a stride?"""
    for subscript in _subscripts(item.name.text):
        parts = subscript.split(":")
        is_plain = "?" not in subscript and "::" not in subscript and "[" not in subscript
        if is_plain and len(parts) == 3 and "1" not in (parts[1].strip(), parts[2].strip() or "1"):
            raise _unknown_section(item.name.text)


def _runs(size: int, dimensions: list[_Dimension]) -> tuple[list[int], int]:
    """The offsets and the size of the contiguous runs. The outermost dimension comes first."""
    while dimensions and dimensions[-1].stride == size:
        size *= dimensions.pop().length
    steps = [[n * dimension.stride for n in range(dimension.length)] for dimension in dimensions]
    return [sum(offsets) for offsets in itertools.product(*steps)], size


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
    raise _unknown_section(item.name.text)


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
        raise _unknown_section(text)
    if element.length > 1:  # from release 23, offsets are in bytes
        return item.base + sum(dimension.offset for dimension in dimensions)
    return item.base + _offset_in_bytes(text, dimensions, element.stride)


def _unknown_section(text: str) -> Miscompiled:
    return Miscompiled("plain-strides", text or "a strided section")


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
    raise _unknown_section(text)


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
