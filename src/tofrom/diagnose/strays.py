"""A kernel outside its storage: out-of-bounds and use-after-unmap."""

from __future__ import annotations

from tofrom.check.evidence import (
    Stray,
)
from tofrom.devices.arena import Allocation
from tofrom.diagnose.allocations import describe_storage
from tofrom.diagnose.mends.choice import has_known_size, references_at
from tofrom.diagnose.mends.clauses import add_maps, as_section, missing_map, widened
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story, count, listed
from tofrom.diagnose.variables import Variable, subject_in
from tofrom.diagnose.written import written
from tofrom.events.environment import Environment, Launch
from tofrom.mapping.entries import Entry
from tofrom.report.finding import Finding


def stray(scene: Scene, evidence: Stray) -> Finding:
    access = evidence.access
    environment, trap = access.environment, access.trap
    assert environment is not None
    verb = "writes" if evidence.writes else "reads"
    allocation = _meant_allocation(environment, access.launch, trap.address)
    gone = allocation is not None and not allocation.live
    kind = "use-after-unmap" if gone else "out-of-bounds"
    story = Story.at_access(scene, kind, access, environment.number)
    if allocation is None or allocation.allocated_by is None:
        return story.finding(f"the kernel {verb} an address far outside any device storage")
    if allocation.entry is not None:
        host_address = allocation.entry.begin + (trap.address - allocation.address)
        if gone:
            return _unmapped(story, verb, allocation, allocation.entry, host_address)
        return _outside_section(story, verb, access.launch, allocation.entry, host_address)
    line = story.line(allocation.allocated_by, "allocated here")
    story.tell(f"{line} allocated {count(allocation.size, 'byte')}")
    what = describe_storage(story, allocation, trap.address)
    if not gone:
        story.help = "allocate more, or keep the index inside it"
        side = "before the start" if trap.address < allocation.address else "past the end"
        is_element = " " not in what
        where = f"{what}, {side} of its allocation" if is_element else f"{side} of {what}"
        return story.finding(f"the kernel {verb} {where}")
    if allocation.freed_by is not None:
        story.history[-1] += f"; {story.line(allocation.freed_by, 'freed here')} freed them"
    story.help = "free it only after the last kernel that uses it"
    return story.finding(f"the kernel {verb} {what} after it was freed")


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
    story: Story, verb: str, launch: Launch | None, entry: Entry, address: int
) -> Finding:
    variable = subject_in(story, entry, address)
    line = story.line(entry.directive, "mapped here")
    section = variable.section(entry.begin, entry.end)
    clause = variable.clause if variable.known else section
    story.tell(f"{line} mapped {clause}" + ("" if clause == section else f", which is {section}"))
    storage = story.scene.objects.object_at(entry.begin) or story.owners.block_at(entry.begin)
    if storage is not None and not storage.begin <= address < storage.end:
        story.help = "keep the index inside it: the host's array has no such element either"
    elif launch is None or not _tell_assumed_size(story, launch, variable):
        story.help = f"at {line}, map a section that includes it, or keep the index inside"
        if launch is not None:
            edits = widened(story.scene, variable, launch.arguments.directive)
            story.offer(*(edits or (as_section(variable) if address < entry.begin else [])))
    element = variable.spoken(address, story.location)
    if " " in variable.element(address):
        element = _member_beyond(story, variable, address) or element
    return story.finding(
        f"the kernel {verb} {element}, outside the mapped {section}", variable.name
    )


def _member_beyond(story: Story, variable: Variable, address: int) -> str:
    """The kernel's procedure may know a polymorphic object by a larger type than its owner does."""
    for site in story.stacks.get("launch", [])[:1]:
        for alias in story.owners.aliases_in(site.code, address, variable.item.begin):
            if " " not in alias.element(address):
                story.help = (
                    f"map {alias.name(address)} in the same directive, where the object has its "
                    "dynamic type, as inside `select type`"
                )
                return alias.element(address)
    return ""


def _tell_assumed_size(story: Story, launch: Launch, variable: Variable) -> bool:
    """Flang maps the first element or column of such an array, where no clause says more."""
    directive, sites = launch.arguments.directive, story.stacks.get("access", [])
    kernel = written(story.scene, directive)
    if kernel is None or not sites or variable.directive is not directive or variable.written:
        return False
    used = [each for each in references_at(sites[0]) if not has_known_size(each, sites[0].code)]
    names = list(dict.fromkeys(each.name for each in used if each.file.is_fortran))
    if names:
        story.tell(f"the size of {listed(names)} is assumed, so an implicit map cannot know it")
        story.help = f"map a section with its bounds, as in {names[0]}(1:n)"
        maps = [missing_map(story.scene, directive, name) for name in names]
        story.offer(add_maps(kernel, list(filter(None, maps))) if all(maps) else None)
    return bool(names)


def _unmapped(
    story: Story, verb: str, allocation: Allocation, entry: Entry, host_address: int
) -> Finding:
    variable = subject_in(story, entry, host_address)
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
