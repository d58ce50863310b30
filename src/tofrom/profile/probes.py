"""Finding out which bytes are read, which the checker's states do not say.

A probe makes a range SPECIAL, so that the inline test calls a hook at the first access to each
byte. The hook notes the access and puts the state back before the checker looks at it.
"""

from __future__ import annotations

from typing import NamedTuple

from tofrom.native.access import Process
from tofrom.native.layout import BAD, HOST_SIDE, OWN, PROBE_END, PROBE_WORDS, SPECIAL, SYNCED
from tofrom.native.shadow import Shadow


class Touches(NamedTuple):
    """What kernels did with a range. They touched nothing outside the offsets `low` to `high`."""

    read: bool
    overwritten: bool  # all of it, before any read
    low: int
    high: int


class Probe:
    def __init__(self, process: Process, shadow: Shadow, begin: int, end: int, slot: int) -> None:
        self._process = process
        self._shadow = shadow
        self.begin = begin
        self.end = end
        self._slot = slot

    def close_on_device(self) -> Touches:
        _, _, low, high, read = self._process.read_words(self._slot, PROBE_WORDS)
        size = self.end - self.begin
        waiting = self._shadow.has_state(self.begin, self.end, SPECIAL)
        self._shadow.replace_state(self.begin, size, SPECIAL, SYNCED)
        self._process.write_words(self._slot + PROBE_END, [0])
        if low >= high:
            low = high = self.begin
        # The host's writes take bytes out of the probe, and a kernel may then have written those.
        if self._shadow.has_state(self.begin, low, OWN) or self._shadow.has_state(
            high, self.end, OWN
        ):
            return Touches(read != 0, False, 0, size)
        overwritten = not (read or waiting or self._shadow.has_state(self.begin, self.end, BAD))
        return Touches(read != 0, overwritten, low - self.begin, high - self.begin)

    def close_on_host(self) -> bool:
        """Says whether the host touched the range."""
        touched = self._process.read_words(self._slot, PROBE_WORDS)[-1] != 0
        if not touched:
            self._shadow.replace_state(self.begin, self.end - self.begin, SPECIAL, OWN)
        self._process.write_words(self._slot + PROBE_END, [0])
        return touched


class Probes:
    def __init__(self, process: Process, shadow: Shadow) -> None:
        self._process = process
        self._shadow = shadow
        self._open = process.function("tofrom_open_probe")

    def open_on_device(self, device: int, address: int, size: int) -> Probe | None:
        """For bytes that were just copied in. None if there are too many probes."""
        return self._open_over(device, address, size, SYNCED)

    def open_on_host(self, begin: int, size: int) -> Probe | None:
        """For bytes that are no longer mapped."""
        if any(
            self._shadow.has_state(begin, begin + size, each) for each in (SYNCED, BAD, SPECIAL)
        ):
            return None
        return self._open_over(HOST_SIDE, begin, size, OWN)

    def _open_over(self, side: int, begin: int, size: int, state: int) -> Probe | None:
        slot = self._open(side, begin, size)
        if not slot:
            return None
        self._shadow.replace_state(begin, size, state, SPECIAL)
        return Probe(self._process, self._shadow, begin, begin + size, slot)
