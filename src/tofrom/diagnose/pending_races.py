"""Races with a task, a `nowait` construct or an MPI request that nothing has waited for."""

from __future__ import annotations

from tofrom.diagnose.libraries import name_buffer
from tofrom.diagnose.mends.waits import dependences, wait_before, without_nowait
from tofrom.diagnose.openacc.edits import wait_before_end, wait_for
from tofrom.diagnose.races import name_storage
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import Site, sites_of, sites_of_directive
from tofrom.diagnose.story import Story
from tofrom.diagnose.written import written
from tofrom.events.evidence import Access
from tofrom.mapping.items import Directive, DirectiveKind
from tofrom.races.evidence import NEEDS, UNMAPS, Call, PendingRace, Use
from tofrom.report.finding import Finding

_ONE_SIDED = ("MPI_Put", "MPI_Get", "MPI_Accumulate", "MPI_Fetch_and_op", "MPI_Compare_and_swap")
_NOUNS = {
    DirectiveKind.TARGET: "target region",
    DirectiveKind.COPY: "copy",
    DirectiveKind.FREE: "call",
}


def pending_race(scene: Scene, race: PendingRace) -> Finding:
    story, deed = _later_use(scene, race.later)
    earlier = race.pending.origin
    assert not isinstance(earlier, Access)
    if isinstance(earlier, Call):
        return _with_request(story, deed, race, earlier)
    return _with_task(story, deed, race, earlier)


def _later_use(scene: Scene, later: Use) -> tuple[Story, str]:
    """The story that starts at the later use, and who does what there."""
    origin, device = later.origin, later.side.number if later.side else None
    verb = "writes" if later.writes else "reads"
    if isinstance(origin, Call):
        return Story.at_call(scene, "data-race", origin.caller, device), f"{origin.routine} {verb}"
    if isinstance(origin, Access):
        actor = "the kernel" if origin.launch else "the host"
        return Story.at_access(scene, "data-race", origin, device), f"{actor} {verb}"
    if later.action == UNMAPS:
        verb = "frees" if origin.kind is DirectiveKind.FREE else "unmaps"
    elif later.writes or later.rewrites:
        verb = "overwrites"
    return Story.at_directive(scene, "data-race", origin, device), f"this {_noun(origin)} {verb}"


def _with_request(story: Story, deed: str, race: PendingRace, call: Call) -> Finding:
    what, variable = name_buffer(story, race.pending.side, race.address)
    story.trace("other access", sites_of(story.scene, [call.caller]))
    place = story.line(story.scene.place_of_frames([call.caller]), "started here")
    if call.routine.startswith(_ONE_SIDED):
        lack = "its window has not been synchronised"
        story.help = "synchronise the window first, as with MPI_Win_fence or MPI_Win_flush"
    elif "_begin" in call.routine:
        ending = call.routine.partition("_begin")[0] + "_end"
        lack, story.help = f"{ending} has not followed", f"call {ending} first"
    else:
        lack = "no wait or test has completed it"
        story.help = "complete the request first, as with MPI_Wait"
    story.tell(f"{place} called {call.routine}, and {lack}")
    doing = "receiving into" if race.pending.writes else "sending"
    return story.finding(f"{deed} {what} while MPI is still {doing} it", variable)


def _with_task(story: Story, deed: str, race: PendingRace, directive: Directive) -> Finding:
    scene, pending, storage = story.scene, race.pending, race.pending.storage
    if pending.action != NEEDS:
        storage = storage._replace(address=storage.address + (race.address - pending.begin))
    element, variable = name_storage(story, storage)
    line, noun = story.line(directive, "still pending"), _noun(directive)
    access = sites_of(scene, [pending.site], pending.side)[:1] if pending.site else []
    where = f" at {story.line(access[0].location, 'the other access')}" if access else ""
    doing = "using" if pending.action == NEEDS else "writing" if pending.writes else "reading"
    reason = "is in a task" if race.is_in_host_task else "does not wait"
    story.tell(
        f"the {noun} at {line} {reason}, and may still be {doing} it{where}",
        "no `taskwait`, barrier or dependence has covered it since",
    )
    awaited = f"the task around {line}" if race.is_in_host_task else line
    story.help = f"wait for {awaited} first, with `taskwait` or with `depend` on both"
    origin = sites_of_directive(scene, directive, scene.remembered(race.stack))
    story.trace("other access", access + origin)
    _offer_waits(story, race, directive, variable, origin)
    message = f"{deed} {element or 'storage'} while an earlier {noun} may still be {doing} it"
    return story.finding(message, variable)


def _offer_waits(
    story: Story, race: PendingRace, directive: Directive, variable: str, origin: list[Site]
) -> None:
    scene, later = story.scene, race.later.origin
    launch = later.launch if isinstance(later, Access) else None
    other = launch.arguments.directive if launch else later
    # A directive in a host task has no `nowait`, and its `depend` would not order the task.
    source = None if race.is_in_host_task else written(scene, directive)
    if directive.openacc:
        story.wait = wait_for(scene.place_of(directive))
    if isinstance(other, Directive) and other.kind is DirectiveKind.EXIT:
        story.offer(wait_before_end(story.location, other))
    if isinstance(other, Directive):
        story.offer(*dependences(source, written(scene, other), variable))
    story.offer(wait_before(story.stacks.get("launch" if launch else "access", []), origin))
    story.offer(without_nowait(source))


def _noun(directive: Directive) -> str:
    return _NOUNS.get(directive.kind, "directive")
