"""A trace in Chrome's format, which Perfetto opens. Events wait in a file, so memory stays flat."""

from __future__ import annotations

import io
import json
import os
import struct
import tempfile
from collections.abc import Callable, Iterator
from threading import get_native_id
from time import perf_counter_ns
from typing import BinaryIO, Final

from tofrom.errors import UsageError
from tofrom.events.environment import Environment, Launch
from tofrom.events.stream import (
    KernelEvent,
    PlanEvent,
    StorageEvent,
    Subscriber,
    TransferEvent,
)
from tofrom.files import write_atomically
from tofrom.mapping.items import Directive, Name
from tofrom.mapping.plan import Copy

MOST_EVENTS: Final = 1_000_000

_KERNEL: Final = "kernel"
_TO_DEVICE: Final = "to device"
_TO_HOST: Final = "to host"
_MEMORY: Final = "memory"
_NAMED_ITEMS: Final = 8
# Its subject's number, device, thread, start, duration, bytes, copies.
_EVENT: Final = struct.Struct("iiiqqqq")

_Subject = tuple[str, Directive | None, tuple[Name, ...]]
# Gives a directive's kind and place as the user wrote them, and the variables' names.
Labeller = Callable[[Directive, tuple[Name, ...]], tuple[str, str, list[str]]]


class Tracer(Subscriber):
    def __init__(self) -> None:
        self.events = 0
        self._spool: BinaryIO | None = None  # made late, so that a forked child has its own
        self._failure: OSError | None = None
        self._subjects: dict[_Subject, int] = {}
        self._started = perf_counter_ns()
        self._copy_start = 0
        self._kernel_starts: dict[Launch, int] = {}
        self._held: dict[int, int] = {}

    def plan_began(self, event: PlanEvent) -> None:
        self._hold(
            event.environment, sum(e.end - e.begin for e in event.plan.created if e.separate)
        )
        self._copy_start = perf_counter_ns()

    def plan_ended(self, event: PlanEvent) -> None:
        environment, construct, plan = event.environment, event.construct, event.plan
        # Copies are timed together, so two directions share the time by their bytes.
        start, elapsed = self._copy_start, perf_counter_ns() - self._copy_start
        moved = _size(plan.to_host) + _size(plan.to_device)
        for what, copies in ((_TO_HOST, plan.to_host), (_TO_DEVICE, plan.to_device)):
            if size := _size(copies):
                names = tuple(dict.fromkeys(copy.item.name for copy in copies[:_NAMED_ITEMS]))
                share = elapsed * size // moved
                subject = (what, construct.directive, names)
                self._add(subject, environment, start, share, size, len(copies))
                start += share
        self._hold(environment, sum(e.begin - e.end for e in plan.removed if e.separate))

    def kernel_began(self, event: KernelEvent) -> None:
        self._kernel_starts[event.launch] = perf_counter_ns()

    def kernel_ended(self, event: KernelEvent) -> None:
        environment, launch = event.environment, event.launch
        start = self._kernel_starts.pop(launch)
        subject = (_KERNEL, launch.arguments.directive, ())
        self._add(subject, environment, start, perf_counter_ns() - start)

    def allocated(self, event: StorageEvent) -> None:
        self._hold(event.environment, event.allocation.size)

    def freed(self, event: StorageEvent) -> None:
        self._hold(event.environment, -event.allocation.size)

    def transfer_began(self, event: TransferEvent) -> None:
        self._copy_start = perf_counter_ns()

    def transfer_ended(self, event: TransferEvent) -> None:
        environment = event.to or event.of
        if event.source and environment and event.to is not event.of and not event.has_failed:
            start = self._copy_start
            subject = (_TO_DEVICE if event.to else _TO_HOST, event.operation.directive, ())
            self._add(subject, environment, start, perf_counter_ns() - start, event.size, 1)

    def _hold(self, environment: Environment, change: int) -> None:
        if change:
            held = self._held[environment.number] = self._held.get(environment.number, 0) + change
            self._add((_MEMORY, None, ()), environment, perf_counter_ns(), 0, held)

    def _add(
        self,
        subject: _Subject,
        environment: Environment,
        start: int,
        duration: int,
        size: int = 0,
        copies: int = 0,
    ) -> None:
        self.events += 1
        if self.events > MOST_EVENTS or self._failure:
            return
        number = self._subjects.setdefault(subject, len(self._subjects))
        moment = (environment.number, get_native_id(), start - self._started)
        try:
            self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115
            self._spool.write(_EVENT.pack(number, *moment, duration, size, copies))
        except OSError as error:
            self._failure = error

    def save(self, path: str, label: Labeller) -> None:
        if self._failure:
            raise UsageError(f"cannot keep events for {path}: {self._failure.strerror}")
        write_atomically(path, self._pieces(self._spool or io.BytesIO(), label))

    def _pieces(self, spool: BinaryIO, label: Labeller) -> Iterator[str]:
        process = os.getpid()
        subjects = [(subject[0], *_describe(subject, label)) for subject in self._subjects]
        left_out = max(self.events - MOST_EVENTS, 0)
        yield f'{{"otherData": {{"tool": "tofrom", "events_left_out": {left_out}}}, '
        yield '"traceEvents": [\n'
        spool.seek(0)
        while chunk := spool.read(_EVENT.size << 10):
            for number, device, thread, start, duration, size, copies in _EVENT.iter_unpack(chunk):
                what, name, where = subjects[number]
                event: dict[str, object] = {"pid": process, "tid": thread, "ts": start / 1000}
                if what == _MEMORY:
                    event |= {"ph": "C", "name": f"device {device} memory", "args": {"bytes": size}}
                else:
                    amounts = {"bytes": size, "copies": copies} if copies else {}
                    event |= {"ph": "X", "name": name, "cat": what, "dur": duration / 1000}
                    event["args"] = {"directive": where, "device": device, **amounts}
                yield json.dumps(event) + ",\n"
        title = {"ph": "M", "pid": process, "name": "process_name", "args": {"name": "tofrom"}}
        yield json.dumps(title) + "\n]}\n"


def _describe(subject: _Subject, label: Labeller) -> tuple[str, str]:
    what, directive, names = subject
    if directive is None:
        return what, ""
    kind, place, variables = label(directive, names)
    where = f"{place} {kind}".strip()
    if what == _KERNEL:
        return f"kernel {place}".strip(), where
    return f"{what}: {', '.join(dict.fromkeys(variables)) or kind}", where


def _size(copies: list[Copy]) -> int:
    return sum(copy.size for copy in copies)
