"""Decoding a call site once, for as long as it keeps passing the same arrays."""

from __future__ import annotations

from typing import Final

from tofrom.abi.arguments import Arguments
from tofrom.abi.maps import decode
from tofrom.mapping.items import LOOKUP, Directive
from tofrom.native.bridge import copy_columns, read_word

_COLUMNS: Final = 6

_last: Final[dict[Directive, Arguments]] = {}


def arguments_of(directive: Directive, arrays: int, count: int) -> Arguments:
    snapshot = copy_columns(arrays, _COLUMNS, count)
    last = _last.get(directive)
    if last is not None and not last.running and last.snapshot == snapshot:
        for item in last.items:
            item.flags &= ~LOOKUP  # planning sets it
        for link in last.links:
            link.value = read_word(link.pointer)
        return last
    arguments = decode(directive, arrays, count)
    if arguments.repeatable:
        arguments.snapshot = snapshot
        _last[directive] = arguments
    return arguments


def forget_sites() -> None:
    _last.clear()
