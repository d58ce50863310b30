"""The memory of MPI windows, which other ranks write without any call of this one's."""

from __future__ import annotations

from typing import Final

from tofrom.events.environment import Environment
from tofrom.libraries.buffers import Buffers, Snapshot, device_at
from tofrom.native.access import Process
from tofrom.native.layout import BAD, SYNCED
from tofrom.native.shadow import Shadow

_WIDEST: Final = 256 << 20


class _Window:
    def __init__(self) -> None:
        self.parts: dict[int, Snapshot] = {}  # by address, as of the last synchronisation
        self.was_accessed = False  # by this rank, since then
        self.was_stale = False  # in some byte, then


class Windows:
    """Each method takes a window's handle."""

    def __init__(
        self, process: Process, environments: list[Environment | None], buffers: Buffers
    ) -> None:
        self._process = process
        self._environments = environments
        self._buffers = buffers
        self._shadow = Shadow(process)
        self._windows: dict[int, _Window] = {}

    def expose(self, handle: int, base: int, size: int) -> None:
        """A size of zero takes the memory at `base` out of the window."""
        parts = self._windows.setdefault(handle, _Window()).parts
        parts.pop(base, None)
        if 0 < size <= _WIDEST:
            environment = device_at(self._environments, base)
            offset = environment.device.window_of(base) if environment else 0
            parts[base] = Snapshot(self._process, base, size, offset or 0)

    def accessed(self, handle: int) -> None:
        if window := self._windows.get(handle):
            window.was_accessed = True

    def forget(self, handle: int) -> None:
        self._windows.pop(handle, None)

    def synchronize(self, handle: int, caller: int, *, is_fence: bool) -> None:
        """What has changed was written. A stale byte may have been too, with the value that it had.

        So stale bytes are forgiven, except at a fence that only opens an epoch. That is taken to
        be one before which this rank made no access, and the bytes have only just gone stale.
        Thus a put from a stale part of the window is still found.
        """
        window = self._windows.get(handle)
        if window is None:
            return
        forgives = not is_fence or window.was_accessed or window.was_stale
        window.was_accessed = window.was_stale = False
        self._buffers.reconcile()
        for begin, part in list(window.parts.items()):
            size = len(part.content)
            # Copying a large window at each flush is slow, and only mapped bytes need it.
            if any(self._shadow.has_state(begin, begin + size, each) for each in (SYNCED, BAD)):
                self._buffers.write_changes(part, caller)
                window.parts[begin] = Snapshot(self._process, begin, size, part.window)
                if forgives:
                    self._shadow.replace_state(begin, size, BAD, SYNCED)
                window.was_stale |= self._shadow.has_state(begin, begin + size, BAD)
        self._buffers.reconcile()
