"""Faults that hardware caught: unmapped-access, device-pointer-on-host and kernel-crash."""

from __future__ import annotations

import signal
from typing import Final

from tofrom.check.evidence import (
    Stray,
)
from tofrom.devices.traps import Trap
from tofrom.diagnose.gpu_faults import gpu_fault
from tofrom.diagnose.leads import find_lead, host_region, pointer_named_at
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story, count
from tofrom.diagnose.strays import stray
from tofrom.diagnose.variables import variable_in
from tofrom.errors import DeviceError
from tofrom.events.environment import Environment
from tofrom.events.evidence import (
    Access,
    Crash,
)
from tofrom.native.layout import (
    DEVICE_BASE,
    DEVICE_SPAN,
    TRAP_DIED,
    TRAP_EXITED,
    TRAP_GPU_FAULT,
    TRAP_HOST_FAULT,
)
from tofrom.report.finding import Finding

_NULL_PAGES: Final = 1 << 16
_STACK_REACH: Final = 1 << 20
_NO_ADDRESS: Final = -1


def crash(scene: Scene, evidence: Crash) -> Finding:
    access = evidence.access
    environment, trap = access.environment, access.trap
    if trap.kind == TRAP_HOST_FAULT or environment is None:
        return _device_pointer_on_host(scene, access)
    if trap.kind == TRAP_GPU_FAULT:
        return gpu_fault(scene, environment, access)
    if trap.kind == TRAP_DIED and not environment.libraries:
        raise DeviceError(f"device {environment.number} ended as it started; check `ulimit -v`")
    if trap.kind not in (TRAP_DIED, TRAP_EXITED) and trap.detail == signal.SIGSEGV:
        if 0 <= trap.address - DEVICE_BASE - environment.number * DEVICE_SPAN < DEVICE_SPAN:
            return stray(scene, Stray(access, writes=bool(trap.size)))
        region = None if environment.table.unified else host_region(trap.address)
        if region is not None:
            return _unmapped_access(scene, environment, access, region)
    story = Story(scene, "kernel-crash", scene.place_of_access(access), environment.number)
    if launch := access.launch:
        story.tell(
            f"the kernel was launched at {story.line(launch.arguments.directive, 'launched here')}"
        )
    return story.finding(_cause(story, environment, trap))


def _cause(story: Story, environment: Environment, trap: Trap) -> str:
    if trap.kind == TRAP_DIED:
        story.help = "it may have been killed, or the machine may have run out of memory"
        return f"the process of device {environment.number} has died"
    if trap.kind == TRAP_EXITED:
        return f"the kernel ends the program, with status {trap.detail}"
    if trap.detail == signal.SIGABRT:
        return "the kernel aborts"
    if trap.detail not in (signal.SIGSEGV, signal.SIGBUS):
        name = signal.Signals(trap.detail).name
        if trap.detail == signal.SIGFPE:
            story.help = "look for an integer division by zero"
        return f"the kernel dies of {name} ({signal.strsignal(trap.detail)})"
    verb = "writes" if trap.size else "reads"
    if trap.address == _NO_ADDRESS:
        story.help = "check that the pointer is mapped with `to`, or set in the kernel"
        return "the kernel follows a pointer that holds no valid address"
    if trap.address < _NULL_PAGES:
        story.help = "check that the pointer is set on the device, and its pointee mapped"
        return f"the kernel {verb} through a null pointer"
    if abs(trap.address - trap.stack) < _STACK_REACH:
        story.help = "use smaller local arrays, or less deep recursion"
        return "the kernel overflows its stack"
    for other in story.scene.environments:
        if other is not environment and other.device.owns(trap.address):
            return f"a kernel on device {environment.number} {verb} device {other.number}'s memory"
    return f"the kernel {verb} the invalid address {trap.address:#x}"


def _unmapped_access(
    scene: Scene, environment: Environment, access: Access, region: str
) -> Finding:
    trap = access.trap
    story = Story(scene, "unmapped-access", scene.place_of_access(access), environment.number)
    verb = "writes" if trap.size else "reads"
    entry = environment.table.entries.containing(trap.address)
    symbol = scene.global_at(trap.address)
    if entry is not None:
        variable = variable_in(story.scene, entry, trap.address)
        what, name = f"the host's copy of {variable.element(trap.address)}", variable.name
    elif symbol is not None:
        what, name = f"the host's global {symbol.name}", symbol.name
    else:
        what, name = f"host memory {region}", ""
    lead = find_lead(story, access, entry)
    message = f"the kernel {verb} {what}" + (f" through {lead}" if lead else "")
    if not story.help:
        story.help = f"map {name or 'the data'}, and attach every pointer that leads to it"
    return story.finding(message, lead or name)


def _device_pointer_on_host(scene: Scene, access: Access) -> Finding:
    trap = access.trap
    environment = next(each for each in scene.environments if each.device.owns(trap.address))
    story = Story(
        scene, "device-pointer-on-host", scene.place_of_access(access), environment.number
    )
    verb = "writes" if trap.size else "reads"
    allocation = environment.device.allocation_at(trap.address)
    story.help = "copy it with omp_target_memcpy, or use it only inside a target region"
    if allocation is not None and allocation.entry is not None:
        host_address = allocation.entry.begin + (trap.address - allocation.address)
        variable = variable_in(story.scene, allocation.entry, host_address)
        story.tell(
            f"{story.line(allocation.entry.directive, 'mapped here')} mapped {variable.section()}"
        )
        update = story.pragma(f"target update from({variable.clause})")
        story.help = f"use the host's own pointer, after {update}"
        what = f"device {environment.number}'s copy of {variable.element(host_address)}"
        return story.finding(f"the host {verb} {what}", variable.name)
    what = f"memory of device {environment.number}"
    if allocation is not None and allocation.allocated_by is not None:
        line = story.line(allocation.allocated_by, "allocated here")
        story.tell(
            f"{line} allocated {count(allocation.size, 'byte')} there "
            f"with {allocation.allocated_by.kind.value}"
        )
        offset = trap.address - allocation.address
        what = f"byte {offset} of an allocation on device {environment.number}"
    name = pointer_named_at(story, allocation.allocated_by if allocation else None)
    return story.finding(f"the host {verb} {what}" + (f" through {name}" if name else ""), name)
