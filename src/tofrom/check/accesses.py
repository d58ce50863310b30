"""Judging the accesses and lifetimes that the hooks ask about. Each judgement returns evidence."""

from __future__ import annotations

from typing import Final, NamedTuple

from tofrom.check import shadow
from tofrom.check.checker import Checker
from tofrom.check.records import LostScalar, Record, Use
from tofrom.check.twins import confirm_device, settle_device
from tofrom.devices.events import REWRITTEN, STALE_COPY, STALE_READ, Event
from tofrom.mapping.entries import Attachment
from tofrom.mapping.items import IMPLIED, POINTER_SIZE
from tofrom.native.bridge import read_word
from tofrom.native.memory import try_read
from tofrom.runtime.environment import Environment

_NEARBY: Final = 1 << 18
_DESCRIPTOR_HEADER: Final = 24
_FREED: Final = 0


class Located(NamedTuple):
    """A byte of a mapping, by its host address, and which copy of it is meant."""

    record: Record
    address: int
    on_device: bool


def locate(checker: Checker, address: int) -> Located | None:
    if side := checker.records.device_sides.containing(address):
        return Located(side.record, side.host_address(address), True)
    live = [each for each in checker.twins.mapped_over(address, address + 1) if each.tracked]
    owners = [
        each for each in live if shadow.find_state(each.entry.translate(address), 1, shadow.OWN)
    ]
    record = next(iter(owners or live), None) or checker.records.past.containing(address)
    return None if record is None else Located(record, address, False)


def is_harmless(checker: Checker, environment: Environment | None, event: Event) -> bool:
    """Clear the BAD bytes that prove harmless, and say whether the event's byte is among them."""
    found = locate(checker, event.address)
    if found is None:
        _clear_if_rewritten(environment, event)
        return event.kind in (REWRITTEN, STALE_COPY) or _is_cleared(environment, event)
    record = found.record
    if event.kind == REWRITTEN:
        _settle(checker, found, record.begin, record.end, everything=True)
        return True
    if event.kind in (STALE_READ, STALE_COPY):
        begin = max(found.address & -_NEARBY, record.begin)
        _settle(checker, found, begin, min(begin + 2 * _NEARBY, record.end), everything=False)
        if event.kind == STALE_COPY or _is_cleared(environment, event):
            return True
    # Unchecked code may have written this byte's old value again, but it will have changed others.
    if found.on_device:
        confirm_device(record, record.begin, record.end)
    else:
        checker.twins.confirm_host(record.begin, record.end)
    return _is_cleared(environment, event)


def _settle(checker: Checker, found: Located, begin: int, end: int, *, everything: bool) -> None:
    if found.on_device:
        settle_device(found.record, begin, end, everything=everything)
    else:
        checker.twins.settle_host(begin, end, everything=everything)


def _clear_if_rewritten(environment: Environment | None, event: Event) -> None:
    """For storage from omp_target_alloc, which has no twin."""
    block = None if environment is None else environment.device.block_at(event.address)
    if environment is not None and block is not None and block.live:
        window = environment.device.window_of(block.address) or 0
        if shadow.is_rewritten(block.address, window, block.size):
            shadow.replace_state(block.address, block.size, shadow.BAD, shadow.OWN)


def _is_cleared(environment: Environment | None, event: Event) -> bool:
    if environment is not None and environment.device.window_of(event.address) is None:
        return False  # a kernel's own stack or heap, whose states we cannot see
    return not shadow.find_state(event.address, 1, shadow.BAD)


def changed_attachment(
    checker: Checker, environments: list[Environment], event: Event
) -> tuple[Attachment, Record] | None:
    """The attached pointer that a write has really changed. Stops watching those that are free."""
    for environment in environments:
        block = environment.device.block_at(event.address)
        side = checker.records.device_sides.containing(event.address)
        entry = side.record.entry if side else block.entry if block else None
        if entry is not None:
            begin = entry.begin + (event.address - entry.device)
            holders = [entry]
        else:
            begin = event.address
            holders = environment.table.entries.overlapping(begin, begin + event.size)
        for holder in holders:
            for attachment in holder.attachments_in(begin, begin + event.size):
                pointee = attachment.pointee and checker.records.live.get(attachment.pointee)
                address = attachment.begin + (event.address - begin)
                if not pointee or pointee.freed:
                    shadow.watch(address, attachment.end - attachment.begin, False)
                elif _has_changed(environment, attachment, on_device=entry is not None):
                    return attachment, pointee
    return None


def _has_changed(environment: Environment, attachment: Attachment, *, on_device: bool) -> bool:
    twin = attachment.holder.translate(attachment.begin)
    twin += environment.device.window_of(twin) or 0
    if on_device and read_word(twin) != attachment.device_value:
        return True
    if not on_device and read_word(attachment.begin) != attachment.value:
        return True
    if attachment.end - attachment.begin == POINTER_SIZE:
        return False
    size = 24 * (read_word(attachment.begin + 16) >> 32 & 0xF)
    bounds = [try_read(at + _DESCRIPTOR_HEADER, size) for at in (attachment.begin, twin)]
    return bounds[0] != bounds[1]


def end_object(checker: Checker, begin: int, end: int, ending: int) -> list[Record]:
    """A host object's life is over. Returns the user's mappings that were freed with it."""
    checker.twins.reconcile(shadow.HOST_LIST, None)
    records = checker.records
    records.forget_past(begin, end)
    records.forget_scalars(begin, end)
    freed = []
    kept = []
    for record in checker.twins.mapped_over(begin, end):
        entry = record.entry
        named = not entry.permanent and (entry.count > entry.implied_count or entry.hold_count)
        if named and ending != _FREED and not entry.flags & IMPLIED:
            kept.append(record)  # the next frame will find it present, and may read it stale
            continue
        if named and not record.freed:
            freed.append(record)
        record.freed = True
        if record.tracked:
            shadow.replace_state(entry.device, entry.end - entry.begin, shadow.BAD, shadow.OWN)
        records.untrack(record)
    if kept:
        shadow.watch(begin, end - begin, False)
        shadow.replace_state(begin, end - begin, shadow.BAD, shadow.SYNCED)
        shadow.replace_state(begin, end - begin, shadow.SPECIAL, shadow.SYNCED)
    else:
        shadow.forget(begin, end - begin)
        _unmark(checker, begin, end)
    return freed


def _unmark(checker: Checker, begin: int, end: int) -> None:
    """A mark covers 16 bytes, so the object's neighbours may share those at its ends."""
    shadow.mark_mapped(begin, end - begin, False)
    records = checker.records
    for low, high in ((begin & -16, begin), (end, (end + 15) & -16)):
        if low < high and (
            checker.twins.mapped_over(low, high)
            or records.past.overlapping(low, high)
            or records.lost_scalars.overlapping(low, high)
        ):
            shadow.mark_mapped(low, 1, True)


def lose_scalar(checker: Checker, thread: int, begin: int, size: int, parameter: int) -> None:
    launch = checker.lossy_launches.get(thread)
    if launch is not None and parameter < len(launch.arguments.parameters):
        use = Use(launch.arguments.directive, launch.arguments.parameters[parameter])
        checker.records.forget_scalars(begin, begin + size)
        checker.records.lost_scalars.add(LostScalar(begin, begin + size, use))
        shadow.set_state(begin, size, shadow.SPECIAL)
        shadow.mark_mapped(begin, 1, True)
