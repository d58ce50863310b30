"""Rule 1: a construct counts each entry once, however many of its items lie in it."""

from __future__ import annotations

from typing import Final

from tofrom.mapping.entries import Entry
from tofrom.mapping.items import DELETE, HOLD, IMPLIED, LOOKUP, Item

_NAMED: Final = 1
_IMPLIED_PART: Final = 2
_IMPLIED_WHOLE: Final = 4
_HELD: Final = 8
_DELETED: Final = 16
_HOLD_DELETED: Final = 32


def mark(items: list[Item]) -> None:
    """Mark each entry to count with what the items ask of it. Counting clears the marks."""
    for item in items:
        entry = item.entry
        if entry is not None and not entry.permanent and not item.flags & LOOKUP:
            entry.marks |= _marks_of(item, entry)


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
    entry.marks = 0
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
    entry.marks = 0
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
