"""Naming device storage that no map made: from omp_target_alloc, or a kernel's private copy."""

from __future__ import annotations

from tofrom.devices.arena import Allocation
from tofrom.diagnose.stacks import sites_of_directive
from tofrom.diagnose.story import Story
from tofrom.mapping.items import DirectiveKind
from tofrom.source.syntax import assigned_from


def pointer_to(story: Story, allocation: Allocation) -> str:
    """The variable that the allocation's line assigns."""
    directive = allocation.allocated_by
    if directive is None:
        return ""
    place = story.scene.place_of(directive)
    return assigned_from(place.file, place.line, directive.kind.value)


def describe_storage(story: Story, allocation: Allocation, address: int) -> str:
    """Its element if that can be told, and else its place. The finding is then about it."""
    directive = allocation.allocated_by
    if directive is None:
        return "device storage"
    story.trace("allocation", sites_of_directive(story.scene, directive, []))
    if directive.kind is DirectiveKind.TARGET:
        return "a private copy"
    owner = story.owners.owner_of(allocation.address, allocation.address)
    name = owner.name(address) if owner else pointer_to(story, allocation)
    story.is_about(name)
    if owner and " " not in (element := owner.element(address)) and element != name:
        return element
    line = story.line(directive, "allocated here")
    return f"the device storage of {name}" if name else f"the device storage from {line}"
