"""A kernel outside its storage: out-of-bounds and use-after-unmap."""

from __future__ import annotations

from tofrom.devices.arena import Allocation
from tofrom.devices.events import Event
from tofrom.explain.places import place_of_event, running_launch
from tofrom.explain.story import Story, count
from tofrom.explain.variables import variable_in
from tofrom.mapping.entries import Entry
from tofrom.report.finding import Finding
from tofrom.runtime.environment import Environment


def stray(environment: Environment, event: Event, *, writes: bool) -> Finding:
    verb = "writes" if writes else "reads"
    block = _meant_block(environment, event.address)
    gone = block is not None and not block.live
    kind = "use-after-unmap" if gone else "out-of-bounds"
    story = Story(kind, place_of_event(environment, event), environment.number)
    if block is None or block.allocated_by is None:
        return story.finding(
            f"the kernel {verb} {event.address:#x}, far outside any device storage"
        )
    if block.entry is not None:
        describe = _unmapped if gone else _outside_section
        return describe(story, verb, block, block.entry, event.address)
    story.tell(
        f"{story.line(block.allocated_by, 'allocated here')} allocated {count(block.size, 'byte')}"
    )
    offset = event.address - block.address
    what = "a private copy" if block.allocated_by.kind == "target" else "a device allocation"
    if not gone:
        story.help = "allocate more, or keep the index inside it"
        return story.finding(
            f"the kernel {verb} byte {offset} of {what} of {count(block.size, 'byte')}"
        )
    if block.freed_by is not None:
        story.history[-1] += f"; {story.line(block.freed_by, 'freed here')} freed them"
    story.help = "free it only after the last kernel that uses it"
    return story.finding(f"the kernel {verb} byte {offset} of {what} that was freed")


def _meant_block(environment: Environment, address: int) -> Allocation | None:
    """The block that the address is in, or else the nearest that the kernel was given."""
    block = environment.device.block_at(address)
    launch = running_launch(environment)
    if launch is None or (block is not None and block.holds(address, 1)):
        return block
    given = [environment.device.block_at(value) for value in launch.parameters]
    given += [
        environment.device.block_at(i.entry.device) for i in launch.arguments.items if i.entry
    ]
    if block is not None and (block.live or block in given):
        return block
    return min(filter(None, given), key=lambda each: _distance(each, address), default=block)


def _distance(block: Allocation, address: int) -> int:
    return max(block.address - address, address - block.address - block.size)


def _outside_section(
    story: Story, verb: str, block: Allocation, entry: Entry, address: int
) -> Finding:
    host_address = entry.begin + (address - block.address)
    variable = variable_in(entry, host_address)
    line = story.line(entry.directive, "mapped here")
    section = variable.section(entry.begin, entry.end)
    written = variable.clause if variable.known else section
    story.tell(f"{line} mapped {written}" + ("" if written == section else f", which is {section}"))
    element = variable.element(host_address)
    story.help = f"at {line}, map a section that includes {element}, or keep the index inside it"
    return story.finding(
        f"the kernel {verb} {element}, outside the mapped {section}", variable.name
    )


def _unmapped(story: Story, verb: str, block: Allocation, entry: Entry, address: int) -> Finding:
    host_address = entry.begin + (address - block.address)
    variable = variable_in(entry, host_address)
    mapped = f"{story.line(entry.directive, 'mapped here')} mapped {variable.section()}"
    unmapped = (
        f"{story.line(block.freed_by, 'unmapped here')} unmapped it" if block.freed_by else ""
    )
    story.tell(mapped, unmapped, "a pointer to the old device copy was still in use")
    story.help = "keep it mapped until this kernel ends, or map it again and refresh the pointer"
    return story.finding(
        f"the kernel {verb} {variable.element(host_address)} after it was unmapped", variable.name
    )
