"""Judging the accesses that the hooks ask about."""

from __future__ import annotations

from typing import Final

from tofrom.abi import descriptors
from tofrom.check.evidence import AttachedPointerChanged, BadRead, Located, LostScalarRead, Stray
from tofrom.check.records import Records
from tofrom.check.repeats import Repeats
from tofrom.check.twins import Twins
from tofrom.events.environment import Environment, in_use
from tofrom.events.evidence import Access, Evidence
from tofrom.mapping.entries import Attachment
from tofrom.mapping.items import POINTER_SIZE, TEMPORARY
from tofrom.native import layout
from tofrom.native.access import Process
from tofrom.native.layout import BAD, OWN, TRAP_REWRITTEN, TRAP_STALE_COPY, TRAP_STALE_READ
from tofrom.native.shadow import Shadow

# A stale read is first compared with its twin over this many bytes around it.
_NEARBY: Final = 1 << 18


class Judge:
    def __init__(self, process: Process, shadow: Shadow, records: Records, twins: Twins) -> None:
        self._process = process
        self._shadow = shadow
        self._records = records
        self._twins = twins
        self._repeats = Repeats(process, records)

    def judge(self, access: Access) -> tuple[int, Evidence | None]:
        """The reply to the trap, and what was wrong with the access, if anything."""
        kind = access.trap.kind
        if kind in (layout.TRAP_SPECIAL_READ, layout.TRAP_SPECIAL_WRITE):
            return layout.REPLY_MUTE, self._special(access)
        if kind == layout.TRAP_WATCHED_WRITE:
            if changed := self._changed_attachment(access):
                address = access.trap.address
                is_news = self._repeats.is_news(access, changed.pointee, address, address + 1)
                return layout.REPLY_MUTE, changed if is_news else None
        elif not self._is_harmless(access):
            return layout.REPLY_MUTE, self._bad_read(access)
        return layout.REPLY_CLEAR if kind == TRAP_REWRITTEN else layout.REPLY_GO_ON, None

    def locate(self, address: int) -> Located | None:
        if side := self._records.device_sides.containing(address):
            return Located(side.record, side.host_address(address), True)
        live = [each for each in self._records.mapped_over(address, address + 1) if each.tracked]
        owners = [
            each for each in live if self._shadow.find_state(each.entry.translate(address), 1, OWN)
        ]
        record = next(iter(owners or live), None) or self._records.past.containing(address)
        return None if record is None else Located(record, address, False)

    def _bad_read(self, access: Access) -> Evidence | None:
        trap = access.trap
        origin = self.locate(trap.detail) or self._retired(trap.detail) if trap.detail else None
        found = origin or self.locate(trap.address)
        if found is not None and origin is None:
            begin = trap.address - (found.address - found.record.begin)
            end = begin + (found.record.end - found.record.begin)
        else:
            begin, end = self._storage_at(access)
        if not self._repeats.is_news(access, found.record if found else None, begin, end):
            return None
        return BadRead(access, found, is_copy=origin is not None)

    def _retired(self, address: int) -> Located | None:
        found = (each for each in self._records.retired if each.begin <= address < each.end)
        return next((Located(each, address, False) for each in found), None)

    def _storage_at(self, access: Access) -> tuple[int, int]:
        """The device allocation with its padding, or an empty range, which stands for any."""
        environment = access.environment
        allocation = environment.device.allocation_at(access.trap.address) if environment else None
        return (0, 0) if allocation is None else (allocation.begin, allocation.end)

    def _special(self, access: Access) -> Evidence | None:
        environment, trap = access.environment, access.trap
        if scalar := self._records.lost_scalars.containing(trap.address):
            return LostScalarRead(access, scalar)
        allocation = environment.device.allocation_at(trap.address) if environment else None
        if environment is None or allocation is None or allocation.entry in environment.strided:
            return None
        record = self._records.live.get(allocation.entry) if allocation.entry else None
        if not self._repeats.is_news(access, record, allocation.begin, allocation.end):
            return None
        return Stray(access, writes=trap.kind == layout.TRAP_SPECIAL_WRITE)

    def _is_harmless(self, access: Access) -> bool:
        """Clear the BAD bytes that prove harmless, and say whether the trap's is among them."""
        kind = access.trap.kind
        found = self.locate(access.trap.address)
        if found is None:
            self._clear_if_rewritten(access)
            return kind in (TRAP_REWRITTEN, TRAP_STALE_COPY) or self._is_cleared(access)
        record = found.record
        if kind == TRAP_REWRITTEN:
            self._settle(found, record.begin, record.end, everything=True)
            return True
        if kind in (TRAP_STALE_READ, TRAP_STALE_COPY):
            begin = max(found.address & -_NEARBY, record.begin)
            end = min(begin + 2 * _NEARBY, record.end)
            self._settle(found, begin, end, everything=False)
            if kind == TRAP_STALE_COPY:
                self._shadow.mark_examined(access.trap.address + begin - found.address, end - begin)
            if kind == TRAP_STALE_COPY or self._is_cleared(access):
                return True
        # Unchecked code may have written this byte's old value again, but not every byte's.
        if found.on_device:
            self._twins.confirm_device(record, record.begin, record.end)
        else:
            self._twins.confirm_host(record.begin, record.end)
        return self._is_cleared(access)

    def _settle(self, found: Located, begin: int, end: int, *, everything: bool) -> None:
        if found.on_device:
            self._twins.settle_device(found.record, begin, end, everything=everything)
        else:
            self._twins.settle_host(begin, end, everything=everything)

    def _clear_if_rewritten(self, access: Access) -> None:
        """For storage from omp_target_alloc, which has no twin."""
        environment = access.environment
        allocation = environment.device.allocation_at(access.trap.address) if environment else None
        if environment is not None and allocation is not None and allocation.live:
            window = environment.device.window_of(allocation.address) or 0
            if self._shadow.is_rewritten(allocation.address, window, allocation.size):
                self._shadow.replace_state(allocation.address, allocation.size, BAD, OWN)

    def _is_cleared(self, access: Access) -> bool:
        environment, address = access.environment, access.trap.address
        if environment is not None and environment.device.window_of(address) is None:
            return False  # a kernel's own stack or heap, whose states we cannot see
        return not self._shadow.find_state(address, 1, BAD)

    def _changed_attachment(self, access: Access) -> AttachedPointerChanged | None:
        """The attached pointer that a write has really changed. Stops watching freed ones."""
        trap, records = access.trap, self._records
        writer = access.environment
        for environment in [writer] if writer else in_use(records.environments):
            allocation = environment.device.allocation_at(trap.address)
            side = records.device_sides.containing(trap.address)
            entry = side.record.entry if side else allocation.entry if allocation else None
            if entry is not None:
                begin = entry.begin + (trap.address - entry.device)
                holders = [entry]
            else:
                begin = trap.address
                holders = environment.table.entries.overlapping(begin, begin + trap.size)
            for holder in holders:
                for attachment in holder.attachments_in(begin, begin + trap.size):
                    pointee = attachment.pointee and records.live.get(attachment.pointee)
                    address = attachment.begin + (trap.address - begin)
                    if not pointee or pointee.freed:
                        self._shadow.watch(address, attachment.end - attachment.begin, False)
                    elif self._has_changed(environment, attachment, on_device=entry is not None):
                        return AttachedPointerChanged(access, attachment, pointee)
        return None

    def _has_changed(
        self, environment: Environment, attachment: Attachment, *, on_device: bool
    ) -> bool:
        process = self._process
        twin = attachment.holder.translate(attachment.begin)
        twin += environment.device.window_of(twin) or 0
        if on_device and process.read_word(twin) != attachment.device_value:
            return True
        if not on_device:
            value = process.read_word(attachment.begin)
            # Each kernel attaches a Fortran pointer anew, so it may be aimed at other mapped data.
            if attachment.holder.flags & TEMPORARY and environment.table.entries.containing(value):
                return False
            if value != attachment.value:
                return True
        if attachment.end - attachment.begin == POINTER_SIZE:
            return False
        size = descriptors.DIMENSION_SIZE * (descriptors.rank(process, attachment.begin) & 0xF)
        here = process.try_read(attachment.begin + descriptors.HEADER_SIZE, size)
        return here != process.try_read(twin + descriptors.HEADER_SIZE, size)
