"""Faults that hardware caught: unmapped-access, device-pointer-on-host and kernel-crash."""

from __future__ import annotations

import signal
from typing import Final

from tofrom.check.evidence import (
    Stray,
)
from tofrom.devices.traps import Trap
from tofrom.diagnose.allocations import describe_storage, pointer_to
from tofrom.diagnose.gpu_faults import gpu_fault
from tofrom.diagnose.host_calls import dispatch, host_function, is_dispatch_table
from tofrom.diagnose.leads import HostRegion, find_lead, host_region, unset_pointer
from tofrom.diagnose.libraries import with_stand_in_advice
from tofrom.diagnose.mends.siblings import entered_with_siblings
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story, count
from tofrom.diagnose.strays import stray
from tofrom.diagnose.variables import subject_in, variable_in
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
    TRAP_SIGNAL,
)
from tofrom.report.finding import Finding
from tofrom.source.syntax import is_used_on

_NULL_PAGES: Final = 1 << 16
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
    story = Story.at_access(scene, "kernel-crash", access, environment.number)
    is_null = trap.detail == signal.SIGSEGV and 0 <= trap.address < _NULL_PAGES
    if trap.kind == TRAP_SIGNAL and is_null and (name := unset_pointer(story, access)):
        return story.finding(f"the kernel follows {name}, which is set on the host only")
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
    if trap.overflows_stack():
        story.help = "use smaller local arrays, or less deep recursion"
        return "the kernel overflows its stack"
    for other in story.scene.environments:
        if other is not environment and other.device.owns(trap.address):
            return f"a kernel on device {environment.number} {verb} device {other.number}'s memory"
    story.help = "check the index, and that the pointer is set on the device"
    return f"the kernel {verb} an address that belongs to nothing"


def _unmapped_access(
    scene: Scene, environment: Environment, access: Access, region: HostRegion
) -> Finding:
    address = access.trap.address
    story = Story.at_access(scene, "unmapped-access", access, environment.number)
    entry, symbol = environment.table.entries.containing(address), scene.global_at(address)
    what, name = f"host memory {region.words}", symbol.name if symbol else ""
    owner = story.owners.owner_of(address, address)
    if entry is not None:
        variable = subject_in(story, entry, address)
        what, name = f"the host's copy of {variable.element(address)}", variable.name
    elif owner is not None:
        what = f"the host's {owner.name(address)}"
        story.is_about(owner.name(address), address)
    elif name and not name.startswith(("_Z", "_Q", ".")):
        what = f"the host's global {name}"
    elsewhere = _mapped_elsewhere(story, environment, address) if entry is None else ""
    if region.is_code or is_dispatch_table(name):
        # The pointer's own story would mislead, but saved reports know the finding by its name.
        lead = find_lead(
            Story(scene, story.kind, story.location, None), access, region.begin, entry
        )
        message = host_function(story, address) if region.is_code else dispatch(story, name)
        return story.finding(message, lead or name)
    if entry is None and owner is not None and not elsewhere:
        story.offer(entered_with_siblings(scene, environment, owner.name(address)))
    lead = find_lead(story, access, region.begin, entry)
    if not access.trap.size:  # only a read can be folded into another line's instruction
        story.correct_place(access, owner.name(address) if owner else "", lead)
    if entry is None and owner is None:
        story.is_about(lead or name, address)
    story.help = story.help or "map the data, and attach every pointer that leads to it"
    if elsewhere:
        story.tell(elsewhere)
        story.help = "choose the device before the data is mapped, or name it in both directives"
    through = f" through {lead}" if lead and not what.startswith(f"the host's {lead}") else ""
    verb = "writes" if access.trap.size else "reads"
    return story.finding(f"the kernel {verb} {what}{through}", lead or name)


def _mapped_elsewhere(story: Story, environment: Environment, address: int) -> str:
    for other in story.scene.environments:
        if entry := other.table.entries.containing(address):
            story.is_on_another_device = True
            line = story.line(entry.directive, "mapped on another device")
            return (
                f"{line} mapped {variable_in(story, entry).section()} on device {other.number}, "
                f"but the kernel runs on device {environment.number}"
            )
    return ""


def _device_pointer_on_host(scene: Scene, access: Access) -> Finding:
    trap = access.trap
    environment = next(each for each in scene.environments if each.device.owns(trap.address))
    story = Story.at_access(scene, "device-pointer-on-host", access, environment.number)
    verb = "writes" if trap.size else "reads"
    allocation = environment.device.allocation_at(trap.address)
    advice = "copy it with omp_target_memcpy, or use it only inside a target region"
    story.help = with_stand_in_advice(scene, access, advice)
    if allocation is None:
        return story.finding(f"the host {verb} memory of device {environment.number}")
    if allocation.entry is not None:
        host_address = allocation.entry.begin + (trap.address - allocation.address)
        variable = subject_in(story, allocation.entry, host_address)
        story.tell(
            f"{story.line(allocation.entry.directive, 'mapped here')} mapped {variable.section()}"
        )
        advice = "use the host's own pointer, after `target update from` has fetched the data"
        story.help = with_stand_in_advice(scene, access, advice)
        what = f"device {environment.number}'s copy of {variable.element(host_address)}"
        return story.finding(f"the host {verb} {what}", variable.name)
    what = describe_storage(story, allocation, trap.address)
    if allocation.allocated_by is not None:
        line = story.line(allocation.allocated_by, "allocated here")
        story.tell(
            f"{line} allocated {count(allocation.size, 'byte')} there "
            f"with {allocation.allocated_by.kind.value}"
        )
    name = pointer_to(story, allocation)
    name = name if is_used_on(story.location.file, story.location.line, name) else ""
    return story.finding(f"the host {verb} {what}, which is on device {environment.number}", name)
