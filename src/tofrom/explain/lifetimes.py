"""Things done too early or never: attached-pointer-modified, freed-while-mapped, mapping-leak."""

from __future__ import annotations

from tofrom.check.records import Record
from tofrom.devices.events import Event
from tofrom.explain.places import is_structured, place_of, place_of_call, place_of_event
from tofrom.explain.story import Story, count
from tofrom.explain.variables import variable_in
from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.items import POINTER_SIZE
from tofrom.report.finding import Finding
from tofrom.runtime.environment import Environment


def attached_pointer_modified(
    attachment: Attachment, pointee: Record, environment: Environment | None, event: Event
) -> Finding:
    story = Story("attached-pointer-modified", place_of_event(environment, event), pointee.device)
    target = variable_in(pointee.entry)
    holder = variable_in(attachment.holder, attachment.begin)
    is_descriptor = attachment.end - attachment.begin > POINTER_SIZE
    name = holder.element(attachment.begin) if holder.known else target.name
    if is_descriptor and holder.name == target.name:
        name = target.name
    line = story.line(attachment.directive, "attached here")
    who, other = ("the host", "device") if environment is None else ("the kernel", "host")
    story.tell(
        f"{line} attached it to {target.section()}", f"the {other}'s pointer does not follow"
    )
    if environment is None:
        unmap = story.pragma(f"target exit data map(release: {target.clause})")
        story.help = f"first unmap the old pointee with {unmap}, and map the new one afterwards"
    else:
        story.help = "work on local pointers in the kernel, or choose the buffer by an index"
    return story.finding(f"{who} changes {name or 'a pointer'} while it is attached", name)


def freed_while_mapped(record: Record, caller: int) -> Finding:
    story = Story("freed-while-mapped", place_of_call(caller), record.device)
    variable = variable_in(record.entry)
    story.tell(f"{story.line(record.entry.directive, 'mapped here')} mapped {variable.section()}")
    if is_structured(record.entry.directive):
        story.help = "free it after that region ends"
    else:
        exit_data = story.pragma(f"target exit data map(delete: {variable.clause})")
        story.help = f"before this line, add {exit_data}"
    name = variable.name or "storage"
    return story.finding(
        f"the host frees {name} while it is mapped on device {record.device}", variable.name
    )


def mapping_leak(environment: Environment, entries: list[Entry]) -> Finding | None:
    """The entries come from one clause. A program may end inside a `target data` region."""
    entry = entries[0]
    if is_structured(entry.directive):
        return None
    story = Story("mapping-leak", place_of(entry.directive), environment.number)
    variable = variable_in(entry)
    if len(entries) > 1:
        size = sum(each.end - each.begin for each in entries)
        story.tell(f"this clause leaves {len(entries)} mappings, of {count(size, 'byte')} in all")
    elif (references := entry.count - entry.implied_count) > 1:
        story.tell(f"it was entered {references} times more than it was exited")
    exit_data = story.pragma(f"target exit data map(release: {variable.clause})")
    story.help = f"match each `enter data` with {exit_data}"
    return story.finding(f"{variable.section()} is still mapped at exit", variable.name)
