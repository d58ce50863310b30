"""An MPI operation's life: its buffers are read as it starts, and written when it completes."""

from __future__ import annotations

from tofrom.libraries.buffers import EVERYTHING, Buffer, Buffers
from tofrom.libraries.mpi.arguments import read_integers
from tofrom.libraries.mpi.library import Library
from tofrom.libraries.transfers import Transfer, Transfers
from tofrom.native.access import Process
from tofrom.native.layout import MPI_REQUEST_WORDS
from tofrom.native.mpi_routines import ROUTINES
from tofrom.races.evidence import Call
from tofrom.races.pending import Pending


class Operation:
    """With `is_counted`, a status tells how much of a buffer was received."""

    def __init__(self, call: Call, is_counted: bool) -> None:
        self.call = call
        self.sent: list[Buffer] = []
        self.received: list[Buffer] = []
        self.is_counted = is_counted


class Requests:
    def __init__(
        self, process: Process, library: Library, buffers: Buffers, pending: Pending
    ) -> None:
        self._process = process
        self._library = library
        self._buffers = buffers
        self._pending = pending
        self._transfers = Transfers(process, buffers, pending.table)
        self._by_serial: dict[int, list[Transfer]] = {}
        self._by_owner: dict[int, dict[Transfer, None]] = {}  # by the window's or file's handle
        self._persistent: dict[int, Operation] = {}
        self._record = bytearray(8 * MPI_REQUEST_WORDS)
        self._take_request = process.function("tofrom_take_request")
        self._follow_request = process.function("tofrom_follow_request")
        self._set_persistent = process.function("tofrom_set_persistent_requests")
        pending.latecomers.append(self._catch_up)

    def _catch_up(self) -> None:
        """Take over the requests that C has followed alone."""
        process, taken = self._process, []
        record = process.address_of(self._record)
        while self._take_request(record):
            serial, _, begin, size, receives, number, caller, _ = process.read_words(
                record, MPI_REQUEST_WORDS
            )
            routine = ROUTINES[number]
            call, buffer = Call(f"MPI_{routine.name}", caller), Buffer(process, [begin, size], None)
            taken.append(
                Transfer(
                    buffer, call, receives=bool(receives), is_counted=routine.has_short_receive
                )
            )
            self._by_serial[serial] = [taken[-1]]
        if taken:
            self._buffers.reconcile()
        for transfer in taken:
            self._transfers.begin(transfer)

    def start(self, operation: Operation, *, is_blocking: bool = False) -> None:
        """A blocking call writes only what arrives, so its writes are judged at its end."""
        call = operation.call
        uses = [each.use_by(call, writes=False) for each in operation.sent]
        uses += [each.use_by(call, writes=True) for each in operation.received if not is_blocking]
        self._pending.library_uses(uses)
        self._buffers.reconcile()
        for buffer in operation.sent:
            self._buffers.read(buffer, call, as_output=True)
        for buffer in operation.received:
            self._buffers.check_extent(buffer, call, 1)

    def finish(self, operation: Operation, status: int) -> None:
        for buffer in operation.received:
            size = self._size(operation, status)
            self._pending.library_uses([buffer.use_by(operation.call, writes=True, size=size)])
            self._buffers.write(buffer, operation.call, size)

    def _size(self, of: Operation | Transfer, status: int) -> int:
        if not (of.is_counted and status):
            return EVERYTHING
        is_of_file = of.call.routine.startswith("MPI_File")
        return self._library.bytes_received(status, is_of_file=is_of_file)

    def follow(self, operation: Operation, request: int | None, owner: int | None = None) -> None:
        """It is pending until its request completes, or all of its window's or file's do."""
        transfers = [
            Transfer(buffer, operation.call, receives=receives, is_counted=operation.is_counted)
            for receives, buffers in ((False, operation.sent), (True, operation.received))
            for buffer in buffers
        ]
        self._buffers.reconcile()
        for transfer in transfers:
            self._transfers.begin(transfer)
            if owner is not None:
                self._by_owner.setdefault(owner, {})[transfer] = None
        if transfers and request is not None:
            self._by_serial[self._follow_request(request)] = transfers

    def completed(self, serial: int, status: int, caller: int) -> None:
        transfers = self._by_serial.pop(serial, [])
        self._end(transfers, status, caller)
        for owned in self._by_owner.values():
            for transfer in transfers:
                owned.pop(transfer, None)

    def complete_all_of(self, owner: int, status: int, caller: int) -> None:
        """Also those for other ranks than the one that was flushed, which can only hide a race."""
        self._end(list(self._by_owner.pop(owner, ())), status, caller)

    def _end(self, transfers: list[Transfer], status: int, caller: int) -> None:
        # In reverse, since a buffer that is both sent and received has two guards.
        for transfer in reversed(transfers):
            size = self._size(transfer, status) if transfer.receives else 0
            self._transfers.end(transfer, size, caller)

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
                operation.call = Call("MPI_Start" if count == 1 else "MPI_Startall", caller)
                self.start(operation)
                self.follow(operation, request)
