"""Host libraries that stand in for a GPU's, under --device-library.

When one faults on a device's memory, we let the host reach that allocation until the call returns.
Pointers need no translating, so plans, batches of pointers and the library's threads all work.
"""

from __future__ import annotations

import os
from typing import Final

from tofrom.devices.traps import Trap
from tofrom.events.environment import Environment
from tofrom.events.stream import Subscriber
from tofrom.libraries.buffers import Buffers, Snapshot, device_at
from tofrom.mapping.ranges import Span
from tofrom.native.access import Process
from tofrom.native.layout import PAGE_SIZE

_SYSTEM: Final = ("c", "m", "stdc++", "omp", "gomp", "tofrom")


def libraries_in(process: Process, frames: list[int]) -> list[tuple[str, int]]:
    """The frames before the executable's, each with its library: `blas` for libblas.so.3."""
    found = []
    for frame in frames:
        _, path = process.file_at(frame) or (0, "")
        if not path:
            break
        name = os.path.basename(path).partition(".so")[0].removeprefix("lib")
        if name not in _SYSTEM:
            found.append((name, frame))
    return found


class StandIns(Subscriber):
    """`buffers` is None without checks."""

    def __init__(
        self,
        process: Process,
        environments: list[Environment | None],
        buffers: Buffers | None,
        names: list[str],
    ) -> None:
        self._process = process
        self._environments = environments
        self._buffers = buffers
        self._names = [name.partition(".so")[0].removeprefix("lib") for name in names]
        self._open: dict[int, tuple[Span, Snapshot | None]] = {}  # by the storage's address
        self._open_pages = process.function("tofrom_open_pages")
        self._close_pages = process.function("tofrom_close_pages")

    def admit(self, trap: Trap) -> bool:
        """Says whether the access that faulted can now be made."""
        on_stack = libraries_in(self._process, trap.frames)
        environment = device_at(self._environments, trap.address)
        if environment is None or not any(n in each for n in self._names for each, _ in on_stack):
            return False
        storage = _storage_at(environment, trap.address)
        if storage is None:
            return False
        if storage.begin in self._open:  # for another of the library's threads
            pages = self._open[storage.begin][0]
            return pages.begin <= trap.address < pages.end
        window, size = environment.device.window_of(trap.address) or 0, storage.end - storage.begin
        pages = Span(storage.begin & -PAGE_SIZE, (storage.end + PAGE_SIZE - 1) & -PAGE_SIZE)
        snapshot = Snapshot(self._process, storage.begin, size, window) if self._buffers else None
        self._open[storage.begin] = (pages, snapshot)
        return bool(self._open_pages(pages.begin, pages.end - pages.begin, window))

    def close(self, caller: int = 0) -> None:
        while self._open:
            pages, snapshot = self._open.popitem()[1]
            self._close_pages(pages.begin, pages.end - pages.begin)
            if snapshot is not None and self._buffers is not None:
                self._buffers.write_changes(snapshot, caller)
                self._buffers.reconcile()

    def construct_began(self, event: object) -> None:
        """A program without checks does not tell us when the call returned."""
        self.close()

    transfer_began = freed = construct_began


def _storage_at(environment: Environment, address: int) -> Span | None:
    """A live allocation, or a declare target variable."""
    if allocation := environment.device.allocation_at(address):
        is_inside = allocation.live and allocation.holds(address, 1)
        return Span(allocation.address, allocation.address + allocation.size) if is_inside else None
    for library in environment.libraries.values():
        for entry in library.declared:
            if 0 <= address - entry.device < entry.end - entry.begin:
                return Span(entry.device, entry.device + entry.end - entry.begin)
    return None
