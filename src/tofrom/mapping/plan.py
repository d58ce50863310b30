"""What a device must do to carry out one construct."""

from __future__ import annotations

from typing import Final

from tofrom.compilation import mypyc_attr
from tofrom.mapping.claims import Claim
from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.faults import MappingFault
from tofrom.mapping.items import POINTER_SIZE, Item
from tofrom.mapping.lists import NOTHING, appended

# Searching a list of this length takes less time than making a set or dictionary.
FEW: Final = 8


@mypyc_attr(acyclic=True, free_list_len=1)
class Copy:
    """`size` bytes at the host address `begin`, to or from the address `device` in `entry`."""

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
    """

    def __init__(self) -> None:
        self.entries: list[Entry | None] = []  # where each item of the construct lies
        self.claims: list[Claim] | None = None  # those that entering acquired
        self.created: list[Entry] = NOTHING
        self.to_host: list[Copy] = NOTHING
        self.removed: list[Entry] = NOTHING
        self.to_device: list[Copy] = NOTHING
        self.attached: list[Attachment] = NOTHING
        self.faults: tuple[MappingFault, ...] = ()
        self._new: set[Entry] | None = None  # `created`, once that is too long to search

    def entry_of(self, item: Item) -> Entry | None:
        """The entry that the item lies in, or that its pointer matches."""
        return self.entries[item.position] if item.position >= 0 else None

    def place(self, item: Item, entry: Entry | None) -> None:
        self.entries[item.position] = entry

    def create(self, entry: Entry) -> None:
        self.created = appended(self.created, entry)
        if self._new is not None:
            self._new.add(entry)
        elif len(self.created) > FEW:
            self._new = set(self.created)

    def remove(self, entry: Entry) -> None:
        self.removed = appended(self.removed, entry)

    def creates(self, entry: Entry) -> bool:
        """Is the entry new on this construct?"""
        if self._new is not None:
            return entry in self._new
        for created in self.created:  # noqa: SIM110, since compiled code runs this form faster
            if created is entry:
                return True
        return False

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
                copies = appended(copies, Copy(entry, begin, attachment.begin - begin, item))
            resume = attachment.end if whole_descriptors else attachment.begin + POINTER_SIZE
            begin = max(begin, resume)
    if begin < end:
        copies = appended(copies, Copy(entry, begin, end - begin, item))
    return copies
