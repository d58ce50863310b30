"""Directives that break a rule: not-present, map-extension, map-overflow and attach-conflict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tofrom.abi.objects import GLOBAL, HEAP
from tofrom.devices.device import BadAddress
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable, variable_in
from tofrom.events.evidence import (
    DirectiveFault,
    OverflowingSection,
    OverlappingKernel,
)
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.faults import AttachConflict, MapExtension, NotPresent
from tofrom.mapping.items import Directive, DirectiveKind, Item
from tofrom.report.finding import Finding, Location, Node


def directive_fault(scene: Scene, evidence: DirectiveFault) -> Finding:
    directive, fault, fatal = evidence.directive, evidence.fault, evidence.is_fatal

    def story(kind: str) -> Story:
        return Story(scene, kind, scene.place_of(directive), evidence.environment.number)

    if isinstance(fault, NotPresent):
        return _not_present(story("not-present"), directive, fault)
    if isinstance(fault, MapExtension):
        return _map_extension(story("map-extension"), directive, fault)
    if isinstance(fault, BadAddress):
        return _unreachable(story("map-overflow"), directive, evidence.items, fault.address)
    assert isinstance(fault, AttachConflict)
    conflict = story("attach-conflict")
    if not fatal:
        conflict.severity = "warning"
    return _attach_conflict(conflict, fault, "" if fatal else "; it was left out")


def _present(story: Story, entry: Entry) -> str:
    other = variable_in(story.scene, entry)
    if entry.reason == DECLARED:
        return f"{other.name} is declare target, so it is always present"
    line = story.line(entry.directive, "mapped here")
    return f"{line} mapped {other.section(entry.begin, entry.end)}"


def _not_present(story: Story, directive: Directive, fault: NotPresent) -> Finding:
    variable = Variable(story.scene, fault.item, directive)
    if fault.nearest is not None:
        story.tell(f"{_present(story, fault.nearest)}, which is only a part of it")
    enter = story.pragma(f"target enter data map(to: {variable.clause})")
    story.help = f"map it first, as with {enter}, or drop `present`"
    return story.finding(
        f"{variable.section()} must be present, but is not mapped on device {story.device}",
        variable.name,
    )


def _map_extension(story: Story, directive: Directive, fault: MapExtension) -> Finding:
    item, entry = fault.item, fault.entry
    variable = Variable(story.scene, item, directive)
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
    variable = Variable(story.scene, item, directive)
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
    story = Story(
        scene, "map-overflow", scene.place_of(entry.directive), evidence.environment.number
    )
    early = item.begin < exceeded.begin
    variable = Variable(story.scene, item, entry.directive, record.bounds if record else ())
    what = "its heap block" if exceeded.kind == HEAP else "its stack object"
    if exceeded.kind == GLOBAL:
        what = f"the global {exceeded.name}"
    begin, end = max(item.begin, exceeded.begin), min(item_end, exceeded.end)
    if begin < end:
        story.tell(f"only {variable.section(begin, end)} exists")
    story.help = "shorten the section"
    if not story.fortran and not early and item.begin > item.base:
        story.help += "; in C and C++ it is [first:length], not [first:last]"
    if early:
        excess = f"starts {variable.amount(exceeded.begin - item.begin)} before"
    else:
        excess = f"runs {variable.amount(item_end - exceeded.end)} past the end of"
    return story.finding(f"{variable.section()} {excess} {what}", variable.name)


def overlapping_kernel(scene: Scene, evidence: OverlappingKernel) -> Finding:
    story = Story(scene, "attach-conflict", scene.place_of(evidence.directive), evidence.device)
    return _attach_conflict(
        story,
        evidence.conflict,
        "; during-kernels cannot help, as host code may run beside this kernel",
    )


def _attach_conflict(story: Story, fault: AttachConflict, outcome: str) -> Finding:
    chain = fault.chain
    entries = [chain[0].holder, *(attachment.pointee for attachment in chain if attachment.pointee)]
    names = [variable_in(story.scene, entry).section(entry.begin, entry.end) for entry in entries]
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
