"""Undefined reads of storage that threads share. Their meaning shows only at the kernel's end.

A race may turn out to explain one. And some correct kernels compute with the unset edge of a tile,
and then drop those values. Poison is a huge number, so it shows in the results that it has reached.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Final

from tofrom.check.own_storage import OwnFault
from tofrom.events.environment import Environment, Launch
from tofrom.events.evidence import Evidence
from tofrom.events.stream import KernelEvent, Subscriber
from tofrom.mapping.items import Directive
from tofrom.native.access import Process
from tofrom.native.layout import OWN
from tofrom.native.shadow import Shadow

# The highest byte of a `float` below 1e19, or of a `double` below 1e154, with either sign.
_ORDINARY: Final = bytes(each for each in range(256) if each & 0x7F < 0x60)
_MOST_STRETCHES: Final = 4096
_CHUNK: Final = 1 << 24


class HeldReads(Subscriber):
    """`notice` takes evidence that must wait for the end of its construct."""

    def __init__(self, process: Process, notice: Callable[[Evidence], None]) -> None:
        self._process = process
        self._shadow = Shadow(process)
        self._notice = notice
        self._held: dict[Launch, list[Evidence]] = {}
        self._raced: set[Directive] = set()

    def hold(self, launch: Launch, read: Evidence) -> None:
        self._held.setdefault(launch, []).append(read)

    def raced(self, launch: Launch) -> None:
        """The kernel has a race in its own storage, so a thread may have read too early."""
        self._raced.add(launch.arguments.directive)

    def release(self, launch: Launch) -> list[Evidence]:
        held, has_raced = self._held.pop(launch, []), launch.arguments.directive in self._raced
        return [each for each in held if not (has_raced and isinstance(each, OwnFault))]

    def kernel_ended(self, event: KernelEvent) -> None:
        is_unified = event.environment.table.unified
        for read in self.release(event.launch):
            if isinstance(read, OwnFault) and (variable := read.variable):
                is_judged = variable.is_floating and not is_unified
                read.may_be_harmless = is_judged and not self._shows_poison(
                    event, variable.element_size
                )
            self._notice(read)

    def _shows_poison(self, event: KernelEvent, width: int) -> bool:
        """Results of another type may look huge too, which only leaves the finding an error."""
        for begin, end in self._results(event.environment, event.launch):
            window = event.environment.device.window_of(begin) or 0
            for first in range(begin & -width, end, _CHUNK):
                content = self._process.try_read(first + window, min(_CHUNK, end - first)) or b""
                if content[width - 1 :: width].translate(None, _ORDINARY):
                    return True
        return False

    def _results(self, environment: Environment, launch: Launch) -> Iterator[tuple[int, int]]:
        """What kernels have written in the storage that this one was given."""
        addresses = [*launch.parameters, *(entry.device for entry in launch.entries())]
        for allocation in filter(None, {environment.device.allocation_at(at) for at in addresses}):
            begin, end = allocation.address, allocation.address + allocation.size
            for left in reversed(range(_MOST_STRETCHES)):
                first = self._shadow.find_state(begin, end - begin, OWN) if begin < end else 0
                if not first:
                    break
                begin = self._shadow.skip_state(first, end - first, OWN) if left else end
                yield first, begin
