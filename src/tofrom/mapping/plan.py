"""What a device must do to carry out one construct."""

from __future__ import annotations

from typing import Any, Final, TypeVar

from tofrom.compilation import mypyc_attr
from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.faults import MappingFault
from tofrom.mapping.items import POINTER_SIZE, Item

_T = TypeVar("_T")

# Most of a plan's lists stay empty, and making them would take a tenth of a directive's time.
NOTHING: Final[list[Any]] = []


def extended(values: list[_T], value: _T) -> list[_T]:
    """Append to a list that may be NOTHING."""
    if not values:
        return [value]
    values.append(value)
    return values


@mypyc_attr(acyclic=True, free_list_len=1)
class Copy:
    """`size` bytes at the host address `begin`, to or from their twins in `entry`."""

    def __init__(self, entry: Entry, begin: int, size: int, item: Item) -> None:
        self.entry = entry
        self.begin = begin
        self.size = size
        self.item = item
        self.device = entry.translate(begin)


@mypyc_attr(acyclic=True, free_list_len=1)
class Plan:
    """In this order: copy out, free the removed entries, copy in, write the attachments.

    The created entries already have their storage. The construct went on in spite of `faults`.
    Each list grows through `extended` alone.
    """

    def __init__(self) -> None:
        self.created: list[Entry] = NOTHING
        self.to_host: list[Copy] = NOTHING
        self.removed: list[Entry] = NOTHING
        self.to_device: list[Copy] = NOTHING
        self.attached: list[Attachment] = NOTHING
        self.faults: list[MappingFault] = NOTHING

    def copy_in(self, entry: Entry, item: Item) -> None:
        """Rule 4: go around attached pointers. A descriptor's bounds do travel this way."""
        self.to_device = _copy_around(self.to_device, entry, item, whole_descriptors=False)

    def copy_out(self, entry: Entry, item: Item) -> None:
        """Rule 4: go around whole descriptors, which the host may since have reallocated."""
        self.to_host = _copy_around(self.to_host, entry, item, whole_descriptors=True)


def _copy_around(
    copies: list[Copy], entry: Entry, item: Item, *, whole_descriptors: bool
) -> list[Copy]:
    begin = max(item.begin, entry.begin)
    end = min(item.begin + item.size, entry.end)
    if not entry.separate or begin >= end:
        return copies
    if entry.attachments is not None:
        for attachment in entry.attachments_in(begin, end):
            if attachment.begin > begin:
                copies = extended(copies, Copy(entry, begin, attachment.begin - begin, item))
            resume = attachment.end if whole_descriptors else attachment.begin + POINTER_SIZE
            begin = max(begin, resume)
    return extended(copies, Copy(entry, begin, end - begin, item)) if begin < end else copies
