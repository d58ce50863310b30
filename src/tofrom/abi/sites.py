"""Decoding a call site once, for as long as it keeps passing the same kinds of item."""

from __future__ import annotations

from typing import Final

from tofrom.abi.arguments import Arguments
from tofrom.abi.maps import COLUMNS, decode
from tofrom.mapping.items import LOOKUP, Directive, Item
from tofrom.native.bridge import copy_columns, read_columns, read_word

_PLACE_COLUMNS: Final = 3  # base, begin and size; the others give a row's kind


class _Site:
    """The last arguments of a directive, and which row each of their parts came from."""

    def __init__(self, arguments: Arguments, snapshot: bytes) -> None:
        self.arguments = arguments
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

    def move_to(self, snapshot: bytes, arrays: int) -> None:
        """The items are new ones, since observers keep those of earlier constructs."""
        self.snapshot = snapshot
        arguments = self.arguments
        rows = arguments.rows
        words = read_columns(arrays, _PLACE_COLUMNS, len(rows))
        for row, old in enumerate(rows):
            at = row * _PLACE_COLUMNS
            rows[row] = Item(words[at], words[at + 1], words[at + 2], old.flags, old.name)
        for position, row in enumerate(self._item_rows):
            arguments.items[position] = rows[row]
        for position, row in enumerate(self._parameter_rows):
            arguments.parameters[position] = rows[row]
        for position, row in enumerate(arguments.attach_rows):
            link = arguments.attach_requests[position]
            source = rows[row]
            link.pointer = source.base
            link.pointee = source.begin
            link.size = source.size


_sites: Final[dict[Directive, _Site]] = {}


def arguments_of(directive: Directive, arrays: int, count: int) -> Arguments:
    snapshot = copy_columns(arrays, COLUMNS, count)
    site = _sites.get(directive)
    if site is not None and not site.arguments.running:
        if site.snapshot == snapshot:
            return _afresh(site.arguments)
        if site.can_move_to(snapshot):
            site.move_to(snapshot, arrays)
            return _afresh(site.arguments)
    arguments = decode(directive, arrays, count)
    if arguments.repeatable:
        _sites[directive] = _Site(arguments, snapshot)
    return arguments


def _afresh(arguments: Arguments) -> Arguments:
    for item in arguments.items:
        item.flags &= ~LOOKUP  # planning sets it
    for link in arguments.attach_requests:
        link.value = read_word(link.pointer)
    return arguments


def forget_sites() -> None:
    _sites.clear()
