"""Races inside a kernel, and threads that wait for ever."""

from __future__ import annotations

from functools import partial
from typing import Final

from tofrom.debuginfo.wording import ordinal
from tofrom.diagnose.allocations import describe_storage
from tofrom.diagnose.mends.races import RacingAccesses
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import sites_of, sites_of_access, sites_of_launch
from tofrom.diagnose.story import Story, count
from tofrom.diagnose.variables import Variable, subject_in
from tofrom.native import layout
from tofrom.races.evidence import Deadlock, KernelRace, Party, Storage
from tofrom.report.finding import Finding

_AWAITED: Final = {
    layout.WAITS_FOR_LOCK: "a lock that is never released",
    layout.WAITS_FOR_TURN: "an `ordered` iteration that never comes",
    layout.WAITS_FOR_TASK: "a task that never ends",
    layout.WAITS_FOR_EVENT: "the event of a detached task, which nothing fulfils",
}


def kernel_race(scene: Scene, race: KernelRace) -> Finding | None:
    access, environment, launch = race.access, race.access.environment, race.access.launch
    assert environment is not None and launch is not None
    directive = launch.arguments.directive
    pair = [
        (race.earlier, sites_of(scene, [race.earlier.site], environment)),
        (race.later, sites_of_access(scene, access)),
    ]
    # The finding stands at a write, and at the one with a whole stack if both are on a line.
    lines = [[site.location.line for site in sites[:1]] for _, sites in pair]
    is_later_first = not race.earlier.writes or (race.later.writes and lines[0] == lines[1])
    (writer, writes), (other, others) = pair[::-1] if is_later_first else pair
    place = writes[0].location if writes else scene.place_of(directive)
    story = Story(scene, "data-race", place, environment.number)
    story.trace("access", writes)
    story.trace("other access", others)
    story.trace("launch", sites_of_launch(scene, access))
    accesses = RacingAccesses(scene, directive, writes, others)
    if race.parameter is not None:
        if accesses.has_private_default:
            return None
        element = variable = story.object_name = Variable(scene, race.parameter, directive).name
    elif race.is_local:
        items = [each for each in launch.arguments.items if launch.plan.entry_of(each)]
        mapped = {Variable(scene, each, directive).name for each in items}
        element = variable = story.object_name = accesses.local_name(mapped)
    else:
        element, variable = name_storage(story, race.storage)
    if not element and race.is_local and story.fortran:
        return None  # a temporary that Flang made outside the loop
    element = element or accesses.written_name([]) or "the same storage"
    there = story.line(others[0].location, "the other access") if others else "an unknown line"
    story.tell(
        f"{_who(writer)} {_did(writer)} it at {story.line(place, '')}",
        f"{_who(other)} {_did(other)} it at {there}",
    )
    actors = _actors(writer, other)
    if race.parameter is not None:
        story.tell("OpenMP shares it between them, although Clang happens to give each a copy")
        if read := accesses.next_read(variable):
            line = story.line(read, "the host reads it here")
            story.tell(f"it is not mapped either, so {line} gets none of these writes")
    names, line_of = [variable, story.object_name], partial(story.line, label="mend it here")
    cure = accesses.cure(names, line_of, is_between_teams=actors == "teams")
    story.help = _advice(accesses, writer, other, cure.words)
    if race.is_benign:
        story.severity = "warning"
        story.tell("they store the same value, and nothing reads it meanwhile")
        story.help = "use `atomic write`, or a reduction"
    story.offer(*cure.edits if actors != "tasks" else ())
    verb = "both write" if other.writes else "write and read"
    return story.finding(f"two {actors} {verb} {element}, and nothing orders them", variable)


def name_storage(story: Story, storage: Storage) -> tuple[str, str]:
    """The element and its variable, or nothing where they are not known."""
    if storage.entry is not None:
        variable = subject_in(story, storage.entry, storage.address)
        return variable.element(storage.address), variable.name
    if storage.allocation is not None:
        element = describe_storage(story, storage.allocation, storage.address)
        return element, story.object_name
    if owner := story.owners.owner_of(storage.address, storage.address):
        story.is_about(owner.name(storage.address), storage.address)
        return owner.element(storage.address), story.object_name
    return "", ""


def _actors(one: Party, other: Party) -> str:
    if one.team != other.team and min(one.team, other.team) >= 0:
        return "teams"
    return "tasks" if max(one.task, other.task) > 0 else "threads"


def _did(party: Party) -> str:
    return ("atomically " if party.is_atomic else "") + ("wrote" if party.writes else "read")


def _who(party: Party) -> str:
    if party.task < 0:
        return "a much earlier thread"
    parts = [f"task {party.task}"] if party.task else []
    parts += [f"thread {party.thread}"] if party.thread >= 0 else []
    parts += [f"team {party.team}"] if party.team >= 0 else []
    who = " of ".join(parts) or "the kernel's initial thread"
    first, last = party.first_iteration + 1, party.last_iteration + 1
    if not first:
        return who
    if first == last:
        return f"{who}, in the loop's {ordinal(first)} iteration,"
    return f"{who}, in one of the loop's iterations {first} to {last},"


def _advice(accesses: RacingAccesses, writer: Party, other: Party, cure: str) -> str:
    actors = _actors(writer, other)
    if actors == "tasks":
        return "order them with `depend` or `taskwait`, or give each task its own copy"
    if actors == "teams" and accesses.is_in_critical:
        return "`critical` excludes only the threads of one team; use `atomic` or a reduction"
    if cure:
        return cure
    if writer.is_atomic or other.is_atomic:
        return "make both accesses `atomic`"
    if not other.writes:
        return "read one array and write another, or end the kernel between the two accesses"
    return "give each thread storage of its own, or use `atomic` or a reduction"


def deadlock(scene: Scene, evidence: Deadlock) -> Finding:
    access, trap = evidence.access, evidence.access.trap
    assert access.environment is not None
    story = Story.at_access(scene, "kernel-crash", access, access.environment.number)
    if trap.detail != layout.WAITS_FOR_BARRIER:
        awaited = _AWAITED.get(trap.detail, "another that never goes on")
        return story.finding(f"the kernel hangs: {_who(evidence.waiter)} waits for {awaited}")
    team = f" of team {evidence.waiter.team}" if evidence.waiter.team >= 0 else ""
    story.tell(f"{trap.address} of the {count(trap.size, 'thread')}{team} got here")
    story.help = "let every thread of the team reach the barrier, outside any branch or early exit"
    return story.finding("the kernel hangs at a barrier that not all threads reach")
