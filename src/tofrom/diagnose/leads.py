"""Finding the pointer that led a kernel into host memory, and others that would."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterator
from typing import Final, NamedTuple

from tofrom.abi import descriptors
from tofrom.abi.arguments import LITERAL, PRIVATE
from tofrom.diagnose.mends.clauses import (
    add_maps,
    mapped_in_place_of_device_pointer,
    missing_map,
    parent_maps,
)
from tofrom.diagnose.mends.places import references_of
from tofrom.diagnose.mends.plans import edits_of, is_unmapped, kernels_of, plan_of
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story, listed
from tofrom.diagnose.variables import Variable, variable_in
from tofrom.diagnose.written import written
from tofrom.events.environment import Environment, Launch
from tofrom.events.evidence import Access
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.items import LOOKUP, POINTER_SIZE, Item
from tofrom.source.syntax import key_of, mentions

_SEARCHED_BYTES: Final = 1 << 20
_SEARCHED_ENTRIES: Final = 4096
_MOST_OTHER_POINTERS: Final = 64


class _Lead(NamedTuple):
    """`pointer` is the host's address of a pointer inside the holder or the private parameter."""

    value: int
    parameter: Item | None
    holder: Entry | None
    pointer: int


class HostRegion(NamedTuple):
    begin: int
    is_code: bool
    words: str


def host_region(address: int) -> HostRegion | None:
    """None if the host has nothing at the address."""
    with open("/proc/self/maps", errors="replace") as maps:
        for line in maps:
            span, rights, _, _, _, *rest = line.split(maxsplit=5)
            begin, end = (int(part, 16) for part in span.split("-"))
            if begin <= address < end:
                name = "".join(rest).strip()
                words = {"[stack]": "on the stack", "[heap]": "on the heap"}.get(name)
                if name.startswith("/"):
                    words = "that belongs to the program's code or constants"
                return HostRegion(begin, "x" in rights, words or "that was allocated")
    return None


def find_lead(story: Story, access: Access, floor: int, target: Entry | None) -> str:
    """Name the nearest pointer at or below the address, among those that the kernel can see."""
    environment, launch, address = access.environment, access.launch, access.trap.address
    if environment is None or launch is None:
        return ""
    leads = list(_leads(story.scene, environment, launch))
    lead = max(
        (each for each in leads if floor <= each.value <= address),
        key=lambda each: each.value,
        default=None,
    )
    if lead is None:
        return ""
    if lead.holder is not None:
        name = _tell_member(story, lead.holder, lead.pointer, target)
    else:
        name = _tell_parameter(story, launch, lead, target)
    if target is None:
        # A value that is passed as it is stays a host address, wherever the array is kept.
        followed = "" if lead.parameter and lead.parameter.flags & LITERAL else name
        # A clause mends one kernel, so arrays that several use are better kept on the device.
        _offer_stays(story, launch, followed, least_kernels=2)
        _offer_maps(story, launch, name, _unmapped_names(story, environment, launch, leads))
        if not story.has_edits:
            _offer_stays(story, launch, followed, least_kernels=1)
    return name


def _leads(scene: Scene, environment: Environment, launch: Launch) -> Iterator[_Lead]:
    for item, value in zip(launch.arguments.parameters, launch.parameters, strict=True):
        yield _Lead(value, item, None, 0)
    for item, allocation in launch.privates.items():
        for at, value in _words(scene, environment, allocation.address, allocation.size):
            yield _Lead(value, item, None, item.begin + (at - allocation.address))
    # The kernel's own items first, then what it may reach through them or as globals.
    entries = launch.entries()
    entries += environment.table.entries.spans()
    for entry in list(dict.fromkeys(entries))[:_SEARCHED_ENTRIES]:
        if entry.begin not in environment.functions:
            for at, value in _words(scene, environment, entry.device, entry.end - entry.begin):
                if 1 << 16 < value < 1 << 47:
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


def _member_name(variable: Variable, pointer: int) -> str:
    if variable.is_descriptor:
        return variable.name
    return variable.local_element(pointer) if variable.known else variable.path(pointer)


def _unmapped_names(
    story: Story, environment: Environment, launch: Launch, leads: list[_Lead]
) -> list[str]:
    """The arrays that the kernel's own text uses through pointers to the host's memory."""
    scene, directive = story.scene, launch.arguments.directive
    kernel = written(scene, directive)
    body = kernel and references_of(kernel)
    if kernel is None or body is None:
        return []
    holders = set(launch.entries())
    stray = (
        each
        for each in leads
        if each.holder in holders
        or (each.parameter and not each.parameter.flags & (LITERAL | PRIVATE))
        if not environment.device.owns(each.value) and scene.process.try_read(each.value, 1)
        if environment.table.entries.containing(each.value) is None
    )
    keys = set()
    for lead in itertools.islice(stray, _MOST_OTHER_POINTERS):
        if lead.holder is not None:
            name = _member_name(variable_in(story, lead.holder, lead.pointer), lead.pointer)
        else:
            name = Variable(scene, lead.parameter, directive).name if lead.parameter else ""
        keys.add(key_of(kernel.file, name.replace("this[0].", "this->")))
        keys.add(key_of(kernel.file, name.replace("[0].", "->")))
    return list(
        dict.fromkeys(each.name for each in body[1] if each.key in keys and each.subscripts)
    )


