"""The finding not-portable."""

from __future__ import annotations

from tofrom.debuginfo.symbols import function_name
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story
from tofrom.events.evidence import NotPortable
from tofrom.report import units
from tofrom.report.finding import Finding


def not_portable(scene: Scene, evidence: NotPortable) -> Finding:
    access = evidence.access
    device = access.environment.number if access.environment else None
    story = Story.at_access(scene, "not-portable", access, device)
    if not evidence.function:
        story.tell("a thread of an NVIDIA GPU can have at most 512 KiB of local variables")
        story.help = "map one work array, and give each thread a part of it"
        return story.finding(
            f"the kernel needs {units.size(access.trap.size)} of stack for each thread"
        )
    name = function_name(evidence.function) or "a function of the C++ library"
    story.tell("it lies in a library of the host's, which the emulated device happens to share")
    story.help = "call it outside the kernel, or use code that is compiled for the device"
    return story.finding(f"the kernel calls {name}, which a GPU does not have", name)
