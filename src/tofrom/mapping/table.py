"""One device's data environment: which host storage is present, and where."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.ranges import RangeIndex

CONFLICT_POLICIES: Final = ("error", "skip", "during-kernels")


class Allocator:
    """Where separate storage comes from."""

    def allocate_for(self, entry: Entry) -> int:
        """Return a device address that is aligned as `entry.begin` is, or raise."""
        raise NotImplementedError

    def free_for(self, entry: Entry) -> None:
        raise NotImplementedError


class DelegatingAllocator(Allocator):
    """For modules that mypyc does not compile, since they cannot subclass a compiled class."""

    def __init__(self, allocate: Callable[[Entry], int], free: Callable[[Entry], None]) -> None:
        self._allocate = allocate
        self._free = free

    def allocate_for(self, entry: Entry) -> int:
        return self._allocate(entry)

    def free_for(self, entry: Entry) -> None:
        self._free(entry)


class Table:
    def __init__(
        self,
        allocator: Allocator,
        *,
        unified: bool = False,
        on_conflict: str = "error",
        always_attach: bool = False,
    ) -> None:
        self.allocator = allocator
        self.unified = unified
        self.on_conflict = on_conflict
        self.always_attach = always_attach
        self.entries: RangeIndex[Entry] = RangeIndex()
        self.deferred: list[Attachment] = []

    def add(self, entry: Entry) -> None:
        entry.live = True
        self.entries.add(entry)

    def remove(self, entry: Entry) -> None:
        entry.live = False
        self.entries.remove(entry)

    def match(self, address: int) -> Entry | None:
        """The entry that a pointer value belongs to (OpenMP 5.2, 5.8.6).

        After map(p[4:4]), p itself matches, though it points below the mapped part.
        """
        above = self.entries.after(address)
        if above is not None and (above.begin <= address or above.base <= address):
            return above
        below = self.entries.before(address)
        return below if below is not None and address <= below.base else None

    def deferred_attachments(self) -> list[Attachment]:
        """The shared pointers that must hold a device address while a kernel runs."""
        self.deferred = [
            attachment
            for attachment in self.deferred
            if attachment.holder.live
            and attachment.leads_somewhere()
            and attachment in attachment.holder.attachments_in(attachment.begin, attachment.end)
        ]
        return self.deferred
