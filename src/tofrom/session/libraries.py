"""Routing calls to libraries to those who follow them. Imported at the first such call."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from tofrom.events.evidence import Evidence
from tofrom.events.stream import Subscriber
from tofrom.libraries.buffers import Buffer, Buffers, device_at
from tofrom.libraries.foreign import ForeignWrites
from tofrom.libraries.stand_ins import StandIns
from tofrom.native.layout import PIECE_WORDS
from tofrom.races.evidence import Call
from tofrom.runtime.state import Runtime

if TYPE_CHECKING:
    from collections.abc import Callable

    from tofrom.check.checker import Checker
    from tofrom.libraries.mpi.calls import Mpi
    from tofrom.races.pending import Pending


class Libraries:
    """Its public methods are handlers of layout.py. `subscribe` adds one ahead of the checker."""

    def __init__(
        self,
        runtime: Runtime,
        checker: Checker | None,
        subscribe: Callable[[Subscriber], None],
        the_pending: Callable[[], Pending],
    ) -> None:
        self._runtime = runtime
        self._checker = checker
        self._subscribe = subscribe
        self._the_pending = the_pending
        self._buffers = Buffers(runtime.process, checker, self._report) if checker else None
        self._mpi: Mpi | None = None

    def _report(self, evidence: Evidence) -> None:
        self._runtime.evidence.append(evidence)

    @cached_property
    def stand_ins(self) -> StandIns:
        runtime = self._runtime
        names = runtime.options.device_libraries
        stand_ins = StandIns(runtime.process, runtime.environments, self._buffers, names)
        self._subscribe(stand_ins)
        return stand_ins

    @cached_property
    def _foreign(self) -> ForeignWrites:
        assert self._checker is not None and self._buffers is not None
        foreign = ForeignWrites(self._runtime.process, self._buffers, self._checker.records)
        self._subscribe(foreign)
        return foreign

    def library_called(self, caller: int) -> bool:
        return self._foreign.called()

    def library_returned(self, is_watched: int, caller: int) -> None:
        if is_watched:
            self._foreign.returned(caller)
        if self._runtime.options.device_libraries:
            self.stand_ins.close(caller)

    def device_buffer_used(self, pieces: int, count: int, writes: int, caller: int) -> None:
        runtime, call = self._runtime, Call("the library", caller)
        words = runtime.process.read_words(pieces, count * PIECE_WORDS)
        environment = device_at(runtime.environments, words[0])
        if environment is not None and self._buffers is not None:
            buffer = Buffer(runtime.process, words, environment)
            self._the_pending().library_uses([buffer.use_by(call, writes=bool(writes))])
            self._buffers.reconcile()
            if writes:
                self._buffers.write(buffer, call)
            else:
                self._buffers.read(buffer, call, as_output=False)

    def mpi_found(self, symbols: int, abi_record: int) -> None:
        from tofrom.libraries.mpi.calls import Mpi

        runtime = self._runtime
        self._mpi = Mpi(
            runtime.process,
            runtime.environments,
            self._buffers,
            self._report,
            is_gpu_aware=runtime.options.gpu_aware_mpi,
        )
        self._mpi.found(symbols, abi_record, self._the_pending)

    def mpi_called(self, number: int, arguments: int, caller: int) -> int:
        assert self._mpi is not None
        return self._mpi.called(number, arguments, caller)

    def mpi_returned(self, call: int, error: int) -> None:
        assert self._mpi is not None
        self._mpi.returned(call, error)

    def mpi_started(self, requests: int, count: int, caller: int) -> None:
        assert self._mpi is not None and self._mpi.requests is not None
        self._mpi.requests.started(requests, count, caller)

    def mpi_completed(self, serial: int, status: int, caller: int) -> None:
        assert self._mpi is not None and self._mpi.requests is not None
        self._mpi.requests.completed(serial, status, caller)

    def mpi_freed(self, request: int) -> None:
        assert self._mpi is not None and self._mpi.requests is not None
        self._mpi.requests.freed(request)
