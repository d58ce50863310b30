"""Finding the pointer that led a kernel into host memory."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from typing import Final, NamedTuple

from tofrom.abi.arguments import LITERAL
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable, variable_in
from tofrom.events.environment import Environment, Launch
from tofrom.events.evidence import (
    Access,
)
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import POINTER_SIZE, Directive, Item
from tofrom.source.syntax import assigned_from, is_used_on

_SEARCHED_BYTES: Final = 1 << 20
_SEARCHED_ENTRIES: Final = 4096
_LIBRARY_INNARDS: Final = re.compile(r"(\.|->)_[_A-Z].*")


class _Lead(NamedTuple):
    value: int
    parameter: Item | None
    holder: Entry | None
    pointer: int


def _mappings() -> Iterator[tuple[int, int, str]]:
    with open("/proc/self/maps", errors="replace") as maps:
        for line in maps:
            span, _, _, _, _, *name = line.split(maxsplit=5)
            begin, end = (int(part, 16) for part in span.split("-"))
            yield begin, end, "".join(name).strip()


def host_region(address: int) -> str | None:
    """Words for where a host address is, or None if the host has nothing there."""
    for begin, end, name in _mappings():
        if begin <= address < end:
            if name.startswith("/"):
                return "that belongs to the program's code or constants"
            return {"[stack]": "on the stack", "[heap]": "on the heap"}.get(
                name, "that was allocated"
            )
    return None


def find_lead(story: Story, access: Access, target: Entry | None) -> str:
    """Name the nearest pointer at or below the address, among those that the kernel can see."""
    environment, launch, address = access.environment, access.launch, access.trap.address
    floor = next((begin for begin, end, _ in _mappings() if begin <= address < end), address)
    if environment is None or launch is None:
        return ""
    leads = [
        lead for lead in _leads(story.scene, environment, launch) if floor <= lead.value <= address
    ]
    if not leads:
        return ""
    lead = max(leads, key=lambda each: each.value)
    if lead.holder is not None:
        return _tell_member(story, lead.holder, lead.pointer, target)
    assert lead.parameter is not None
    return _tell_parameter(story, launch.arguments.directive, lead.parameter)


def _leads(scene: Scene, environment: Environment, launch: Launch) -> Iterator[_Lead]:
    for item, value in zip(launch.arguments.parameters, launch.parameters, strict=True):
        yield _Lead(value, item, None, 0)
    for item, allocation in launch.privates.items():
        for _, value in _words(scene, environment, allocation.address, allocation.size):
            yield _Lead(value, item, None, 0)
    # The kernel's own items first, then what it may reach through them or as globals.
    entries = launch.entries()
    entries += environment.table.entries.spans()
    for entry in list(dict.fromkeys(entries))[:_SEARCHED_ENTRIES]:
        if entry.begin not in environment.functions:
            for at, value in _words(scene, environment, entry.device, entry.end - entry.begin):
                yield _Lead(value, None, entry, entry.begin + (at - entry.device))


def _words(
    scene: Scene, environment: Environment, address: int, size: int
) -> Iterator[tuple[int, int]]:
    first = (address + 7) & -8
    buffer = bytearray(max(min(address + size - first, _SEARCHED_BYTES), 0) & -8)
    if buffer:
        environment.device.copy_out(scene.process.address_of(buffer), first, len(buffer))
        environment.device.flush()
    for number, (value,) in enumerate(struct.iter_unpack("q", buffer)):
        yield first + POINTER_SIZE * number, value


def _tell_member(story: Story, holder: Entry, pointer: int, target: Entry | None) -> str:
    variable = variable_in(story.scene, holder, pointer)
    member = variable.element(pointer) if variable.known else ""
    name = _LIBRARY_INNARDS.sub("", member)
    line = story.line(holder.directive, "mapped here")
    copied = (
        f"{line} mapped {variable.section()}"
        if holder.directive.caller
        else f"{variable.name} is declare target"
    )
    if name != member:
        story.tell(f"{copied}, which copies its pointers but not what they point to")
        story.help = (
            f"take a pointer to the elements, as in `auto *p = {name}.data()`, and map p[0:n]"
        )
        return name
    section = name if story.fortran else f"{name or 'the pointer'}[0:n]"
    if target is None:
        story.tell(f"{copied}, which copies the pointer but not what it points to")
        story.help = f"map its pointee too: map(tofrom: {section})"
    else:
        mapped = story.line(target.directive, "the pointee was mapped here")
        story.tell(copied, f"{mapped} mapped the pointee, but the pointer was never attached")
        story.help = (
            f"map {section} on or after the directive that maps {variable.name or 'the pointer'}"
        )
    return name


def _tell_parameter(story: Story, directive: Directive, item: Item) -> str:
    variable = Variable(story.scene, item, directive)
    name = variable.name or "a pointer"
    line = story.line(directive, "launched here")
    if item.size > 0 and not item.flags & LITERAL:
        story.tell(f"{line} gave the kernel a private copy of {name}, which holds a host address")
    elif item.flags & LITERAL:
        story.tell(f"{line} passed {name} as it is, and it holds a host address")
        story.help = (
            f"at {line}, use map(tofrom: {name}[0:n]) in place of is_device_ptr or firstprivate"
        )
    else:
        story.tell(f"nothing that {name} points to was mapped when {line} launched the kernel")
        story.help = f"at {line}, add map(tofrom: {name}[0:n]) with the length in place of n"
    return variable.name


def pointer_named_at(story: Story, allocation: Directive | None) -> str:
    """The variable that an allocation's line assigns, if the faulting line uses it too."""
    if allocation is None:
        return ""
    place = story.scene.place_of(allocation)
    name = assigned_from(place.file, place.line, allocation.kind.value)
    return name if is_used_on(story.location.file, story.location.line, name) else ""
