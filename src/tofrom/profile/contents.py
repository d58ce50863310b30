"""What the two sides hold: by the byte states where there are any, and by content."""

from __future__ import annotations

from typing import Final, Protocol

from tofrom.events.environment import Environment
from tofrom.mapping.entries import Entry
from tofrom.mapping.plan import Copy
from tofrom.native.access import Process
from tofrom.native.layout import BAD, CALL_WITHOUT_GIL, OWN, POISON
from tofrom.native.shadow import Shadow
from tofrom.profile.probes import Probes

UNKNOWN: Final = 0


class Tracking(Protocol):
    """Whoever keeps the byte states up to date."""

    def is_tracked(self, entry: Entry) -> bool: ...
    def is_mapped(self, begin: int, end: int) -> bool: ...
    def bounds_of(self, entry: Entry) -> list[tuple[int, int]]: ...


class Contents:
    def __init__(self, process: Process) -> None:
        self.tracking: Tracking | None = None
        self.shadow = Shadow(process)
        self.probes = Probes(process, self.shadow)
        self.is_newly_written = process.function("tofrom_is_newly_written")
        self._process = process
        self._are_equal = process.bind("tofrom_are_equal", CALL_WITHOUT_GIL)
        self._hash = process.bind("tofrom_hash", CALL_WITHOUT_GIL)

    def is_tracked(self, environment: Environment, entry: Entry) -> bool:
        """Whether the entry's bytes have states, kept apart from the host's."""
        tracking = self.tracking
        return tracking is not None and tracking.is_tracked(entry) and not environment.table.unified

    def changes_nothing(self, environment: Environment, copy: Copy) -> bool:
        """Equal bytes that somebody wrote are a coincidence, but only states can tell."""
        window = environment.device.window_of(copy.device)
        if window is None or not self._are_equal(copy.begin, copy.device + window, copy.size):
            return False
        return not self.is_tracked(environment, copy.entry) or not any(
            self.shadow.has_state(begin, begin + copy.size, state)
            for begin in (copy.begin, copy.device)
            for state in (OWN, BAD)
        )

    def hash_on_host(self, entry: Entry) -> int:
        return self._hash(entry.begin, entry.end - entry.begin)

    def hash_on_device(self, environment: Environment, entry: Entry) -> int:
        window = environment.device.window_of(entry.device)
        if window is None:
            return UNKNOWN
        return self._hash(entry.device + window, entry.end - entry.begin)

    def is_unwritten(self, environment: Environment, address: int, size: int) -> bool:
        """Whether device storage still holds the poison that it was filled with."""
        window = environment.device.window_of(address)
        if window is None or self._process.try_read(address + window, 1) != bytes([POISON]):
            return False
        return self._are_equal(address + window, address + window + 1, size - 1) != 0
