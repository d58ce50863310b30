"""Findings about calls to libraries: races with MPI requests, and device pointers given to them."""

from __future__ import annotations

from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import subject_in
from tofrom.events.environment import Environment
from tofrom.events.evidence import Access
from tofrom.libraries.evidence import DeviceBufferInMpi, PendingBufferUsed, Use
from tofrom.libraries.stand_ins import libraries_in
from tofrom.mapping.items import DirectiveKind
from tofrom.report.finding import Finding

_ONE_SIDED = ("MPI_Put", "MPI_Get", "MPI_Accumulate", "MPI_Fetch_and_op", "MPI_Compare_and_swap")
_DIRECTIVES = (DirectiveKind.TARGET, DirectiveKind.ENTER, DirectiveKind.EXIT, DirectiveKind.UPDATE)


def pending_buffer_used(scene: Scene, evidence: PendingBufferUsed) -> Finding:
    other, request, environment = evidence.other, evidence.request, evidence.environment
    device = environment.number if environment else None
    verb = "writes" if evidence.writes else "reads"
    if isinstance(other, Access):
        story = Story.at_access(scene, "data-race", other, device)
        who = "the host" if other.environment is None else "the kernel"
    elif isinstance(other, Use):
        story, who = Story.at_call(scene, "data-race", other.caller, device), other.routine
    else:
        story = Story.at_directive(scene, "data-race", other, device)
        who = "this directive" if other.kind in _DIRECTIVES else other.kind.value
        verb = "overwrites or frees" if environment and evidence.writes else verb
    what, name = _subject(story, environment, evidence.address)
    doing = "receiving into" if evidence.receives else "sending"
    place = story.line(scene.place_of_frames([request.caller]), "started here")
    if request.routine.startswith(_ONE_SIDED):
        story.tell(f"{place} called {request.routine}, and its window has not been synchronised")
        story.help = "synchronise the window first, as with MPI_Win_fence or MPI_Win_flush"
    else:
        story.tell(f"{place} called {request.routine}, and no wait or test has completed it")
        story.help = "complete the request first, as with MPI_Wait"
    return story.finding(f"{who} {verb} {what} while MPI is still {doing} it", name)


def device_buffer_in_mpi(scene: Scene, evidence: DeviceBufferInMpi) -> Finding:
    use, environment = evidence.use, evidence.environment
    story = Story.at_call(scene, "device-pointer-on-host", use.caller, environment.number)
    what, name = _subject(story, environment, evidence.address)
    story.tell("--no-gpu-aware-mpi says that the MPI library cannot reach a device's memory")
    story.help = (
        "pass the host's buffer, with `target update from` before a send "
        "and `target update to` after a receive"
    )
    return story.finding(f"{use.routine} gets {what}", name)


def _subject(story: Story, environment: Environment | None, address: int) -> tuple[str, str]:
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
