"""Device storage: for entries, outside the table, and for permanent entries."""

from __future__ import annotations

from tofrom.devices.arena import Allocation
from tofrom.devices.device import Device, DeviceFull
from tofrom.events.environment import Environment
from tofrom.events.stream import EntryEvent
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive
from tofrom.mapping.table import Allocator
from tofrom.runtime.state import Runtime


class DeviceAllocator(Allocator):
    def __init__(self, device: Device) -> None:
        self._device = device

    def allocate_for(self, entry: Entry) -> int:
        size = entry.end - entry.begin
        allocation = allocate(self._device, size, entry.begin, entry.base)
        allocation.entry = entry
        allocation.allocated_by = entry.directive
        entry.storage = allocation
        return allocation.address

    def free_for(self, entry: Entry) -> None:
        free_entry(self._device, entry, None)


def allocate(device: Device, size: int, like: int, base: int) -> Allocation:
    allocation = device.allocate(size, like, like - base)
    if allocation is None:
        raise DeviceFull(like, size)
    return allocation


def free_entry(device: Device, entry: Entry, directive: Directive | None) -> None:
    allocation = entry.storage
    if isinstance(allocation, Allocation):
        entry.storage = None
        allocation.freed_by = directive
        device.free(allocation)


def add_permanent(
    runtime: Runtime, environment: Environment, entry: Entry, caller: int = 0
) -> None:
    entry.permanent = True
    environment.table.add(entry)
    for subscriber in runtime.subscribers:
        subscriber.declared(EntryEvent(environment, entry, caller))


def remove_permanent(
    runtime: Runtime, environment: Environment, entry: Entry, caller: int = 0
) -> None:
    environment.table.remove(entry)
    for subscriber in runtime.subscribers:
        subscriber.undeclared(EntryEvent(environment, entry, caller))
