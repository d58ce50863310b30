"""Buffers that a library is still using after its call has returned, and races with it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from tofrom.events.evidence import Access, Evidence
from tofrom.events.stream import PlanEvent, StorageEvent, Subscriber, TransferEvent
from tofrom.libraries.buffers import Buffer, Buffers
from tofrom.libraries.evidence import PendingBufferUsed, Use
from tofrom.mapping.items import Directive
from tofrom.native import layout
from tofrom.native.access import Process

_READS: Final = (
    layout.TRAP_STALE_READ,
    layout.TRAP_UNDEFINED_READ,
    layout.TRAP_REWRITTEN,
    layout.TRAP_STALE_COPY,
)


class Transfer:
    """One buffer of a pending call. With `is_counted`, its status tells how much has arrived."""

    def __init__(self, buffer: Buffer, use: Use, *, receives: bool, is_counted: bool) -> None:
        self.buffer: Final = buffer
        self.use: Final = use
        self.receives: Final = receives
        self.is_counted: Final = is_counted
        self.saved_states = bytearray()


class Pending(Subscriber):
    """`catch_up` brings the transfers that began without Python. It must run before the checker."""

    def __init__(
        self,
        process: Process,
        buffers: Buffers,
        report: Callable[[Evidence], None],
        catch_up: Callable[[], None],
    ) -> None:
        self._process = process
        self._buffers = buffers
        self._report = report
        self._catch_up = catch_up
        self._transfers: dict[Transfer, None] = {}  # in the order in which they began
        self._count_blocks = process.function("tofrom_count_blocks")
        self._guard = process.function("tofrom_guard")
        self._unguard = process.function("tofrom_unguard")
        self._first_within = process.function("tofrom_first_within")

    def begin(self, transfer: Transfer) -> None:
        """The two sides must have been reconciled, as the guard hides who wrote last."""
        buffer = transfer.buffer
        transfer.saved_states = bytearray(8 * self._count_blocks(buffer.pieces, buffer.count))
        saved = self._process.address_of(transfer.saved_states)
        self._guard(buffer.pieces, buffer.count, transfer.receives, saved)
        self._transfers[transfer] = None

    def end(self, transfer: Transfer, received: int) -> None:
        """`received` counts bytes. A transfer ends only once."""
        if transfer in self._transfers:
            del self._transfers[transfer]
            buffer, saved = transfer.buffer, self._process.address_of(transfer.saved_states)
            self._unguard(buffer.pieces, buffer.count, transfer.receives, saved)
            if transfer.receives:
                self._buffers.write(buffer, transfer.use, received)

    def touch(
        self, other: Access | Directive | Use, begin: int, size: int, *, writes: bool
    ) -> bool:
        """Says whether that is a race. Its transfer then ends, so that nothing else is blamed."""
        raced = False
        for transfer in [each for each in self._transfers if writes or each.receives]:
            buffer = transfer.buffer
            if address := self._first_within(buffer.pieces, buffer.count, begin, begin + size):
                raced = True
                self._report(
                    PendingBufferUsed(
                        transfer.use,
                        other,
                        buffer.environment,
                        address,
                        receives=transfer.receives,
                        writes=writes,
                    )
                )
                self._abandon(transfer)
        return raced

    def _abandon(self, transfer: Transfer) -> None:
        """As if all had arrived. A count is only an upper bound, so its extent is not judged."""
        buffer = transfer.buffer
        self.end(transfer, 0)
        if transfer.receives:
            self._buffers.forget_doubts(buffer)

    def is_race(self, access: Access) -> bool:
        trap = access.trap
        writes = trap.kind == layout.TRAP_WATCHED_WRITE
        if not writes and trap.kind not in _READS:
            return False
        self._catch_up()
        return self.touch(access, trap.address, trap.size if writes else 1, writes=writes)

    def read_by(self, use: Use, buffer: Buffer) -> None:
        """Only the first piece is looked at: there may be many, and as many transfers."""
        if self._transfers:
            begin, size = self._process.read_words(buffer.pieces, layout.PIECE_WORDS)
            self.touch(use, begin, size, writes=False)

    def construct_began(self, event: object) -> None:
        self._catch_up()

    def plan_began(self, event: PlanEvent) -> None:
        if not self._transfers:
            return
        plan, directive = event.plan, event.construct.directive
        for copies, is_to_host in ((plan.to_device, False), (plan.to_host, True)):
            for copy in copies:
                self.touch(directive, copy.begin, copy.size, writes=is_to_host)
                self.touch(directive, copy.device, copy.size, writes=not is_to_host)
        for entry in plan.removed:
            if entry.separate:
                self.touch(directive, entry.device, entry.end - entry.begin, writes=True)

    def transfer_began(self, event: TransferEvent) -> None:
        self._catch_up()
        directive = event.operation.directive
        if event.source:
            self.touch(directive, event.source, event.size, writes=False)
        self.touch(directive, event.address, event.size, writes=True)

    def freed(self, event: StorageEvent) -> None:
        allocation = event.allocation
        self.touch(event.operation.directive, allocation.address, allocation.size, writes=True)
