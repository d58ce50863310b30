"""Directives that break a rule: not-present, map-extension, map-overflow and attach-conflict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from tofrom.abi.objects import GLOBAL, HEAP
from tofrom.devices.device import BadAddress, DeviceFull
from tofrom.diagnose.full_devices import out_of_memory
from tofrom.diagnose.mends.clauses import as_device_pointer, as_section, shortened, without_present
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import sites_of
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable, subject_of, variable_in
from tofrom.events.evidence import (
    DirectiveFault,
    HostCrash,
    OverflowingSection,
    OverlappingKernel,
    StridedMap,
)
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.faults import AttachConflict, MapExtension, NotPresent
from tofrom.mapping.items import Directive, DirectiveKind, Item
from tofrom.report.finding import Finding, Location, Node
from tofrom.source.directives import directive_at

_NULL_PAGES: Final = 1 << 16


def directive_fault(scene: Scene, evidence: DirectiveFault) -> Finding:
    directive, fault, fatal = evidence.directive, evidence.fault, evidence.is_fatal

    def story(kind: str) -> Story:
        return Story.at_directive(scene, kind, directive, evidence.environment.number)

    if isinstance(fault, NotPresent):
        return _not_present(story("not-present"), directive, fault)
    if isinstance(fault, MapExtension):
        return _map_extension(story("map-extension"), directive, fault)
    if isinstance(fault, BadAddress):
        return _unreachable(story("map-overflow"), directive, evidence.items, fault.address)
    if isinstance(fault, DeviceFull):
        return out_of_memory(story("device-out-of-memory"), evidence, fault)
    assert isinstance(fault, AttachConflict)
    conflict = story("attach-conflict")
    if not fatal:
        conflict.severity = "warning"
    return _attach_conflict(conflict, fault, "" if fatal else "; it was left out")


def _present(story: Story, entry: Entry) -> str:
    other = variable_in(story, entry)
    if entry.reason == DECLARED:
        return f"{other.name} is declare target, so it is always present"
    line = story.line(entry.directive, "mapped here")
    return f"{line} mapped {other.section(entry.begin, entry.end)}"


def _not_present(story: Story, directive: Directive, fault: NotPresent) -> Finding:
    variable = subject_of(story, fault.item, directive)
    if fault.nearest is not None:
        story.tell(f"{_present(story, fault.nearest)}, which is only a part of it")
    story.help = "map it first, with `target enter data` or a `target data` region"
    for other in story.scene.environments:
        if other.number != story.device and (
            entry := other.table.entries.containing(fault.item.begin)
        ):
            story.tell(f"{_present(story, entry)} on device {other.number}")
            story.help = (
                "choose the device before the data is mapped, or name it in both directives"
            )
            story.is_on_another_device = True
    if fault.nearest is None and not story.is_on_another_device:
        purpose = "; if it is meant to stay on the device, map it there first instead"
        story.offer(without_present(variable), purpose=purpose)
    return story.finding(
        f"{variable.section()} must be present, but is not mapped on device {story.device}",
        variable.name,
    )


def _map_extension(story: Story, directive: Directive, fault: MapExtension) -> Finding:
    item, entry = fault.item, fault.entry
    variable = subject_of(story, item, directive)
    story.tell(f"{_present(story, entry)}, and it is still mapped")
    if directive.kind is DirectiveKind.EXIT:
        story.help = (
            f"unmap the section that was mapped: {variable.section(entry.begin, entry.end)}"
        )
    else:
        both = variable.section(
            min(item.begin, entry.begin), max(item.begin + item.size, entry.end)
        )
        story.help = f"unmap that section first, or map all of {both} there"
    return story.finding(
        f"{variable.section()} overlaps a mapped section only in part", variable.name
    )


def _unreachable(story: Story, directive: Directive, items: list[Item], address: int) -> Finding:
    """A copy faulted, or a length is negative."""
    negative = [item for item in items if item.size < 0]
    around = [i for i in items if i.begin <= address < i.begin + i.size]
    item = next(iter(negative or around or items))
    variable = subject_of(story, item, directive)
    if item.size > 0 and any(each.device.owns(item.begin) for each in story.scene.environments):
        story.tell("a map clause takes the host's address, and finds the device's by itself")
        story.help = (
            "leave it unmapped, and give it to kernels with is_device_ptr or has_device_addr"
        )
        story.offer(as_device_pointer(variable))
        return story.finding(f"{variable.section()} is at a device address already", variable.name)
    if item.size < 0:
        story.help = "check the section's length"
        return story.finding(f"{variable.section()} has a negative length", variable.name)
    if item.base == 0:
        story.help = f"allocate {variable.name or 'the array'} before it is mapped"
        return story.finding(f"{variable.section()} is a section of a null pointer", variable.name)
    story.help = "check the section's bounds, and that its storage is allocated and writable"
    return story.finding(
        f"{variable.section()} includes memory that cannot be copied", variable.name
    )


def map_overflow(scene: Scene, evidence: OverflowingSection) -> Finding:
    entry, item, exceeded = evidence.entry, evidence.overflow.item, evidence.overflow.exceeded
    record = scene.record_of(entry)
    item_end = item.begin + item.size
    story = Story.at_directive(scene, "map-overflow", entry.directive, evidence.environment.number)
    early = item.begin < exceeded.begin
    variable = Variable(
        story.scene, item, entry.directive, record.bounds if record else (), story.owners
    )
    story.is_about(variable.path(), max(item.begin, exceeded.begin))
    what = "its heap block" if exceeded.kind == HEAP else "its stack object"
    if exceeded.kind == GLOBAL:
        what = f"the global {exceeded.name}"
    begin, end = max(item.begin, exceeded.begin), min(item_end, exceeded.end)
    if begin < end:
        story.tell(f"only {variable.section(begin, end)} exists")
    story.help = "shorten the section"
    if not story.fortran and not early and item.begin > item.base:
        story.help += "; in C and C++ it is [first:length], not [first:last]"
    if item.begin == exceeded.end and (edits := as_section(variable)):
        story.tell(f"{variable.clause} is one element, and no section")
        story.offer(*edits)
    elif not early:
        purpose = story.help.removeprefix("shorten the section")
        story.offer(*shortened(variable, exceeded.end - item.begin), purpose=purpose)
    if early:
        excess = f"starts {variable.amount(exceeded.begin - item.begin)} before"
    else:
        excess = f"runs {variable.amount(item_end - exceeded.end)} past the end of"
    return story.finding(f"{variable.section()} {excess} {what}", variable.name)


def noncontiguous_map(scene: Scene, evidence: StridedMap) -> Finding:
    directive = evidence.entry.directive
    story = Story.at_directive(scene, "noncontiguous-map", directive, evidence.environment.number)
    variable = Variable(scene, evidence.item, directive)
    name = variable.name or "an array"
    owner = story.owners.owner_of(evidence.item.begin, evidence.item.begin)
    path = owner.name(evidence.item.begin) if owner else variable.name
    story.is_about(path, evidence.item.begin)
    whole = "" if path == variable.name else path
    story.tell(
        f"it is a section of {whole}, with gaps" if whole else "",
        "a map copies one run of bytes, so the device lacks some of its elements",
    )
    story.help = (
        f"declare {name} `contiguous`, so that callers pass a packed copy; "
        f"or map all of {whole or 'the array that it is part of'} first"
    )
    return story.finding(f"{name} is mapped, but its storage is not contiguous", variable.name)


def crash_in_directive(scene: Scene, evidence: HostCrash) -> Finding | None:
    """None for a crash in the program's own statements, which is a debugger's to explain."""
    trap = evidence.trap
    sites = sites_of(scene, trap.frames)
    place = sites[0].location if sites else Location()
    directive = directive_at(place.file, place.line)
    if directive is None or not directive.name.startswith(("target", "declare mapper")):
        return None
    story = Story(scene, "map-overflow", place, None)
    story.trace("access", sites)
    story.help = "check that each pointer on the way to a list item, and to its bounds, is set"
    what = "mapper" if "mapper" in directive.name else "directive"
    pointer = "a null pointer" if trap.address < _NULL_PAGES else "an invalid pointer"
    return story.finding(f"the host follows {pointer} while it works out what this {what} maps")


def overlapping_kernel(scene: Scene, evidence: OverlappingKernel) -> Finding:
    story = Story.at_directive(scene, "attach-conflict", evidence.directive, evidence.device)
    return _attach_conflict(
        story,
        evidence.conflict,
        "; during-kernels cannot help, as host code may run beside this kernel",
    )


def _attach_conflict(story: Story, fault: AttachConflict, outcome: str) -> Finding:
    chain = fault.chain
    entries = [chain[0].holder, *(attachment.pointee for attachment in chain if attachment.pointee)]
    names = [variable_in(story, entry).section(entry.begin, entry.end) for entry in entries]
    story.tell("the chain is " + " -> ".join(names))
    for position, (entry, name) in enumerate(zip(entries, names, strict=True)):
        line = (
            ""
            if entry.reason == DECLARED
            else story.line(entry.directive, f"fixed the storage of {name}")
        )
        if 0 < position < len(chain):
            story.tell(
                f"{name} is new at {line}: what points to it needs it shared, "
                "and what it points to needs it separate"
            )
        else:
            storage = "has storage of its own" if entry.separate else "shares host storage"
            story.tell(f"{name} {storage}{line and f' since {line}'}, because {entry.reason}")
    story.help = (
        f"map {names[0]} with `close` too, or {names[-1]} without it; "
        "--attach-conflict has other ways out"
    )
    pointer = Variable(story.scene, Item(0, 0, 0, 0, chain[-1].name), chain[-1].directive).name
    finding = story.finding(
        f"attaching {pointer or 'a pointer'} would put a device address "
        f"where the host can see it{outcome}",
        pointer,
    )
    return replace(finding, chain=tuple(_nodes(story, fault, entries, names)))


def _nodes(
    story: Story, fault: AttachConflict, entries: list[Entry], names: list[str]
) -> Iterator[Node]:
    pointers = [
        Variable(story.scene, Item(0, 0, 0, 0, attachment.name), attachment.directive).name
        for attachment in fault.chain
    ]
    for position, (entry, name) in enumerate(zip(entries, names, strict=True)):
        place = Location() if entry.reason == DECLARED else story.scene.place_of(entry.directive)
        pointer = pointers[position] if position < len(pointers) else ""
        if 0 < position < len(pointers):
            yield Node(name, "undecided", "it would have to be both", place, pointer)
        else:
            yield Node(
                name, "separate" if entry.separate else "shared", entry.reason, place, pointer
            )
