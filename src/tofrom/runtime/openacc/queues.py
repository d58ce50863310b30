"""Activity queues (OpenACC 3.3, 2.16).

Work is done at once, which the standard allows. With checks it then stays in the table of pending
work until the program waits for its queue, so a missing `wait` is found on every run.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tofrom.races.pending import Pending


class Queues:
    """`find_pending` gives the judge of pending work, or None in a run without checks."""

    def __init__(self, find_pending: Callable[[], Pending | None]) -> None:
        self._find_pending = find_pending
        self._pending: Pending | None = None
        self._used: dict[int, set[int]] = {}  # by device

    def begin(self, device: int, queue: int) -> None:
        """All that this thread does until `end` is the queue's."""
        self._pending = self._pending or self._find_pending()
        if self._pending is not None:
            self._used.setdefault(device, set()).add(queue)
            self._pending.queued_work_began((device, queue), [])

    def end(self) -> None:
        if self._pending is not None:
            self._pending.task_ended(0, 0, 0, 0)

    def wait(
        self, device: int, queues: Sequence[int] | None, waiter: tuple[int, int] | None
    ) -> None:
        """None for `queues` means all. `waiter` is a device and a queue, or None for the host."""
        if self._pending is None:
            return
        chosen = self._used.get(device, ()) if queues is None else queues
        awaited = [(device, queue) for queue in chosen]
        if waiter is None:
            self._pending.queues_awaited(awaited)
        else:
            self._used.setdefault(waiter[0], set()).add(waiter[1])
            self._pending.queued_work_began(waiter, awaited)
            self.end()
