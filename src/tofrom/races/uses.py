"""The bytes that one construct has used, and which of them another use conflicts with."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterable, Iterator

from tofrom.events.environment import Environment
from tofrom.races.evidence import MAPS, NEEDS, UNMAPS, Use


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
        self._sorted: _Sorted | None = None

    def add(self, uses: Iterable[Use]) -> None:
        self.all += uses
        self._sorted = None

    def overlapping(self, side: Environment | None, begin: int, end: int) -> Iterator[Use]:
        self._sorted = self._sorted or _Sorted(self.all)
        found = self._sorted.overlapping(begin, end)
        return (use for use in found if use.side is side and is_live(use))


def is_live(use: Use) -> bool:
    """Freed device storage may have been given to something else."""
    allocation = use.storage.allocation
    return use.side is None or allocation is None or allocation.live


def conflict(pending: Use, later: Use) -> bool:
    """For uses that overlap. Mapping is atomic, and comes out the same in either order."""
    if NEEDS in (pending.action, later.action) or UNMAPS in (pending.action, later.action):
        return (pending.action, later.action) == (NEEDS, UNMAPS)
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
