"""A kernel that a real GPU stopped. The hardware tells neither the address nor the line."""

from __future__ import annotations

from typing import Final

from tofrom.abi.arguments import LITERAL, PRIVATE
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable
from tofrom.events.environment import Environment, Launch
from tofrom.events.evidence import (
    Access,
)
from tofrom.mapping.items import Item
from tofrom.report.finding import Finding, Location

# By the driver's status.
_CAUSES: Final = {
    700: "touches an address that the GPU cannot reach",
    702: "runs longer than the GPU allows",
    710: "fails an assertion",
    714: "overflows or damages its stack",
    715: "executes an illegal instruction",
    716: "makes a misaligned access",
    717: "uses an address in the wrong kind of memory",
    718: "jumps to an address that holds no code",
    719: "aborts",
}
_MOST_ARGUMENTS: Final = 8


def gpu_fault(scene: Scene, environment: Environment, access: Access) -> Finding:
    launch, status = access.launch, access.trap.detail
    place = Location() if launch is None else scene.place_of(launch.arguments.directive)
    story = Story(scene, "kernel-crash", place, environment.number)
    story.help = "run it without --device=cuda: the emulated device finds the line and the variable"
    if launch is None:
        return story.finding(f"a kernel {_CAUSES[status]}")
    _tell_arguments(story, environment, launch)
    if others := [each.kernel.name for each in environment.running if each is not launch]:
        story.tell(f"the fault may instead be that of {', '.join(others)}, running beside it")
    return story.finding(f"the kernel {launch.kernel.name} {_CAUSES[status]}")


def _tell_arguments(story: Story, environment: Environment, launch: Launch) -> None:
    items = [item for item in launch.arguments.parameters if not item.flags & (LITERAL | PRIVATE)]
    for item in items[:_MOST_ARGUMENTS]:
        directive = launch.arguments.directive
        name = Variable(story.scene, item, directive).name or "an argument"
        entry = environment.table.match(item.begin)
        if entry is not None:
            mapped = Item(item.base, entry.begin, entry.end - entry.begin, 0, item.name)
            section = Variable(story.scene, mapped if item.size == 0 else item, directive).section()
            story.tell(f"{section} is mapped at {entry.translate(item.begin):#x}")
        elif item.base == 0:
            story.tell(f"{name} is a null pointer")
        elif not environment.table.unified:
            story.tell(f"{name} is not mapped, so the kernel got its host address")
    if len(items) > _MOST_ARGUMENTS:
        story.tell(f"it has {len(items) - _MOST_ARGUMENTS} more such arguments")
