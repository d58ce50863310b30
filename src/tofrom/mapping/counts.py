"""Rule 1: a construct counts each entry once, however many of its items lie in it."""

from __future__ import annotations

from typing import Final

from tofrom.mapping.entries import Entry
from tofrom.mapping.items import DELETE, HOLD, IMPLIED, LOOKUP, Item
from tofrom.mapping.table import Table

_NAMED: Final = 1
_IMPLIED_PART: Final = 2
_IMPLIED_WHOLE: Final = 4
_HELD: Final = 8
_DELETED: Final = 16
_HOLD_DELETED: Final = 32


def touched(table: Table, items: list[Item]) -> list[Entry]:
    """The entries to count, each marked with what the items ask of it."""
    entries: list[Entry] = []
    for item in items:
        entry = item.entry
        if entry is None or entry.permanent or item.flags & LOOKUP:
            continue
        if entry.step != table.step:
            entry.step = table.step
            entry.marks = 0
            entries.append(entry)
        entry.marks |= _marks_of(item, entry)
    return entries


def _marks_of(item: Item, entry: Entry) -> int:
    flags = item.flags
    if flags & HOLD:
        return _HELD | _HOLD_DELETED if flags & DELETE else _HELD
    deleted = _DELETED if flags & DELETE else 0
    if not flags & IMPLIED:
        return _NAMED | deleted
    if item.begin <= entry.begin and entry.end <= item.begin + item.size:
        return _IMPLIED_WHOLE | deleted
    return _IMPLIED_PART  # map(delete: v%p) must not delete the rest of v


def acquire(entry: Entry) -> None:
    marks = entry.marks
    if marks & _HELD:
        entry.hold_count += 1
    if marks & _NAMED:
        entry.count += 1
    elif marks & (_IMPLIED_PART | _IMPLIED_WHOLE):
        entry.count += 1
        entry.implied_count += 1


def release(entry: Entry) -> bool:
    """Drop the marked references, and say whether none is left."""
    marks = entry.marks
    if marks & _HELD:
        entry.hold_count = 0 if marks & _HOLD_DELETED else max(entry.hold_count - 1, 0)
    if marks & _DELETED:
        entry.count = 0
    elif marks & _NAMED:
        entry.count = max(entry.count - 1, 0)
    elif marks & (_IMPLIED_PART | _IMPLIED_WHOLE) and entry.implied_count:
        entry.count -= 1
        entry.implied_count -= 1
    elif marks & _IMPLIED_WHOLE:
        entry.count = max(entry.count - 1, 0)
    entry.implied_count = min(entry.implied_count, entry.count)
    return entry.count == 0 and entry.hold_count == 0
