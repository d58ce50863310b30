"""Which bytes a datatype covers. The library shows us, by unpacking one element into zeros."""

from __future__ import annotations

from typing import Final, NamedTuple

from tofrom.libraries.mpi.library import Library
from tofrom.native.access import Process

_WIDEST: Final = 256 << 20
_MOST_PIECES: Final = 1 << 20


class Layout(NamedTuple):
    """`runs` are offsets and sizes, in the order of their addresses. None if we cannot tell."""

    extent: int
    size: int
    start: int
    runs: list[tuple[int, int]] | None


class Datatypes:
    def __init__(self, process: Process, library: Library) -> None:
        self._process = process
        self._library = library
        self._layouts = {library.constant(library.abi.null_type): Layout(0, 0, 0, [])}

    def forget(self, type_: int) -> None:
        """Its handle may be given to another."""
        if type_ != self._library.constant(self._library.abi.null_type):
            self._layouts.pop(type_, None)

    def layout(self, type_: int) -> Layout:
        if type_ not in self._layouts:
            library = self._library
            (size,) = library.words("Type_size_x", 1, type_)
            _, extent = library.words("Type_get_extent", 2, type_)
            start, width = library.words("Type_get_true_extent", 2, type_)
            runs = [(start, size)] if size == width else self._runs(type_, size, start, width)
            self._layouts[type_] = Layout(extent, size, start, runs if size > 0 else [])
        return self._layouts[type_]

    def _runs(self, type_: int, size: int, start: int, width: int) -> list[tuple[int, int]] | None:
        if not 0 < size <= _WIDEST or width > _WIDEST:
            return None
        library, address_of = self._library, self._process.address_of
        ones, element, position = b"\1" * size, bytearray(width), bytearray(8)
        communicator = library.constant(library.abi.self_communicator)
        target = address_of(element) - start
        if library.call(
            "Unpack", address_of(ones), size, address_of(position), target, 1, type_, communicator
        ):
            return None
        runs, end = [], 0
        while (begin := element.find(1, end)) >= 0:
            end = element.find(0, begin) % (width + 1)  # or the end, where there is no zero
            runs.append((start + begin, end - begin))
        return runs

    def pieces(self, address: int, count: int, type_: int) -> list[int] | None:
        """The address and size of each piece of `count` elements."""
        if count <= 0:  # the type need not be valid then
            return []
        extent, size, _, runs = self.layout(type_)
        if runs is not None and len(runs) == 1 and size == extent:
            return [address + runs[0][0], count * size]
        if runs is None or count * len(runs) > _MOST_PIECES:
            return None
        return [
            word
            for index in range(count)
            for offset, length in runs
            for word in (address + index * extent + offset, length)
        ]
