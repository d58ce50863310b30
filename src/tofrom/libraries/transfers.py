"""Buffers that a library is still using after its call has returned.

Each is a request in the table of pending work. Its byte states are changed meanwhile, so that only
a racing access reaches Python, and the code that overlaps with the transfer keeps its speed.
"""

from __future__ import annotations

from typing import Final

from tofrom.libraries.buffers import Buffer, Buffers
from tofrom.native.access import Process
from tofrom.races.evidence import Call
from tofrom.races.table import Request, Table


class Transfer:
    """One buffer of a pending call. With `is_counted`, its status tells how much has arrived."""

    def __init__(self, buffer: Buffer, call: Call, *, receives: bool, is_counted: bool) -> None:
        self.buffer: Final = buffer
        self.call: Final = call
        self.receives: Final = receives
        self.is_counted: Final = is_counted
        self.request: Request | None = None  # while it is pending
        self.saved_states = bytearray()


class Transfers:
    def __init__(self, process: Process, buffers: Buffers, table: Table) -> None:
        self._process = process
        self._buffers = buffers
        self._table = table
        self._count_blocks = process.function("tofrom_count_blocks")
        self._guard = process.function("tofrom_guard")
        self._unguard = process.function("tofrom_unguard")

    def begin(self, transfer: Transfer) -> None:
        """The two sides must have been reconciled, as the guard hides who wrote last."""
        buffer = transfer.buffer
        transfer.saved_states = bytearray(8 * self._count_blocks(buffer.pieces, buffer.count))
        saved = self._process.address_of(transfer.saved_states)
        self._guard(buffer.pieces, buffer.count, transfer.receives, saved)
        use = buffer.use_by(transfer.call, writes=transfer.receives)
        transfer.request = Request(use, lambda: self._give_up(transfer))
        self._table.add(transfer.request)

    def end(self, transfer: Transfer, received: int, caller: int) -> None:
        """`received` counts bytes. A transfer ends only once.

        The call that completes it counts as the writer, since no update can come before that.
        """
        if transfer.request is not None:
            self._table.remove(transfer.request)
            transfer.request = None
            buffer, saved = transfer.buffer, self._process.address_of(transfer.saved_states)
            self._unguard(buffer.pieces, buffer.count, transfer.receives, saved)
            if transfer.receives:
                self._buffers.write(buffer, transfer.call, received, writer=caller)

    def _give_up(self, transfer: Transfer) -> None:
        """As if all had arrived. A count is only an upper bound, so its extent is not judged."""
        self.end(transfer, 0, 0)
        if transfer.receives:
            self._buffers.forget_doubts(transfer.buffer)
