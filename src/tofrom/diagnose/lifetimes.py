"""Things done too early or never: attached-pointer-modified, freed-while-mapped, mapping-leak."""

from __future__ import annotations

from tofrom.check.evidence import (
    AttachedPointerChanged,
    FreedWhileMapped,
)
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story, count
from tofrom.diagnose.variables import variable_in
from tofrom.events.evidence import (
    Leak,
)
from tofrom.mapping.items import POINTER_SIZE
from tofrom.report.finding import Finding


def attached_pointer_modified(scene: Scene, evidence: AttachedPointerChanged) -> Finding:
    access, attachment, pointee = evidence.access, evidence.attachment, evidence.pointee
    environment = access.environment
    story = Story(scene, "attached-pointer-modified", scene.place_of_access(access), pointee.device)
    target = variable_in(story.scene, pointee.entry)
    holder = variable_in(story.scene, attachment.holder, attachment.begin)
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


def freed_while_mapped(scene: Scene, evidence: FreedWhileMapped) -> Finding:
    record, caller = evidence.record, evidence.caller
    story = Story(scene, "freed-while-mapped", scene.place_of_call(caller), record.device)
    variable = variable_in(story.scene, record.entry)
    story.tell(f"{story.line(record.entry.directive, 'mapped here')} mapped {variable.section()}")
    if story.scene.is_structured(record.entry.directive):
        story.help = "free it after that region ends"
    else:
        exit_data = story.pragma(f"target exit data map(delete: {variable.clause})")
        story.help = f"before this line, add {exit_data}"
    name = variable.name or "storage"
    return story.finding(
        f"the host frees {name} while it is mapped on device {record.device}", variable.name
    )


def mapping_leak(scene: Scene, evidence: Leak) -> Finding | None:
    """The entries come from one clause. A program may end inside a `target data` region."""
    environment, entries = evidence.environment, evidence.entries
    entry = entries[0]
    if scene.is_structured(entry.directive):
        return None
    story = Story(scene, "mapping-leak", scene.place_of(entry.directive), environment.number)
    variable = variable_in(story.scene, entry)
    if len(entries) > 1:
        size = sum(each.end - each.begin for each in entries)
        story.tell(f"this clause leaves {len(entries)} mappings, of {count(size, 'byte')} in all")
    elif (references := entry.count - entry.implied_count) > 1:
        story.tell(f"it was entered {references} times more than it was exited")
    exit_data = story.pragma(f"target exit data map(release: {variable.clause})")
    story.help = f"match each `enter data` with {exit_data}"
    return story.finding(f"{variable.section()} is still mapped at exit", variable.name)
