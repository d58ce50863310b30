"""Findings about device pointers that are given to libraries."""

from __future__ import annotations

from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import subject_in
from tofrom.events.environment import Environment
from tofrom.events.evidence import Access
from tofrom.libraries.evidence import DeviceBufferInMpi
from tofrom.libraries.stand_ins import libraries_in
from tofrom.report.finding import Finding


def device_buffer_in_mpi(scene: Scene, evidence: DeviceBufferInMpi) -> Finding:
    call, environment = evidence.call, evidence.environment
    story = Story.at_call(scene, "device-pointer-on-host", call.caller, environment.number)
    what, name = name_buffer(story, environment, evidence.address)
    story.tell("--no-gpu-aware-mpi says that the MPI library cannot reach a device's memory")
    story.help = (
        "pass the host's buffer, with `target update from` before a send "
        "and `target update to` after a receive"
    )
    return story.finding(f"{call.routine} gets {what}", name)


def name_buffer(story: Story, environment: Environment | None, address: int) -> tuple[str, str]:
    """The words for the byte, and its variable's name."""
    for each in [environment] if environment else story.scene.environments:
        allocation = each.device.allocation_at(address) if environment else None
        entry = allocation.entry if allocation else each.table.entries.containing(address)
        if entry is not None:
            on_host = entry.begin + (address - entry.device) if environment else address
            variable = subject_in(story, entry, on_host)
            copy = f"device {each.number}'s copy of " if environment else ""
            return copy + variable.element(on_host), variable.name
    if environment is not None:
        return f"storage on device {environment.number}", ""
    if owner := story.owners.owner_of(address, address):
        story.is_about(owner.name(address), address)
        return owner.element(address), owner.name(address)
    return "a buffer", ""


def with_stand_in_advice(scene: Scene, access: Access, help_: str) -> str:
    """For the host's fault on device memory, if it lies in a library that has no source here."""
    found = libraries_in(scene.process, access.trap.frames)
    names = [name for name, frame in found if not scene.frames_at([frame])]
    if not names or any("mpi" in name for name in names):
        return help_
    return (
        f"if lib{names[-1]} stands in for a GPU's library, run with --device-library={names[-1]}; "
        f"otherwise {help_}"
    )
