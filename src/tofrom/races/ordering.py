"""Which tasks are still pending, and which of them a new one comes after.

A task is pending until a `taskwait`, the end of a `taskgroup`, a barrier or a dependence
covers it (OpenMP 5.2, 15.3 to 15.9). Where we cannot tell, it counts as complete.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from tofrom.native import layout
from tofrom.races.evidence import PendingRace, Use
from tofrom.races.uses import Uses, Work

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

    parent: int
    level: int
    taskgroups: int


# The work in OpenACC's queues belongs to no task, so only a dependence can complete it.
IN_QUEUES: Final = Place(-1, 0, 0)


def dependences_of_queues(queues: list[tuple[int, int]]) -> list[Dependence]:
    return [Dependence(number * layout.MAX_DEVICES + device, 0) for device, number in queues]


class Task(Work):
    """One execution of a `nowait` construct, an asynchronous routine or a host task that offloads.

    `traits` has the TASK bits of native/layout.py.
    """

    def __init__(self, place: Place, dependences: list[Dependence], traits: int) -> None:
        self.place = place
        self.dependences = dependences
        self.is_in_task = bool(traits & layout.TASK_HAS_EXPLICIT_PARENT)
        self.is_host_task = bool(traits & layout.TASK_RUNS_HOST_CODE)
        self.after: set[Task] = set()
        self.uses = Uses()
        self.stacks: dict[object, int] = {}  # the calls that led to each of its directives

    def is_unordered_with(self, earlier: Task) -> bool:
        return earlier is not self and earlier not in self.after

    def race(self, pending: Use, later: Use, address: int) -> PendingRace:
        stack = self.stacks.get(pending.origin, 0)
        return PendingRace(pending, later, address, stack, is_in_host_task=self.is_host_task)


class Ordering:
    def __init__(self) -> None:
        self.pending: list[Task] = []

    def add(self, task: Task) -> None:
        task.after = self._covered_by(task.place.parent, task.dependences)
        self.pending.append(task)
        if len(self.pending) > MOST_PENDING:
            self._complete({self.pending[0]})

    def drop_covered_by(self, task: Task) -> None:
        """Forget each earlier task that adds nothing to this one, so that loops stay cheap.

        Whatever waits for such a one also waits for this one, which has all the same uses.
        """
        alike = [
            each
            for each in task.after
            if each.place == task.place and each.dependences == task.dependences
        ]
        if alike:
            uses = set(task.uses.all)
            self._complete({each for each in alike if uses.issuperset(each.uses.all)})

    def unordered_with(self, task: Task | None) -> list[Task]:
        if task is None:
            return self.pending
        return [each for each in self.pending if task.is_unordered_with(each)]

    def synchronize(self, event: int, place: Place, dependences: list[Dependence]) -> bool:
        """Says whether that completed anything."""
        if event == layout.SYNCHRONIZED_BY_DEPENDENCES:
            done = self._covered_by(place.parent, dependences)
        else:
            done = {each for each in self.pending if _completes(event, place, each)}
            done = done.union(*(each.after for each in done))
        self._complete(done)
        return bool(done)

    def _covered_by(self, parent: int, dependences: list[Dependence]) -> set[Task]:
        covered: set[Task] = set()
        for task in reversed(self.pending) if dependences else ():
            is_sibling = task.place.parent == parent and task not in covered
            if is_sibling and any(a.orders(b) for a in task.dependences for b in dependences):
                covered |= {task, *task.after}
        return covered

    def _complete(self, done: set[Task]) -> None:
        if done:
            self.pending = [each for each in self.pending if each not in done]
            for task in self.pending:
                task.after -= done


def _completes(event: int, place: Place, task: Task) -> bool:
    is_child = task.place.parent == place.parent
    if event in (layout.SYNCHRONIZED_BY_TASKWAIT, layout.SYNCHRONIZED_BY_ARRIVAL):
        return is_child
    if event == layout.SYNCHRONIZED_BY_TASKGROUP:
        return task.place.taskgroups >= place.taskgroups if is_child else task.is_in_task
    if event == layout.SYNCHRONIZED_BY_BARRIER:
        return task.is_in_task and task.place.level >= place.level
    return task.place.level > place.level
