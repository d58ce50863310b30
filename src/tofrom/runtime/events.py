"""Answering events and faults: the checker judges, `explain` words, `reporting` decides."""

from __future__ import annotations

from _thread import get_ident
from typing import TYPE_CHECKING, Final

from tofrom.devices import events
from tofrom.devices.events import Event, read_event
from tofrom.mapping.entries import Entry
from tofrom.mapping.faults import AttachConflict
from tofrom.mapping.items import Construct, Item
from tofrom.runtime import observers
from tofrom.runtime.environment import Environment
from tofrom.runtime.reporting import report, report_fatal
from tofrom.runtime.state import runtime

if TYPE_CHECKING:
    from tofrom.check.checker import Checker
    from tofrom.check.extents import HostObject
    from tofrom.check.records import Record

_GO_ON: Final = 0
_MUTE: Final = 1

# Wording a finding takes far longer than noticing that its site has been seen.
_seen: set[tuple[object, ...]] = set()


def _is_first(*site: object) -> bool:
    if site in _seen:
        return False
    _seen.add(site)
    return True


def host_event(address: int) -> int:
    """From the program's own process: the host's code, or a kernel under unified memory."""
    event = read_event(address)
    for environment in runtime.in_use():
        images = [image for image in environment.images.values() if image is not None]
        if environment.table.unified and any(
            image.bias <= frame < image.end for image in images for frame in event.frames
        ):
            return answer(environment, event)
    return answer(None, event)


def answer(environment: Environment | None, event: Event) -> int:
    """`environment` is the device whose kernel is waiting for the reply, or None for the host."""
    if event.kind == events.HOST_CALL:
        return 0 if environment is None else environment.functions.get(event.address, 0)
    if event.kind == events.GPU_FAULT and environment is not None:
        from tofrom.explain.gpu_faults import CAUSES, gpu_fault

        if event.detail in CAUSES:
            report_fatal(gpu_fault(environment, event.detail))
        return _GO_ON
    if event.kind <= events.HOST_FAULT:
        from tofrom.explain.crashes import crash

        report_fatal(crash(environment, event))
    checker = observers.checker
    if checker is None:
        return _MUTE
    if event.kind in (events.SPECIAL_READ, events.SPECIAL_WRITE):
        return _answer_special(checker, environment, event)
    if event.kind == events.WATCHED_WRITE:
        return _answer_watched(checker, environment, event)
    return _answer_bad(checker, environment, event)


def _answer_bad(checker: Checker, environment: Environment | None, event: Event) -> int:
    from tofrom.check.accesses import is_harmless

    if environment is None and is_device_address(event.address):
        return _GO_ON  # the access itself is about to fault
    if is_harmless(checker, environment, event):
        return _GO_ON
    from tofrom.explain.values import bad_read

    report(bad_read(checker, environment, event))
    return _MUTE


def _answer_special(checker: Checker, environment: Environment | None, event: Event) -> int:
    from tofrom.explain import strays, values

    if scalar := checker.records.lost_scalars.containing(event.address):
        report(values.lost_scalar(scalar, environment, event))
    elif environment is not None and environment.device.block_at(event.address):
        report(strays.stray(environment, event, writes=event.kind == events.SPECIAL_WRITE))
    return _MUTE


def _answer_watched(checker: Checker, environment: Environment | None, event: Event) -> int:
    from tofrom.check.accesses import changed_attachment

    changed = changed_attachment(checker, [environment] if environment else runtime.in_use(), event)
    if changed is None:
        return _GO_ON
    from tofrom.explain.lifetimes import attached_pointer_modified

    report(attached_pointer_modified(*changed, environment, event))
    return _MUTE


def is_device_address(address: int) -> bool:
    return any(environment.device.owns(address) for environment in runtime.in_use())


def object_ended(caller: int, begin: int, size: int, ending: int) -> None:
    from tofrom.check.accesses import end_object

    assert observers.checker is not None
    for record in end_object(observers.checker, begin, begin + size, ending):
        if _is_first("freed", caller, record.entry.directive, record.entry.name):
            from tofrom.explain.lifetimes import freed_while_mapped

            report(freed_while_mapped(record, caller))


def device_memory_freed(caller: int, address: int) -> None:
    from tofrom.explain.routines import freed_by_host

    report_fatal(freed_by_host(caller, address))


def scalar_lost(address: int, size: int, parameter: int) -> None:
    from tofrom.check.accesses import lose_scalar

    assert observers.checker is not None
    lose_scalar(observers.checker, get_ident(), address, size, parameter)


def report_fault(
    environment: Environment, construct: Construct, fault: Exception, *, fatal: bool
) -> None:
    if isinstance(fault, AttachConflict) and environment.table.on_conflict == "during-kernels":
        from tofrom.runtime.deferred import conflicts

        conflicts[fault.chain[-1].begin] = fault
    elif fatal or (runtime.options.check and _is_first(construct.directive, str(fault))):
        from tofrom.explain.directives import fault_of

        (report_fatal if fatal else report)(fault_of(environment, construct, fault, fatal=fatal))


def report_overlap(environment: Environment, construct: Construct, fault: AttachConflict) -> None:
    from tofrom.explain.directives import overlapping_kernel

    report_fatal(overlapping_kernel(environment, construct, fault))


def report_overflow(record: Record, item: Item, exceeded: HostObject) -> None:
    if _is_first("overflow", record.entry.directive, item.name):
        from tofrom.explain.directives import map_overflow

        report(map_overflow(record, item, exceeded))


def report_leaked(environment: Environment, entries: list[Entry]) -> None:
    checker = observers.checker
    groups: dict[tuple[object, ...], list[Entry]] = {}
    for entry in entries:
        record = None if checker is None else checker.records.live.get(entry)
        if entry.directive.kind != "target" and not (record and record.freed):
            groups.setdefault((entry.directive, entry.name), []).append(entry)
    for site, group in groups.items():
        if _is_first("leak", *site):
            from tofrom.explain.lifetimes import mapping_leak

            if finding := mapping_leak(environment, group):
                report(finding)


def report_invalid_pointer(
    routine: str, caller: int, environment: Environment | None, address: int, size: int
) -> None:
    if runtime.options.check and _is_first("invalid", caller):
        from tofrom.explain.routines import invalid_pointer

        report(invalid_pointer(routine, caller, environment, address, size))
