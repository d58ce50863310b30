"""Directives that break a rule: not-present, map-extension, map-overflow and attach-conflict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tofrom.check.extents import GLOBAL, HEAP, HostObject
from tofrom.check.records import Record
from tofrom.devices.device import BadAddress
from tofrom.explain.places import place_of
from tofrom.explain.story import Story
from tofrom.explain.variables import Variable, variable_in
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.faults import AttachConflict, MapExtension, NotPresent
from tofrom.mapping.items import Construct, Item
from tofrom.report.finding import Finding, Location, Node
from tofrom.runtime.environment import Environment


def fault_of(
    environment: Environment, construct: Construct, fault: Exception, *, fatal: bool
) -> Finding:
    def story(kind: str) -> Story:
        return Story(kind, place_of(construct.directive), environment.number)

    if isinstance(fault, NotPresent):
        return _not_present(story("not-present"), construct, fault)
    if isinstance(fault, MapExtension):
        return _map_extension(story("map-extension"), construct, fault)
    if isinstance(fault, BadAddress):
        return _unreachable(story("map-overflow"), construct, fault.address)
    assert isinstance(fault, AttachConflict)
    conflict = story("attach-conflict")
    if not fatal:
        conflict.severity = "warning"
    return _attach_conflict(conflict, fault, "" if fatal else "; it was left out")


def _present(story: Story, entry: Entry) -> str:
    other = variable_in(entry)
    if entry.reason == DECLARED:
        return f"{other.name} is declare target, so it is always present"
    line = story.line(entry.directive, "mapped here")
    return f"{line} mapped {other.section(entry.begin, entry.end)}"


def _not_present(story: Story, construct: Construct, fault: NotPresent) -> Finding:
    variable = Variable(fault.item, construct.directive)
    if fault.nearest is not None:
        story.tell(f"{_present(story, fault.nearest)}, which is only a part of it")
    enter = story.pragma(f"target enter data map(to: {variable.clause})")
    story.help = f"map it first, as with {enter}, or drop `present`"
    return story.finding(
        f"{variable.section()} must be present, but is not mapped on device {story.device}",
        variable.name,
    )


def _map_extension(story: Story, construct: Construct, fault: MapExtension) -> Finding:
    item, entry = fault.item, fault.entry
    variable = Variable(item, construct.directive)
    story.tell(f"{_present(story, entry)}, and it is still mapped")
    if construct.directive.kind == "exit data":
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


def _unreachable(story: Story, construct: Construct, address: int) -> Finding:
    """A copy faulted, or a length is negative."""
    negative = [item for item in construct.items if item.size < 0]
    around = [i for i in construct.items if i.begin - 1 <= address < i.begin + i.size]
    item = next(iter(negative or around or construct.items))
    variable = Variable(item, construct.directive)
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


def map_overflow(record: Record, item: Item, exceeded: HostObject) -> Finding:
    item_end = item.begin + item.size
    story = Story("map-overflow", place_of(record.entry.directive), record.device)
    early = item.begin < exceeded.begin
    variable = Variable(item, record.entry.directive, record.bounds)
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


def overlapping_kernel(
    environment: Environment, construct: Construct, fault: AttachConflict
) -> Finding:
    story = Story("attach-conflict", place_of(construct.directive), environment.number)
    return _attach_conflict(
        story, fault, "; during-kernels cannot help, as host code may run beside this kernel"
    )


def _attach_conflict(story: Story, fault: AttachConflict, outcome: str) -> Finding:
    chain = fault.chain
    entries = [chain[0].holder, *(link.pointee for link in chain if link.pointee)]
    names = [variable_in(entry).section(entry.begin, entry.end) for entry in entries]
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
    pointer = Variable(Item(0, 0, 0, 0, chain[-1].name), chain[-1].directive).name
    finding = story.finding(
        f"attaching {pointer or 'a pointer'} would put a device address "
        f"where the host can see it{outcome}",
        pointer,
    )
    return replace(finding, chain=tuple(_nodes(fault, entries, names)))


def _nodes(fault: AttachConflict, entries: list[Entry], names: list[str]) -> Iterator[Node]:
    pointers = [Variable(Item(0, 0, 0, 0, link.name), link.directive).name for link in fault.chain]
    for position, (entry, name) in enumerate(zip(entries, names, strict=True)):
        place = Location() if entry.reason == DECLARED else place_of(entry.directive)
        pointer = pointers[position] if position < len(pointers) else ""
        if 0 < position < len(pointers):
            yield Node(name, "undecided", "it would have to be both", place, pointer)
        else:
            yield Node(
                name, "separate" if entry.separate else "shared", entry.reason, place, pointer
            )
