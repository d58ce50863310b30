"""A kernel outside its storage: out-of-bounds and use-after-unmap."""

from __future__ import annotations

from tofrom.check.evidence import (
    Stray,
)
from tofrom.devices.arena import Allocation
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story, count
from tofrom.diagnose.variables import variable_in
from tofrom.events.environment import Environment, Launch
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import DirectiveKind
from tofrom.report.finding import Finding


def stray(scene: Scene, evidence: Stray) -> Finding:
    access = evidence.access
    environment, trap = access.environment, access.trap
    assert environment is not None
    verb = "writes" if evidence.writes else "reads"
    allocation = _meant_allocation(environment, access.launch, trap.address)
    gone = allocation is not None and not allocation.live
    kind = "use-after-unmap" if gone else "out-of-bounds"
    story = Story(scene, kind, scene.place_of_access(access), environment.number)
    if allocation is None or allocation.allocated_by is None:
        return story.finding(f"the kernel {verb} {trap.address:#x}, far outside any device storage")
    if allocation.entry is not None:
        describe = _unmapped if gone else _outside_section
        return describe(story, verb, allocation, allocation.entry, trap.address)
    line = story.line(allocation.allocated_by, "allocated here")
    story.tell(f"{line} allocated {count(allocation.size, 'byte')}")
    offset = trap.address - allocation.address
    what = (
        "a private copy"
        if allocation.allocated_by.kind is DirectiveKind.TARGET
        else "a device allocation"
    )
    if not gone:
        story.help = "allocate more, or keep the index inside it"
        return story.finding(
            f"the kernel {verb} byte {offset} of {what} of {count(allocation.size, 'byte')}"
        )
    if allocation.freed_by is not None:
        story.history[-1] += f"; {story.line(allocation.freed_by, 'freed here')} freed them"
    story.help = "free it only after the last kernel that uses it"
    return story.finding(f"the kernel {verb} byte {offset} of {what} that was freed")


def _meant_allocation(
    environment: Environment, launch: Launch | None, address: int
) -> Allocation | None:
    """The allocation that the address is in, or else the nearest that the kernel was given."""
    allocation = environment.device.allocation_at(address)
    if launch is None or (allocation is not None and allocation.holds(address, 1)):
        return allocation
    given = [environment.device.allocation_at(value) for value in launch.parameters]
    given += [environment.device.allocation_at(entry.device) for entry in launch.entries()]
    if allocation is not None and (allocation.live or allocation in given):
        return allocation
    return min(filter(None, given), key=lambda each: _distance(each, address), default=allocation)


def _distance(allocation: Allocation, address: int) -> int:
    return max(allocation.address - address, address - allocation.address - allocation.size)


def _outside_section(
    story: Story, verb: str, allocation: Allocation, entry: Entry, address: int
) -> Finding:
    host_address = entry.begin + (address - allocation.address)
    variable = variable_in(story.scene, entry, host_address)
    line = story.line(entry.directive, "mapped here")
    section = variable.section(entry.begin, entry.end)
    written = variable.clause if variable.known else section
    story.tell(f"{line} mapped {written}" + ("" if written == section else f", which is {section}"))
    element = variable.element(host_address)
    story.help = f"at {line}, map a section that includes {element}, or keep the index inside it"
    return story.finding(
        f"the kernel {verb} {element}, outside the mapped {section}", variable.name
    )


def _unmapped(
    story: Story, verb: str, allocation: Allocation, entry: Entry, address: int
) -> Finding:
    host_address = entry.begin + (address - allocation.address)
    variable = variable_in(story.scene, entry, host_address)
    mapped = f"{story.line(entry.directive, 'mapped here')} mapped {variable.section()}"
    unmapped = (
        f"{story.line(allocation.freed_by, 'unmapped here')} unmapped it"
        if allocation.freed_by
        else ""
    )
    story.tell(mapped, unmapped, "a pointer to the old device copy was still in use")
    story.help = "keep it mapped until this kernel ends, or map it again and refresh the pointer"
    return story.finding(
        f"the kernel {verb} {variable.element(host_address)} after it was unmapped", variable.name
    )
