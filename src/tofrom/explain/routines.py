"""A device routine that got the wrong pointer: invalid-device-pointer."""

from __future__ import annotations

from tofrom.devices.arena import Allocation
from tofrom.explain.places import place_of_call
from tofrom.explain.story import Story, count
from tofrom.explain.variables import variable_in
from tofrom.native.memory import try_read
from tofrom.report.finding import Finding
from tofrom.runtime.environment import Environment
from tofrom.runtime.state import runtime


def invalid_pointer(
    routine: str, caller: int, environment: Environment | None, address: int, size: int
) -> Finding:
    story = Story(
        "invalid-device-pointer", place_of_call(caller), environment.number if environment else None
    )
    meant = "the host" if environment is None else f"device {environment.number}"
    owners = [each for each in runtime.in_use() if each.device.block_at(address)]
    block = owners[0].device.block_at(address) if owners else None
    name = _tell_origin(story, block) if block else ""
    if block is None:
        what = _without_block(story, environment, address, meant)
    elif owners[0] is not environment:
        what = f"a pointer to memory of device {owners[0].number}, for {meant}"
        story.help = "check the order of the pointers and their device numbers"
    elif not block.live:
        what = f"a pointer to storage that was {'unmapped' if block.entry else 'freed'}"
        story.help = "use it only before that, and free it only once"
    elif size:
        what = (
            f"{count(size, 'byte')} at offset {address - block.address} of a block of {block.size}"
        )
        story.help = "check the length and the offsets, which count bytes"
    elif block.entry is not None:
        what = "the device copy of a mapped variable"
        story.help = f"unmap it with {story.pragma('target exit data')} instead"
    else:
        what = f"a pointer {count(address - block.address, 'byte')} into an allocation"
        story.help = "pass the pointer that omp_target_alloc returned"
    return story.finding(f"{routine} gets {what}", name)


def _without_block(story: Story, environment: Environment | None, address: int, meant: str) -> str:
    if environment is None or try_read(address, 1) is None:
        return f"{address:#x}, which is not valid memory on {meant}"
    entry = environment.table.entries.containing(address)
    story.help = (
        "pass a pointer from omp_target_alloc or omp_get_mapped_ptr, and check the device numbers"
    )
    if entry is None:
        return f"a host pointer for {meant}"
    return f"the host's address of {variable_in(entry, address).element(address)} for {meant}"


def _tell_origin(story: Story, block: Allocation) -> str:
    """Returns the variable's name, if the block is a mapping's."""
    variable = block.entry and variable_in(block.entry)
    made = f"mapped {variable.section()}" if variable else f"allocated {count(block.size, 'byte')}"
    ended = "unmapped it" if variable else "freed them"
    if block.allocated_by is not None:
        story.tell(
            f"{story.line(block.allocated_by, 'allocated here')} {made}",
            f"{story.line(block.freed_by, 'freed here')} {ended}" if block.freed_by else "",
        )
    return variable.name if variable else ""


def freed_by_host(caller: int, address: int) -> Finding:
    story = Story("device-pointer-on-host", place_of_call(caller), None)
    for environment in runtime.in_use():
        if block := environment.device.block_at(address):
            story.device = environment.number
            _tell_origin(story, block)
    story.help = "free it with omp_target_free"
    return story.finding("the host's allocator gets a device pointer")
