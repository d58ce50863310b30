"""Which `nowait` constructs are still pending, and which of them a new one comes after.

A construct is pending until a `taskwait`, the end of a `taskgroup`, a barrier or a dependence
covers it (OpenMP 5.2, 15.3 to 15.9). Where we cannot tell, it counts as complete.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from tofrom.native import layout
from tofrom.races.uses import Uses

MOST_PENDING: Final = 64


class Dependence(NamedTuple):
    address: int
    flags: int

    def orders(self, other: Dependence) -> bool:
        if (self.flags | other.flags) & layout.DEPENDENCE_ON_ALL:
            return True
        both_read = self.flags == other.flags == layout.DEPENDENCE_IN
        return self.address == other.address and not both_read


class Place(NamedTuple):
    """Where the host is: in which task, and inside how many parallel regions and taskgroups."""

    task: int
    level: int
    taskgroups: int


class Work:
    """One execution of a `nowait` construct, or of an asynchronous routine."""

    def __init__(self, place: Place, dependences: list[Dependence], *, is_in_task: bool) -> None:
        self.place = place
        self.dependences = dependences
        self.is_in_task = is_in_task
        self.after: set[Work] = set()
        self.uses = Uses()
        self.stack = 0


class Ordering:
    def __init__(self) -> None:
        self.pending: list[Work] = []

    def add(self, work: Work) -> None:
        work.after = self._covered_by(work.place.task, work.dependences)
        self.pending.append(work)
        if len(self.pending) > MOST_PENDING:
            self._complete({self.pending[0]})

    def drop_covered_by(self, work: Work) -> None:
        """Forget each earlier construct that adds nothing to this one, so that loops stay cheap.

        Whatever waits for such a one also waits for this one, which has all the same uses.
        """
        alike = [
            each
            for each in work.after
            if each.place == work.place and each.dependences == work.dependences
        ]
        if alike:
            uses = set(work.uses.all)
            self._complete({each for each in alike if uses.issuperset(each.uses.all)})

    def unordered_with(self, work: Work | None) -> list[Work]:
        if work is None:
            return self.pending
        return [each for each in self.pending if each is not work and each not in work.after]

    def synchronize(self, event: int, place: Place, dependences: list[Dependence]) -> bool:
        """Says whether that completed anything."""
        if event == layout.SYNCHRONIZED_BY_DEPENDENCES:
            done = self._covered_by(place.task, dependences)
        else:
            done = {each for each in self.pending if _completes(event, place, each)}
            done = done.union(*(each.after for each in done))
        self._complete(done)
        return bool(done)

    def _covered_by(self, task: int, dependences: list[Dependence]) -> set[Work]:
        covered: set[Work] = set()
        for work in reversed(self.pending) if dependences else ():
            is_sibling = work.place.task == task and work not in covered
            if is_sibling and any(a.orders(b) for a in work.dependences for b in dependences):
                covered |= {work, *work.after}
        return covered

    def _complete(self, done: set[Work]) -> None:
        if done:
            self.pending = [each for each in self.pending if each not in done]
            for work in self.pending:
                work.after -= done


def _completes(event: int, place: Place, work: Work) -> bool:
    is_child = work.place.task == place.task
    if event in (layout.SYNCHRONIZED_BY_TASKWAIT, layout.SYNCHRONIZED_BY_ARRIVAL):
        return is_child
    if event == layout.SYNCHRONIZED_BY_TASKGROUP:
        return work.place.taskgroups >= place.taskgroups if is_child else work.is_in_task
    if event == layout.SYNCHRONIZED_BY_BARRIER:
        return work.is_in_task and work.place.level >= place.level
    return work.place.level > place.level
