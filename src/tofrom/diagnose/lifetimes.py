"""Things done too early or never: attached-pointer-modified, freed-while-mapped, mapping-leak."""

from __future__ import annotations

from tofrom.check.evidence import (
    AttachedPointerChanged,
    FreedWhileMapped,
)
from tofrom.diagnose.mends.exits import exit_at_end, exit_before_free
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story, count
from tofrom.diagnose.variables import subject_in, variable_in
from tofrom.events.evidence import (
    Leak,
)
from tofrom.mapping.items import POINTER_SIZE
from tofrom.report.finding import Finding


def attached_pointer_modified(scene: Scene, evidence: AttachedPointerChanged) -> Finding:
    access, attachment, pointee = evidence.access, evidence.attachment, evidence.pointee
    environment = access.environment
    story = Story.at_access(scene, "attached-pointer-modified", access, pointee.device)
    target = subject_in(story, pointee.entry)
    holder = variable_in(story, attachment.holder, attachment.begin)
    is_descriptor = attachment.end - attachment.begin > POINTER_SIZE
    name = holder.local_element(attachment.begin) if holder.known else target.name
    if is_descriptor and holder.name == target.name:
        name = target.name
    owner = holder.owner_at(attachment.begin)
    path = owner.element(attachment.begin) if owner else name
    story.is_about(path)
    line = story.line(attachment.directive, "attached here")
    who, other = ("the host", "device") if environment is None else ("the kernel", "host")
    story.tell(
        f"{line} attached it to {target.section()}", f"the {other}'s pointer does not follow"
    )
    if environment is None:
        story.help = (
            "before this, unmap the old pointee with `target exit data`, with `from` if kernels "
            "wrote it; map the new one afterwards"
        )
    else:
        story.help = "work on local pointers in the kernel, or choose the buffer by an index"
    return story.finding(f"{who} changes {path or 'a pointer'} while it is attached", name)


def freed_while_mapped(scene: Scene, evidence: FreedWhileMapped) -> Finding:
    record, caller = evidence.record, evidence.caller
    story = Story.at_call(scene, "freed-while-mapped", caller, record.device)
    variable = subject_in(story, record.entry, None, record)
    story.tell(f"{story.line(record.entry.directive, 'mapped here')} mapped {variable.section()}")
    if story.scene.is_structured(record.entry.directive):
        story.help = "free it after that region ends"
    else:
        story.help = "unmap it with `target exit data` before it is freed"
        for site in story.stacks.get("access", [])[:1]:
            story.offer(exit_before_free(story, variable, site))
    name = variable.path() or "storage"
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
    variable = subject_in(story, entry)
    if len(entries) > 1:
        size = sum(each.end - each.begin for each in entries)
        story.tell(f"this clause leaves {len(entries)} mappings, of {count(size, 'byte')} in all")
    else:
        if (references := entry.count - entry.implied_count) > 1:
            story.tell(f"it was entered {references} times more than it was exited")
        for site in story.stacks.get("mapping", [])[:1]:
            story.offer(exit_at_end(story, variable, site, references))
    story.help = "match each `target enter data` with its own `target exit data`"
    return story.finding(f"{variable.section()} is still mapped at exit", variable.name)
