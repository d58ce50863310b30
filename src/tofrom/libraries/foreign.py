"""Noticing what a library that we know nothing about has written to mapped storage."""

from __future__ import annotations

from _thread import get_ident
from typing import Final

from tofrom.check.records import Records
from tofrom.events.stream import Subscriber
from tofrom.libraries.buffers import Buffers, Snapshot
from tofrom.native.access import Process
from tofrom.native.layout import PAGE_SIZE

# How many bytes are copied for one call, and in the whole run. A small mapping counts as a page.
_MOST_AT_ONCE: Final = 256 << 20
_MOST_IN_ALL: Final = 4 << 30


class ForeignWrites(Subscriber):
    def __init__(self, process: Process, buffers: Buffers, records: Records) -> None:
        self._process = process
        self._buffers = buffers
        self._records = records
        self._snapshots: dict[int, list[Snapshot]] = {}  # by thread
        self._allowance = _MOST_IN_ALL

    def called(self) -> bool:
        """Says whether anything is watched."""
        snapshots, room = [], min(_MOST_AT_ONCE, self._allowance)
        for record in self._records.live.values():
            size = record.end - record.begin
            if room < PAGE_SIZE:
                break
            if record.tracked and not record.freed and size <= room:
                snapshots.append(Snapshot(self._process, record.begin, size, 0))
                room -= max(size, PAGE_SIZE)
                self._allowance -= max(size, PAGE_SIZE)
        self._snapshots[get_ident()] = snapshots
        return bool(snapshots)

    def returned(self, caller: int) -> None:
        for snapshot in self._snapshots.pop(get_ident(), []):
            self._buffers.write_changes(snapshot, caller)

    def construct_began(self, event: object) -> None:
        """A callback or another thread offloads, so a change need no longer be the library's."""
        self._snapshots.clear()

    transfer_began = construct_began
