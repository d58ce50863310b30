"""What the two sides hold: by the checker's states where there are any, and by content."""

from __future__ import annotations

from typing import Final

from tofrom.check.shadow import BAD, OWN
from tofrom.mapping.entries import Entry
from tofrom.mapping.plan import Copy
from tofrom.native.bridge import bind
from tofrom.native.memory import try_read
from tofrom.profile.probes import has_state
from tofrom.runtime import observers
from tofrom.runtime.environment import Environment

_are_equal: Final = bind("tofrom_are_equal", 1)
_hash: Final = bind("tofrom_hash", 1)

UNKNOWN: Final = 0
_POISON: Final = b"\xfa"


def is_tracked(environment: Environment, entry: Entry) -> bool:
    """Whether the entry's bytes have states, kept apart from the host's."""
    checker = observers.checker
    record = None if checker is None else checker.records.live.get(entry)
    return record is not None and record.tracked and not environment.table.unified


def changes_nothing(environment: Environment, copy: Copy) -> bool:
    """Equal bytes that somebody wrote are a coincidence, but only states can tell."""
    window = environment.device.window_of(copy.device)
    if window is None or not _are_equal(copy.begin, copy.device + window, copy.size):
        return False
    return not is_tracked(environment, copy.entry) or not any(
        has_state(begin, begin + copy.size, state)
        for begin in (copy.begin, copy.device)
        for state in (OWN, BAD)
    )


def hash_on_host(entry: Entry) -> int:
    return _hash(entry.begin, entry.end - entry.begin)


def hash_on_device(environment: Environment, entry: Entry) -> int:
    window = environment.device.window_of(entry.device)
    return UNKNOWN if window is None else _hash(entry.device + window, entry.end - entry.begin)


def is_unwritten(environment: Environment, address: int, size: int) -> bool:
    """Whether device storage still holds the poison that the checker filled it with."""
    window = environment.device.window_of(address)
    if window is None or try_read(address + window, 1) != _POISON:
        return False
    return _are_equal(address + window, address + window + 1, size - 1) != 0