def _offer_stays(story: Story, launch: Launch, name: str, *, least_kernels: int) -> None:
    """For the array of that name, and for the others that the kernel uses unmapped."""
    kernel = written(story.scene, launch.arguments.directive)
    if kernel is None or not name or story.is_on_another_device or story.has_edits:
        return
    plan = plan_of(story.scene)
    stays, left = plan.reaching(kernel, name)
    if left and least_kernels == 1:
        story.tell(f"no edit is offered, since {left[0].reason}")
    if not left and len({each for stay in stays for each in kernels_of(stay)}) >= least_kernels:
        others = [
            stay
            for stay in filter(is_unmapped, plan.stays)
            if any(region.directive == kernel.directive for _, region in kernels_of(stay))
        ]
        story.offer(*edits_of(list(dict.fromkeys([*stays, *others]))))


def _offer_maps(story: Story, launch: Launch, lead: str, names: list[str]) -> None:
    scene, directive = story.scene, launch.arguments.directive
    kernel = written(scene, directive)
    if kernel is None:
        return
    spellings = {key_of(kernel.file, each) for each in (lead, lead.replace("[0].", "->"))}
    others = [name for name in names if key_of(kernel.file, name) not in spellings]
    if others:
        story.tell(f"{listed(others)} {'is' if len(others) == 1 else 'are'} not mapped either")
    maps = {name: missing_map(scene, directive, name) for name in names}
    lacking = [name for name, found in maps.items() if found is None]
    is_lead_mended = len(others) < len(names) and set(lacking) <= set(others)
    if is_lead_mended and not story.is_on_another_device:
        purpose = f", and map {listed(lacking)} too" if lacking else ""
        found = list(filter(None, maps.values()))
        parents = parent_maps(scene, launch, kernel, [name for name in names if maps[name]])
        story.offer(add_maps(kernel, parents + found), purpose=purpose)


def _tell_member(story: Story, holder: Entry, pointer: int, target: Entry | None) -> str:
    variable = variable_in(story, holder, pointer)
    name = _member_name(variable, pointer)
    line = story.line(holder.directive, "mapped here")
    copied = (
        f"{line} mapped {variable.section()}"
        if holder.directive.caller
        else f"{variable.declared_name} is declare target"
    )
    if variable.is_container_at(pointer):
        story.tell(f"{copied}, which copies its pointers but not what they point to")
        story.help = f"take a plain pointer to the elements, as from {name}.data(), and map those"
    elif target is None:
        story.tell(f"{copied}, which copies the pointer but not what it points to")
        story.help = f"map what {name or 'the pointer'} points to as well"
    else:
        mapped = story.line(target.directive, "the pointee was mapped here")
        story.tell(copied, f"{mapped} mapped the pointee, but the pointer was never attached")
        story.help = (
            f"map the pointee through {name or 'the pointer'}, "
            f"on or after the directive that maps {variable.name or 'the pointer'}"
        )
    return name


def _tell_parameter(story: Story, launch: Launch, lead: _Lead, target: Entry | None) -> str:
    item, directive = lead.parameter, launch.arguments.directive
    assert item is not None
    variable = Variable(story.scene, item, directive)
    name = variable.name or "a pointer"
    line = story.line(directive, "launched here")
    if item.flags & LOOKUP and directive.openacc:
        story.tell(f"{name} was not present at {line}, and `no_create` leaves it on the host")
        story.help = f"copy {name} to the device first"
    elif item.size > 0 and not item.flags & LITERAL:
        member = _member_name(variable, lead.pointer) if lead.pointer else name
        holder = "which" if member in ("", name) else f"in which {member}"
        story.tell(
            f"{line} gave the kernel a private copy of {name}, {holder} holds a host address"
        )
        story.help = "capture values by copy, and arrays by their device pointers"
    elif item.flags & LITERAL:
        story.tell(f"{line} passed {name} as it is, and it holds a host address")
        story.help = f"give {name} a device address, from use_device_ptr, or map what it points to"
        is_present = target is not None
        story.offer(
            mapped_in_place_of_device_pointer(story.scene, directive, name, is_present=is_present)
        )
    elif story.fortran:
        story.tell(f"the size of {name} is not known, so {line} could not map it implicitly")
        story.help = f"at {line}, map a section of {name} with its bounds"
    else:
        story.tell(f"nothing that {name} points to was mapped when {line} launched the kernel")
        story.help = f"at {line}, map the section of {name} that the kernel uses"
    return variable.name


def unset_pointer(story: Story, access: Access) -> str:
    """A declare-target pointer that is null on the device alone, and that the crash is about."""
    environment, process = access.environment, story.scene.process
    assert environment is not None
    for entry in environment.table.entries.spans():
        size = entry.end - entry.begin
        is_pointer = size == POINTER_SIZE or descriptors.size_of(process, entry.begin, size)
        if entry.reason != DECLARED or not is_pointer or entry.begin in environment.functions:
            continue
        target = process.read_word(entry.begin)
        is_null = all(not value for _, value in _words(story.scene, environment, entry.device, 8))
        if not is_null or not target or process.try_read(target, 1) is None:
            continue
        name = variable_in(story, entry).name
        story.correct_place(access, name)
        if mentions(story.location.file, story.location.line, name):
            story.is_about(name)
            story.tell(f"{name} is declare target, so the device has a pointer of its own")
            story.help = (
                f"after the host sets it, map what it points to through {name}, which attaches it"
            )
            return name
    return ""
