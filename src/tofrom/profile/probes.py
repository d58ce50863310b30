"""Finding out which bytes are read, which the checker's states do not say.

A probe makes a range SPECIAL, so that the inline test calls a hook at the first access to each
byte. The hook notes the access and puts the state back before the checker looks at it.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from tofrom.check import shadow
from tofrom.check.shadow import BAD, HOST_LIST, OWN, SPECIAL, SYNCED
from tofrom.native.bridge import bind, read_words, write_words

_open: Final = bind("tofrom_open_probe", 0)
is_newly_written: Final = bind("tofrom_is_newly_written", 0)

_END: Final = 8
_WORDS: Final = 5


class Touches(NamedTuple):
    """What kernels did with a range. They touched nothing outside the offsets `low` to `high`."""

    read: bool
    overwritten: bool  # all of it, before any read
    low: int
    high: int


class Probe:
    def __init__(self, begin: int, end: int, slot: int) -> None:
        self.begin = begin
        self.end = end
        self._slot = slot

    def close_on_device(self) -> Touches:
        _, _, low, high, read = read_words(self._slot, _WORDS)
        size = self.end - self.begin
        waiting = has_state(self.begin, self.end, SPECIAL)
        shadow.replace_state(self.begin, size, SPECIAL, SYNCED)
        write_words(self._slot + _END, [0])
        if low >= high:
            low = high = self.begin
        # The host's writes take bytes out of the probe, and a kernel may then have written those.
        if has_state(self.begin, low, OWN) or has_state(high, self.end, OWN):
            return Touches(read != 0, False, 0, size)
        overwritten = not (read or waiting or has_state(self.begin, self.end, BAD))
        return Touches(read != 0, overwritten, low - self.begin, high - self.begin)

    def close_on_host(self) -> bool:
        """Says whether the host touched the range."""
        touched = read_words(self._slot, _WORDS)[-1] != 0
        if not touched:
            shadow.replace_state(self.begin, self.end - self.begin, SPECIAL, OWN)
        write_words(self._slot + _END, [0])
        return touched


def open_on_device(device: int, address: int, size: int) -> Probe | None:
    """For bytes that were just copied in. None if there are too many probes."""
    return _open_over(device, address, size, SYNCED)


def open_on_host(begin: int, size: int) -> Probe | None:
    """For bytes that are no longer mapped."""
    if any(has_state(begin, begin + size, state) for state in (SYNCED, BAD, SPECIAL)):
        return None
    return _open_over(HOST_LIST, begin, size, OWN)


def _open_over(side: int, begin: int, size: int, state: int) -> Probe | None:
    slot = _open(side, begin, size)
    if not slot:
        return None
    shadow.replace_state(begin, size, state, SPECIAL)
    return Probe(begin, begin + size, slot)


def has_state(begin: int, end: int, state: int) -> bool:
    return begin < end and shadow.find_state(begin, end - begin, state) != 0
