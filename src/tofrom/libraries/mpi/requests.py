"""An MPI operation's life: its buffers are read as it starts, and written when it completes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from tofrom.events.evidence import Evidence
from tofrom.libraries.buffers import EVERYTHING, Buffer, Buffers
from tofrom.libraries.evidence import Use
from tofrom.libraries.mpi.arguments import read_integers
from tofrom.libraries.mpi.library import Library
from tofrom.libraries.pending import Pending, Transfer
from tofrom.native.access import Process
from tofrom.native.layout import MPI_REQUEST_WORDS
from tofrom.native.mpi_routines import ROUTINES


class Operation:
    """With `is_counted`, a status tells how much of a buffer was received."""

    def __init__(self, use: Use, is_counted: bool) -> None:
        self.use = use
        self.sent: list[Buffer] = []
        self.received: list[Buffer] = []
        self.is_counted = is_counted


class Requests:
    def __init__(
        self,
        process: Process,
        library: Library,
        buffers: Buffers,
        report: Callable[[Evidence], None],
    ) -> None:
        self._process = process
        self._library = library
        self._buffers = buffers
        self.pending: Final = Pending(process, buffers, report, self._catch_up)
        self._by_serial: dict[int, list[Transfer]] = {}
        self._by_window: dict[int, list[Transfer]] = {}
        self._persistent: dict[int, Operation] = {}
        self._record = bytearray(8 * MPI_REQUEST_WORDS)
        self._take_request = process.function("tofrom_take_request")
        self._follow_request = process.function("tofrom_follow_request")
        self._set_persistent = process.function("tofrom_set_persistent_requests")

    def _catch_up(self) -> None:
        """Take over the requests that C has followed alone."""
        process, taken = self._process, []
        record = process.address_of(self._record)
        while self._take_request(record):
            serial, _, begin, size, receives, number, caller, _ = process.read_words(
                record, MPI_REQUEST_WORDS
            )
            routine = ROUTINES[number]
            use, buffer = Use(f"MPI_{routine.name}", caller), Buffer(process, [begin, size], None)
            taken.append(
                Transfer(buffer, use, receives=bool(receives), is_counted=routine.has_short_receive)
            )
            self._by_serial[serial] = [taken[-1]]
        if taken:
            self._buffers.reconcile()
        for transfer in taken:
            self.pending.begin(transfer)

    def start(self, operation: Operation) -> None:
        self._catch_up()
        self._buffers.reconcile()
        for buffer in operation.sent:
            self.pending.read_by(operation.use, buffer)
            self._buffers.read(buffer, operation.use, as_output=True)
        for buffer in operation.received:
            self._buffers.check_extent(buffer, operation.use, 1)

    def finish(self, operation: Operation, status: int) -> None:
        for buffer in operation.received:
            self._buffers.write(buffer, operation.use, self._size(operation.is_counted, status))

    def _size(self, is_counted: bool, status: int) -> int:
        return self._library.bytes_received(status) if is_counted and status else EVERYTHING

    def follow(self, request: int, operation: Operation) -> None:
        if transfers := self._begin(operation):
            self._by_serial[self._follow_request(request)] = transfers

    def follow_in_window(self, window: int, operation: Operation) -> None:
        self._by_window.setdefault(window, []).extend(self._begin(operation))

    def _begin(self, operation: Operation) -> list[Transfer]:
        transfers = [
            Transfer(buffer, operation.use, receives=receives, is_counted=operation.is_counted)
            for receives, buffers in ((False, operation.sent), (True, operation.received))
            for buffer in buffers
        ]
        self._buffers.reconcile()
        for transfer in transfers:
            self.pending.begin(transfer)
        return transfers

    def completed(self, serial: int, status: int) -> None:
        # In reverse, since a buffer that is both sent and received has two guards.
        for transfer in reversed(self._by_serial.pop(serial, [])):
            size = self._size(transfer.is_counted, status) if transfer.receives else 0
            self.pending.end(transfer, size)

    def complete_in_window(self, window: int) -> None:
        """Also those for other ranks than the one that was flushed, which can only hide a race."""
        for transfer in reversed(self._by_window.pop(window, [])):
            self.pending.end(transfer, EVERYTHING)

    def keep(self, request: int, operation: Operation) -> None:
        self._persistent[request] = operation
        self._set_persistent(True)

    def freed(self, request: int) -> None:
        self._persistent.pop(request, None)
        self._set_persistent(bool(self._persistent))

    def started(self, requests: int, count: int, caller: int) -> None:
        size = self._library.abi.handle_size
        content = self._process.try_read(requests, max(count, 0) * size) or b""
        for request in read_integers(content, size):
            if operation := self._persistent.get(request):
                operation.use = Use("MPI_Start" if count == 1 else "MPI_Startall", caller)
                self.start(operation)
                self.follow(request, operation)
