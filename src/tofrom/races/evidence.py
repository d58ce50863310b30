"""What the race detectors notice."""

from __future__ import annotations

from typing import NamedTuple

from tofrom.devices.arena import Allocation
from tofrom.devices.traps import Trap
from tofrom.events.environment import Environment
from tofrom.events.evidence import Access, Evidence
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive, Item
from tofrom.native.access import Process
from tofrom.native.layout import ACCESS_IS_ATOMIC, ACCESS_WRITES, PARTY_WORDS, TRAP_PARTIES


class Party(NamedTuple):
    """One of a race's two accesses. -1 means no team, thread or iteration, and 0 no task."""

    site: int
    how: int
    team: int
    thread: int
    task: int
    first_iteration: int
    last_iteration: int

    @property
    def writes(self) -> bool:
        return bool(self.how & ACCESS_WRITES)

    @property
    def is_atomic(self) -> bool:
        return bool(self.how & ACCESS_IS_ATOMIC)


def parties_of(process: Process, trap: Trap) -> tuple[Party, Party]:
    words = process.read_words(trap.record + TRAP_PARTIES, 2 * PARTY_WORDS)
    return Party(*words[:PARTY_WORDS]), Party(*words[PARTY_WORDS:])


class Storage(NamedTuple):
    """What holds a byte, as far as that is known. `address` is the host's if there is an entry."""

    address: int
    entry: Entry | None = None
    allocation: Allocation | None = None


def storage_at(environment: Environment, address: int) -> Storage:
    allocation = environment.device.allocation_at(address)
    if allocation is not None and allocation.holds(address, 1):
        entries = [allocation.entry] if allocation.entry else []
    else:
        allocation = None
        entries = [each for library in environment.libraries.values() for each in library.declared]
        entries += environment.table.entries.overlapping(address, address + 1)
    for entry in entries:
        if 0 <= address - entry.device < entry.end - entry.begin:
            return Storage(entry.begin + (address - entry.device), entry, allocation)
    return Storage(address, None, allocation)


class KernelRace(Evidence):
    """`parameter` is a scalar that OpenMP shares, although Clang gives each thread a copy."""

    def __init__(
        self, access: Access, parties: tuple[Party, Party], storage: Storage, parameter: Item | None
    ) -> None:
        self.access = access
        self.earlier, self.later = parties
        self.storage = storage
        self.parameter = parameter
        self.is_benign = bool(access.trap.detail) and parameter is None
        self.is_local = bool(access.trap.stack)


class Deadlock(Evidence):
    def __init__(self, access: Access, waiter: Party) -> None:
        self.access = access
        self.waiter = waiter


class Call(NamedTuple):
    """A call to a library's `routine` that returns to `caller`."""

    routine: str
    caller: int


class Use(NamedTuple):
    """Bytes that are read or written, on a device or, for None, the host.

    `site` is the kernel's instruction, or 0 for a copy. `storage` is of the first byte. Where the
    bytes have gaps, `pieces` has the address and the length of an array of struct piece.
    """

    side: Environment | None
    begin: int
    end: int
    writes: bool
    origin: Directive | Call | Access
    storage: Storage
    action: str
    site: int = 0
    is_atomic: bool = False
    rewrites: bool = False  # it stores the bytes, but perhaps only the values that they have
    pieces: tuple[int, int] | None = None


# The actions of a use. A copy that only maps or unmaps depends on the count, and an update not.
RUNS = "runs"
MAPS = "maps"
UPDATES = "updates"
NEEDS = "needs"  # a kernel finds the entry present, and does not map it itself
UNMAPS = "unmaps"
LENDS = "lends"  # the program has handed the bytes to a library


class PendingRace(Evidence):
    """`later` conflicts with `pending`, which nothing has waited for, first at `address`.

    `stack` is the number of the calls that led to `pending`, or 0.
    """

    def __init__(
        self, pending: Use, later: Use, address: int, stack: int, *, is_in_host_task: bool
    ) -> None:
        self.pending = pending
        self.later = later
        self.address = address
        self.stack = stack
        self.is_in_host_task = is_in_host_task

    def site(self) -> object:
        later, entry = self.later.origin, self.pending.storage.entry
        where = tuple(later.trap.frames[:1]) if isinstance(later, Access) else later
        return (PendingRace, self.pending.origin, where, entry and entry.name)
