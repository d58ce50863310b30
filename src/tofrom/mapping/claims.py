"""What one construct does to the reference counts of one entry."""

from __future__ import annotations

from tofrom.compilation import mypyc_attr
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import DELETE, HOLD, IMPLIED, KEPT, Item


@mypyc_attr(acyclic=True, free_list_len=1)
class Claim:
    """What all the items of one construct, taken together, ask of one entry."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.named = False  # the user listed storage in it
        self.implied = False  # the compiler added storage in it
        self.implied_whole = False  # what the compiler added covers all of it
        self.deleted = False
        self.held = False  # with ompx_hold, which has a count of its own
        self.hold_deleted = False

    def include(self, item: Item) -> None:
        deletes = item.flags & DELETE != 0
        if item.flags & HOLD:
            self.held = True
            self.hold_deleted |= deletes
        elif not item.flags & IMPLIED:
            self.named = True
            self.deleted |= deletes
        else:
            self.implied = True
            # Only a whole implied item may delete: map(delete: v%p) leaves the rest of v.
            if item.begin <= self.entry.begin and self.entry.end <= item.begin + item.size:
                self.implied_whole = True
                self.deleted |= deletes

    def acquire(self) -> None:
        entry = self.entry
        if self.held:
            entry.hold_count += 1
        if entry.permanent:
            return
        if self.named:
            entry.count += 1
        elif self.implied:
            entry.count += 1
            entry.implied_count += 1

    def release(self) -> bool:
        """Drop the references, and say whether the entry is now to be removed."""
        entry = self.entry
        if self.held:
            entry.hold_count = 0 if self.hold_deleted else max(entry.hold_count - 1, 0)
        if entry.permanent:
            return False
        if self.deleted:
            entry.count = 0
        elif self.named:
            entry.count = max(entry.count - 1, 0)
        elif self.implied and entry.implied_count:
            entry.count -= 1
            entry.implied_count -= 1
        elif self.implied_whole:
            entry.count = max(entry.count - 1, 0)
        entry.implied_count = min(entry.implied_count, entry.count)
        return entry.count == 0 and entry.hold_count == 0 and not entry.flags & KEPT
