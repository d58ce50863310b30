"""The table of pending work: ranges that are read or written until something waits for them."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

from tofrom.native.access import Process
from tofrom.races.evidence import Use
from tofrom.races.ordering import Ordering, Task
from tofrom.races.uses import Work, conflict


class Request(Work):
    """One buffer that a library goes on using after its call has returned.

    Its owner has changed the buffer's byte states, so that a racing access becomes a trap. Those
    states would mislead the checker after a race, so `give_up` must then end the request.
    """

    def __init__(self, use: Use, give_up: Callable[[], None]) -> None:
        self.use: Final = use
        self.give_up: Final = give_up


class Clash(NamedTuple):
    """The pending `use` of `work` conflicts with a later use, first at `address`."""

    work: Work
    use: Use
    address: int


class _Requests:
    """They are sorted by address, since a program may have many thousands pending."""

    def __init__(self) -> None:
        self._keys: list[tuple[int, int]] = []
        self._widest = 0
        self.all: Final[list[Request]] = []

    def add(self, request: Request) -> None:
        use = request.use
        at = bisect.bisect_left(self._keys, (use.begin, id(request)))
        self._widest = max(self._widest if self.all else 0, use.end - use.begin)
        self._keys.insert(at, (use.begin, id(request)))
        self.all.insert(at, request)

    def remove(self, request: Request) -> None:
        at = bisect.bisect_left(self._keys, (request.use.begin, id(request)))
        del self._keys[at], self.all[at]

    def near(self, begin: int, end: int) -> list[Request]:
        first = bisect.bisect_left(self._keys, (begin - self._widest + 1, 0))
        return self.all[first : bisect.bisect_left(self._keys, (end, 0))]


class Table:
    """OpenMP's rules complete a task, and a request is removed by whoever added it."""

    def __init__(self, process: Process) -> None:
        self.tasks: Final = Ordering()
        self._reading: Final = _Requests()
        self._writing: Final = _Requests()
        self._first_within = process.function("tofrom_first_within")
        self._first_shared = process.function("tofrom_first_shared")

    def is_empty(self) -> bool:
        return not (self.tasks.pending or self._reading.all or self._writing.all)

    def add(self, request: Request) -> None:
        (self._writing if request.use.writes else self._reading).add(request)

    def remove(self, request: Request) -> None:
        (self._writing if request.use.writes else self._reading).remove(request)

    def task_clashes(self, later: Use, running: Task | None) -> Iterator[Clash]:
        """`running` is the task that the later use belongs to, if it belongs to one."""
        for task in self.tasks.unordered_with(running):
            for use in task.uses.overlapping(later.side, later.begin, later.end):
                if conflict(use, later) and (address := self._first_in_both(use, later)):
                    yield Clash(task, use, address)

    def request_clashes(self, later: Use) -> Iterator[Clash]:
        for requests in (self._reading, self._writing):
            # The requests of one list differ in nothing that decides a conflict.
            if requests.all and conflict(requests.all[0].use, later):
                for request in requests.near(later.begin, later.end):
                    if address := self._first_in_both(request.use, later):
                        yield Clash(request, request.use, address)

    def _first_in_both(self, one: Use, other: Use) -> int:
        """The first byte that both use, or 0."""
        begin, end = max(one.begin, other.begin), min(one.end, other.end)
        if begin >= end:
            return 0
        if one.pieces is not None and other.pieces is not None:
            return self._first_shared(*one.pieces, *other.pieces)
        pieces = one.pieces or other.pieces
        return begin if pieces is None else self._first_within(*pieces, begin, end)
