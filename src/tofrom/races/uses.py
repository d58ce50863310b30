"""The bytes that pending work has used, and which of them another use conflicts with."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterable, Iterator

from tofrom.events.environment import Environment
from tofrom.races.evidence import LENDS, MAPS, NEEDS, UNMAPS, PendingRace, Use


class _Sorted:
    def __init__(self, uses: list[Use]) -> None:
        self._uses = sorted(uses, key=lambda use: use.begin)
        self._begins = [use.begin for use in self._uses]
        self._reaches = list(itertools.accumulate((use.end for use in self._uses), max))

    def overlapping(self, begin: int, end: int) -> Iterator[Use]:
        first = bisect.bisect_right(self._reaches, begin)
        for position in range(first, bisect.bisect_left(self._begins, end)):
            if self._uses[position].end > begin:
                yield self._uses[position]


class Uses:
    def __init__(self) -> None:
        self.all: list[Use] = []
        self.on_host: list[Use] = []
        self._sorted: _Sorted | None = None

    def add(self, uses: list[Use]) -> None:
        self.all += uses
        self.on_host += [use for use in uses if use.side is None]
        self._sorted = None

    def forget_on_host(self, begin: int, end: int) -> None:
        kept = [use for use in self.all if use.side is not None or not begin <= use.begin < end]
        self.all, self.on_host = [], []
        self.add(kept)

    def overlapping(self, side: Environment | None, begin: int, end: int) -> Iterator[Use]:
        self._sorted = self._sorted or _Sorted(self.all)
        found = self._sorted.overlapping(begin, end)
        return (use for use in found if use.side is side and is_live(use))


class Work:
    """Something that reads or writes until it is waited for."""

    def race(self, pending: Use, later: Use, address: int) -> PendingRace:
        return PendingRace(pending, later, address, 0, is_in_host_task=False)


def object_of(use: Use) -> object:
    """What is the same for all of one construct's uses of one variable, each time that it runs."""
    entry, allocation = use.storage.entry, use.storage.allocation
    if entry is not None:
        return (use.origin, entry.directive, entry.name)
    return (use.origin, use.site if allocation is None else allocation.allocated_by)


def is_live(use: Use) -> bool:
    """Freed device storage may have been given to something else."""
    allocation = use.storage.allocation
    return use.side is None or allocation is None or allocation.live


def conflict(pending: Use, later: Use) -> bool:
    """For uses that overlap. Mapping is atomic, and comes out the same in either order."""
    if later.action == UNMAPS or pending.action == NEEDS:
        return later.action == UNMAPS and pending.action in (NEEDS, LENDS)
    if pending.action == later.action == LENDS:
        # Programs let several requests write one buffer when they do not want the results.
        return pending.writes != later.writes
    if pending.action == LENDS and later.rewrites:
        return True
    return (pending.writes or later.writes) and (pending.action, later.action) != (MAPS, MAPS)


def merged_spans(uses: Iterable[Use]) -> list[int]:
    """The begin and end of each stretch that they cover, in order."""
    words: list[int] = []
    for begin, end in sorted((use.begin, use.end) for use in uses):
        if words and begin <= words[-1]:
            words[-1] = max(words[-1], end)
        else:
            words += (begin, end)
    return words
