"""From one call's arguments, to the bytes that this rank's part in it reads and writes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Final, NamedTuple

from tofrom.libraries.mpi.datatypes import Datatypes
from tofrom.libraries.mpi.library import Library, as_int
from tofrom.native import mpi_routines as table
from tofrom.native.access import Process
from tofrom.native.mpi_routines import READS, Buffer, Routine

_IN_PLACE: Final = (1, -1)  # no ABI has a buffer at the other's value


class Block(NamedTuple):
    """`length` elements, `offset` bytes into the buffer of the parameter `buffer`."""

    access: int
    buffer: str
    offset: int
    length: int
    type: int


class Arguments:
    """It asks MPI only about arguments that are significant, since any other may abort the run."""

    def __init__(
        self,
        process: Process,
        library: Library,
        types: Datatypes,
        routine: Routine,
        words: list[int],
    ) -> None:
        self._process = process
        self._library = library
        self._types = types
        self._routine = routine
        self._words = dict(zip(routine.parameters, words, strict=False))

    def blocks(self) -> Iterator[Block]:
        buffers = [each for each in self._routine.buffers if each.type]
        missing = [each for each in buffers if self._words[each.address] in _IN_PLACE]
        if not missing:
            for buffer in buffers:
                yield from filter(None, self._blocks_of(buffer))
        elif self._routine.in_place and len(missing) == 1:
            (other,) = (each for each in buffers if each not in missing)
            yield from filter(None, self._in_place(missing[0], other))

    def _in_place(self, missing: Buffer, other: Buffer) -> Iterator[Block | None]:
        manner = self._routine.in_place
        if manner == table.HOLDS_INPUT:
            yield from self._blocks_of(missing._replace(address=other.address))
        for rank, block in enumerate(self._blocks_of(other)):
            if block is None or manner == table.HOLDS_INPUT or other.blocks == table.ONE:
                yield block
            elif rank != self._rank:
                yield block._replace(access=READS) if manner == table.EXCHANGES else None
                yield block
            elif manner == table.SENDS_OWN:
                yield block._replace(access=READS)

    def _blocks_of(self, buffer: Buffer) -> list[Block | None]:
        """One for each rank or neighbour, which is None if it is empty."""
        if not self._is_used(buffer):
            return []
        if buffer.blocks == table.ONE:
            count = self._count(self._words[buffer.length]) if buffer.length else 1
            return [Block(buffer.access, buffer.address, 0, count, self._handle(buffer.type))]
        present = self._partners(buffer.blocks)
        counts = self._counts(buffer.length, len(present))
        if buffer.blocks in (table.GROUP, table.SHARE):
            count = sum(counts) if buffer.blocks == table.GROUP else counts[self._rank]
            return [Block(buffer.access, buffer.address, 0, count, self._handle(buffer.type))]
        if not any(count > 0 for count in counts):
            return []
        types, offsets = self._places(buffer, counts)
        return [
            Block(buffer.access, buffer.address, *place) if is_there and place[1] > 0 else None
            for is_there, place in zip(
                present, zip(offsets, counts, types, strict=True), strict=True
            )
        ]

    def _places(self, buffer: Buffer, counts: list[int]) -> tuple[list[int], list[int]]:
        """Each block's type, and its offset in bytes."""
        length, routine = len(counts), self._routine
        if buffer.type.endswith("types"):
            is_wide = routine.is_large or "eighbor" in routine.name
            types = self._array(buffer.type, length, self._library.abi.handle_size)
            return types, self._array(buffer.offsets, length, 8 if is_wide else 4)
        type_ = self._handle(buffer.type)
        extent = self._types.layout(type_).extent
        if buffer.offsets:
            starts = self._array(buffer.offsets, length, 8 if routine.is_large else 4)
        else:
            starts = [index * count for index, count in enumerate(counts)]
        return [type_] * length, [start * extent for start in starts]

    def _is_used(self, buffer: Buffer) -> bool:
        abi = self._library.abi
        if buffer.peer and as_int(self._words[buffer.peer]) == abi.nobody:
            return False
        if buffer.users == table.EVERY:
            return True
        if buffer.users == table.OPERATES:
            return self._handle("op") != self._library.constant(abi.no_operation)
        if buffer.users == table.LATER:
            return self._rank > 0
        if buffer.users == table.EARLIER:
            return self._rank < len(self._partners(table.GROUP)) - 1
        root = as_int(self._words["root"])
        if self._is_between_groups:
            return root == abi.root if buffer.users == table.ROOT else root >= 0
        return buffer.users == table.MEMBERS or (root == self._rank) == (buffer.users == table.ROOT)

    def _partners(self, blocks: str) -> list[bool]:
        library, communicator = self._library, self._handle("comm")
        if blocks in (table.SOURCES, table.DESTINATIONS):
            return library.neighbours(communicator)[blocks == table.DESTINATIONS]
        is_remote = blocks == table.PEERS and self._is_between_groups
        return [True] * library.integer(
            "Comm_remote_size" if is_remote else "Comm_size", communicator
        )

    @cached_property
    def _rank(self) -> int:
        return self._library.integer("Comm_rank", self._handle("comm"))

    @cached_property
    def _is_between_groups(self) -> bool:
        return self._library.integer("Comm_test_inter", self._handle("comm")) != 0

    def _handle(self, name: str) -> int:
        return self._library.handle(self._words[name])

    def _count(self, word: int) -> int:
        return word if self._routine.is_large else as_int(word)

    def _counts(self, name: str, length: int) -> list[int]:
        if name.endswith("counts"):
            return self._array(name, length, 8 if self._routine.is_large else 4)
        return [self._count(self._words[name])] * length

    def _array(self, name: str, length: int, size: int) -> list[int]:
        """Zeros if it cannot be read, which is for MPI to report."""
        content = self._process.try_read(self._words[name], length * size)
        return read_integers(content, size) if content else [0] * length

    def packed_block(self) -> Block | None:
        """What MPI_Pack is about to write, or MPI_Unpack to read."""
        buffer = next((each for each in self._routine.buffers if each.address == "packed"), None)
        count = self._count(self._words["count"]) if buffer else 0
        if buffer is None or count <= 0:
            return None
        (position,) = self._array("position", 1, 8 if self._routine.is_large else 4)
        size = count * self._types.layout(self._handle("type")).size
        byte = self._library.constant(self._library.abi.byte)
        return Block(buffer.access, "packed", position, size, byte)


def read_integers(content: bytes, size: int) -> list[int]:
    view = memoryview(content)
    return list(view.cast("q") if size == 8 else view.cast("i"))
