"""Decoding a call site once, for as long as it keeps passing the same kinds of item."""

from __future__ import annotations

from typing import Final

from tofrom.abi.arguments import Arguments, Repaired
from tofrom.abi.derived_types import DerivedTypes
from tofrom.abi.flang import empty_if_absent
from tofrom.abi.maps import COLUMNS, decode
from tofrom.abi.names import Names
from tofrom.mapping.items import Directive, DirectiveKind, Item
from tofrom.native.access import Process
from tofrom.native.journal import Journal

_PLACE_COLUMNS: Final = 3  # base, begin and size; the others give a row's kind
_RECENT_SITES: Final = 256


class _Site:
    """The last arguments of a directive, and which row each of their parts came from."""

    def __init__(self, arguments: Arguments, snapshot: bytes, ident: int) -> None:
        self.arguments = arguments
        self.ident = ident
        self.snapshot = snapshot
        self.kinds = snapshot[len(snapshot) // COLUMNS * _PLACE_COLUMNS :]
        self._item_rows: list[int] = []
        self._parameter_rows: list[int] = []
        if arguments.movable:
            numbers = {item: row for row, item in enumerate(arguments.rows)}
            self._item_rows = [numbers[item] for item in arguments.items]
            self._parameter_rows = [numbers[item] for item in arguments.parameters]

    def can_move_to(self, snapshot: bytes) -> bool:
        return (
            self.arguments.movable
            and len(snapshot) == len(self.snapshot)
            and snapshot.endswith(self.kinds)
        )

    def move_to(self, snapshot: bytes, words: list[int]) -> None:
        """The items are new ones, since subscribers keep those of earlier constructs."""
        self.snapshot = snapshot
        arguments = self.arguments
        rows = arguments.rows
        for row, old in enumerate(rows):
            at = row * _PLACE_COLUMNS
            rows[row] = Item(words[at], words[at + 1], words[at + 2], old.flags, old.name)
            empty_if_absent(rows[row])
        for position, row in enumerate(self._item_rows):
            arguments.items[position] = rows[row]
            rows[row].position = position
        for position, row in enumerate(self._parameter_rows):
            arguments.parameters[position] = rows[row]
        for position, row in enumerate(arguments.attach_rows):
            request = arguments.attach_requests[position]
            source = rows[row]
            request.pointer = source.base
            request.pointee = source.begin
            request.size = source.size


class _Launch:
    """The last arguments of a kernel whose rows lead into memory, such as Fortran's descriptors."""

    def __init__(
        self, arguments: Arguments, snapshot: bytes, arrays: int, reads: bytearray, mappers: int
    ) -> None:
        self.arguments = arguments
        self.snapshot = snapshot
        self.arrays = arrays
        self.reads = reads
        self.mappers = mappers


class Decoder:
    def __init__(self, process: Process) -> None:
        self._process = process
        self.types = DerivedTypes(process)
        self.names = Names(process, self.types)
        self._sites: dict[Directive, _Site] = {}
        # By their callers' low bits. A dictionary would need an address made into an object.
        self._recent: list[_Site | None] = [None] * _RECENT_SITES
        self._launches: dict[Directive, _Launch] = {}
        self._journal = Journal(process)
        self.repairs: dict[Directive, Repaired] = {}

    def arguments(
        self, kind: DirectiveKind, caller: int, ident: int, arrays: int, count: int
    ) -> Arguments:
        """`arrays` points to the pointers to bases, begins, sizes, types, names and mappers."""
        process = self._process
        snapshot = process.copy_columns(arrays, COLUMNS, count)
        site = self._site_at(kind, caller, ident)
        if site is not None and not site.arguments.running:
            if site.snapshot == snapshot:
                return self._with_current_pointers(site.arguments)
            if site.can_move_to(snapshot):
                site.move_to(snapshot, process.read_columns(arrays, _PLACE_COLUMNS, count))
                return self._with_current_pointers(site.arguments)
        directive = self.names.directive_at(kind, caller, ident)
        if kind is DirectiveKind.TARGET:
            arguments = self._decode_launch(directive, snapshot, arrays, count)
        else:
            arguments = decode(process, self.names, directive, arrays, count)
        if arguments.repaired is not None:
            self.repairs[directive] = arguments.repaired
        if arguments.repeatable:
            self._sites[directive] = _Site(arguments, snapshot, ident)
            self._recent[caller & _RECENT_SITES - 1] = None
        return arguments

    def _site_at(self, kind: DirectiveKind, caller: int, ident: int) -> _Site | None:
        site = self._recent[caller & _RECENT_SITES - 1]
        if site is None or site.arguments.directive.caller != caller or site.ident != ident:
            site = self._sites.get(self.names.directive_at(kind, caller, ident))
            self._recent[caller & _RECENT_SITES - 1] = site
        return site

    def _decode_launch(
        self, directive: Directive, snapshot: bytes, arrays: int, count: int
    ) -> Arguments:
        """Looking at the words that decided the last one is far quicker than decoding them."""
        last, mappers = self._launches.get(directive), len(self.types.mappers)
        if (
            last is not None
            and not last.arguments.running
            and last.snapshot == snapshot
            and last.arrays == arrays
            and last.mappers == mappers
            and self._journal.holds(last.reads)
        ):
            return last.arguments
        self._journal.begin()
        try:
            arguments = decode(self._process, self.names, directive, arrays, count)
        finally:
            reads = self._journal.end()
        if not arguments.repeatable and not arguments.runs_mapper:
            self._launches[directive] = _Launch(arguments, snapshot, arrays, reads, mappers)
        return arguments

    def forget(self) -> None:
        """A library is going away, and another may take its addresses."""
        self.names = Names(self._process, self.types)
        self.types.forget()
        self._sites.clear()
        self.repairs.clear()
        self._recent = [None] * _RECENT_SITES
        self._launches.clear()

    def _with_current_pointers(self, arguments: Arguments) -> Arguments:
        for request in arguments.attach_requests:
            request.value = self._process.read_word(request.pointer)
        return arguments
