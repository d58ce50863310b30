"""Faults that hardware caught: unmapped-access, device-pointer-on-host and kernel-crash."""

from __future__ import annotations

import signal
from typing import Final

from tofrom.check.extents import global_at
from tofrom.devices.events import DIED, EXITED, HOST_FAULT, Event
from tofrom.devices.layout import DEVICE_BASE, DEVICE_SPAN
from tofrom.errors import DeviceError
from tofrom.explain.leads import find_lead, host_region, pointer_named_at
from tofrom.explain.places import place_of_event, running_launch
from tofrom.explain.story import Story, count
from tofrom.explain.strays import stray
from tofrom.explain.variables import variable_in
from tofrom.report.finding import Finding
from tofrom.runtime.environment import Environment
from tofrom.runtime.state import runtime

_NULL_PAGES: Final = 1 << 16
_STACK_REACH: Final = 1 << 20
_NO_ADDRESS: Final = -1


def crash(environment: Environment | None, event: Event) -> Finding:
    if event.kind == HOST_FAULT or environment is None:
        return _device_pointer_on_host(event)
    if event.kind == DIED and not environment.images:
        raise DeviceError(f"device {environment.number} ended as it started; check `ulimit -v`")
    if event.kind not in (DIED, EXITED) and event.detail == signal.SIGSEGV:
        if 0 <= event.address - DEVICE_BASE - environment.number * DEVICE_SPAN < DEVICE_SPAN:
            return stray(environment, event, writes=bool(event.size))
        region = None if environment.table.unified else host_region(event.address)
        if region is not None:
            return _unmapped_access(environment, event, region)
    story = Story("kernel-crash", place_of_event(environment, event), environment.number)
    if launch := running_launch(environment):
        story.tell(
            f"the kernel was launched at {story.line(launch.arguments.directive, 'launched here')}"
        )
    return story.finding(_cause(story, environment, event))


def _cause(story: Story, environment: Environment, event: Event) -> str:
    if event.kind == DIED:
        story.help = "it may have been killed, or the machine may have run out of memory"
        return f"the process of device {environment.number} has died"
    if event.kind == EXITED:
        return f"the kernel ends the program, with status {event.detail}"
    if event.detail == signal.SIGABRT:
        return "the kernel aborts"
    if event.detail not in (signal.SIGSEGV, signal.SIGBUS):
        name = signal.Signals(event.detail).name
        if event.detail == signal.SIGFPE:
            story.help = "look for an integer division by zero"
        return f"the kernel dies of {name} ({signal.strsignal(event.detail)})"
    verb = "writes" if event.size else "reads"
    if event.address == _NO_ADDRESS:
        story.help = "check that the pointer is mapped with `to`, or set in the kernel"
        return "the kernel follows a pointer that holds no valid address"
    if event.address < _NULL_PAGES:
        story.help = "check that the pointer is set on the device, and its pointee mapped"
        return f"the kernel {verb} through a null pointer"
    if abs(event.address - event.stack) < _STACK_REACH:
        story.help = "use smaller local arrays, or less deep recursion"
        return "the kernel overflows its stack"
    for other in runtime.in_use():
        if other is not environment and other.device.owns(event.address):
            return f"a kernel on device {environment.number} {verb} device {other.number}'s memory"
    return f"the kernel {verb} the invalid address {event.address:#x}"


def _unmapped_access(environment: Environment, event: Event, region: str) -> Finding:
    story = Story("unmapped-access", place_of_event(environment, event), environment.number)
    verb = "writes" if event.size else "reads"
    entry = environment.table.entries.containing(event.address)
    symbol = global_at(event.address, or_symbol=True)
    if entry is not None:
        variable = variable_in(entry, event.address)
        what, name = f"the host's copy of {variable.element(event.address)}", variable.name
    elif symbol is not None:
        what, name = f"the host's global {symbol.name}", symbol.name
    else:
        what, name = f"host memory {region}", ""
    lead = find_lead(story, environment, event.address, entry)
    message = f"the kernel {verb} {what}" + (f" through {lead}" if lead else "")
    if not story.help:
        story.help = f"map {name or 'the data'}, and attach every pointer that leads to it"
    return story.finding(message, lead or name)


def _device_pointer_on_host(event: Event) -> Finding:
    environment = next(each for each in runtime.in_use() if each.device.owns(event.address))
    story = Story("device-pointer-on-host", place_of_event(None, event), environment.number)
    verb = "writes" if event.size else "reads"
    block = environment.device.block_at(event.address)
    story.help = "copy it with omp_target_memcpy, or use it only inside a target region"
    if block is not None and block.entry is not None:
        host_address = block.entry.begin + (event.address - block.address)
        variable = variable_in(block.entry, host_address)
        story.tell(
            f"{story.line(block.entry.directive, 'mapped here')} mapped {variable.section()}"
        )
        update = story.pragma(f"target update from({variable.clause})")
        story.help = f"use the host's own pointer, after {update}"
        what = f"device {environment.number}'s copy of {variable.element(host_address)}"
        return story.finding(f"the host {verb} {what}", variable.name)
    what = f"memory of device {environment.number}"
    if block is not None and block.allocated_by is not None:
        line = story.line(block.allocated_by, "allocated here")
        story.tell(
            f"{line} allocated {count(block.size, 'byte')} there with {block.allocated_by.kind}"
        )
        what = (
            f"byte {event.address - block.address} of an allocation on device {environment.number}"
        )
    name = pointer_named_at(story.location, block.allocated_by if block else None)
    return story.finding(f"the host {verb} {what}" + (f" through {name}" if name else ""), name)
