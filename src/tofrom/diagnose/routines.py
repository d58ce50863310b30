"""A device routine that got the wrong pointer: invalid-device-pointer."""

from __future__ import annotations

from tofrom.devices.arena import Allocation
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story, count
from tofrom.diagnose.variables import subject_in
from tofrom.events.environment import Environment
from tofrom.events.evidence import (
    FreedByHost,
    InvalidPointer,
)
from tofrom.report.finding import Finding


def invalid_pointer(scene: Scene, evidence: InvalidPointer) -> Finding:
    environment, address, size = evidence.environment, evidence.address, evidence.size
    story = Story.at_call(
        scene,
        "invalid-device-pointer",
        evidence.caller,
        environment.number if environment else None,
    )
    meant = "the host" if environment is None else f"device {environment.number}"
    owners = [each for each in story.scene.environments if each.device.allocation_at(address)]
    allocation = owners[0].device.allocation_at(address) if owners else None
    name = _tell_origin(story, allocation) if allocation else ""
    if allocation is None:
        what = _without_allocation(story, environment, address, meant)
    elif owners[0] is not environment:
        what = f"a pointer to memory of device {owners[0].number}, for {meant}"
        story.help = "check the order of the pointers and their device numbers"
    elif not allocation.live:
        what = f"a pointer to storage that was {'unmapped' if allocation.entry else 'freed'}"
        story.help = "use it only before that, and free it only once"
    elif size:
        offset = address - allocation.address
        what = f"{count(size, 'byte')} at offset {offset} of a block of {allocation.size}"
        story.help = "check the length and the offsets, which count bytes"
    elif allocation.entry is not None:
        what = "the device copy of a mapped variable"
        story.help = f"unmap it with {story.pragma('target exit data')} instead"
    else:
        what = f"a pointer {count(address - allocation.address, 'byte')} into an allocation"
        story.help = "pass the pointer that omp_target_alloc returned"
    return story.finding(f"{evidence.routine} gets {what}", name)


def _without_allocation(
    story: Story, environment: Environment | None, address: int, meant: str
) -> str:
    if environment is None or story.scene.process.try_read(address, 1) is None:
        return f"a pointer that is not valid on {meant}"
    entry = environment.table.entries.containing(address)
    story.help = (
        "pass a pointer from omp_target_alloc or omp_get_mapped_ptr, and check the device numbers"
    )
    if entry is not None:
        element = subject_in(story, entry, address).element(address)
        story.help = "pass its device address, from omp_get_mapped_ptr or use_device_ptr"
    elif owner := story.owners.owner_of(address, address):
        element = owner.element(address)
        story.is_about(owner.name(address), address)
    else:
        return f"a host pointer for {meant}"
    return f"the host's address of {element} for {meant}"


def _tell_origin(story: Story, allocation: Allocation) -> str:
    """Returns the variable's name, if the allocation is a mapping's."""
    variable = allocation.entry and subject_in(story, allocation.entry)
    made = (
        f"mapped {variable.section()}"
        if variable
        else f"allocated {count(allocation.size, 'byte')}"
    )
    ended = "unmapped it" if variable else "freed them"
    if allocation.allocated_by is not None:
        freed_by = allocation.freed_by
        story.tell(
            f"{story.line(allocation.allocated_by, 'allocated here')} {made}",
            f"{story.line(freed_by, 'freed here')} {ended}" if freed_by else "",
        )
    return variable.name if variable else ""


def freed_by_host(scene: Scene, evidence: FreedByHost) -> Finding:
    story = Story.at_call(scene, "device-pointer-on-host", evidence.caller, None)
    for environment in story.scene.environments:
        if allocation := environment.device.allocation_at(evidence.address):
            story.device = environment.number
            _tell_origin(story, allocation)
    story.help = "free it with omp_target_free"
    return story.finding("the host's allocator gets a device pointer")
