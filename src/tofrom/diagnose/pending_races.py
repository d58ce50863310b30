"""Races with a `nowait` construct or an asynchronous copy that nothing has waited for."""

from __future__ import annotations

from tofrom.diagnose.mends.waits import dependences, wait_before, without_nowait
from tofrom.diagnose.races import name_storage
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import sites_of, sites_of_directive
from tofrom.diagnose.story import Story
from tofrom.diagnose.written import written
from tofrom.mapping.items import Directive, DirectiveKind
from tofrom.races.evidence import NEEDS, UNMAPS, PendingRace, Use
from tofrom.report.finding import Finding


def pending_race(scene: Scene, race: PendingRace) -> Finding:
    pending, later = race.pending, race.later
    directive: Directive | None
    if isinstance(later, Use):
        device = later.side.number if later.side else None
        story = Story.at_directive(scene, "data-race", later.directive, device)
        directive, actor = later.directive, f"this {_noun(later)}"
        verb = "unmaps" if later.action == UNMAPS else "overwrites" if race.writes else "reads"
    else:
        device = later.environment.number if later.environment else None
        story = Story.at_access(scene, "data-race", later, device)
        directive = later.launch.arguments.directive if later.launch else None
        actor = "the kernel" if directive else "the host"
        verb = "writes" if race.writes else "reads"
    calls = story.stacks.get("launch" if directive and not isinstance(later, Use) else "access", [])
    origin = sites_of_directive(scene, pending.directive, scene.remembered(race.stack))
    storage = pending.storage
    if pending.action != NEEDS:
        storage = storage._replace(address=storage.address + (race.address - pending.begin))
    element, variable = name_storage(story, storage)
    line = story.line(pending.directive, "still pending")
    access = sites_of(scene, [pending.site], pending.side)[:1] if pending.site else []
    where = f" at {story.line(access[0].location, 'the other access')}" if access else ""
    doing = "using" if pending.action == NEEDS else "writing" if pending.writes else "reading"
    story.tell(
        f"the {_noun(pending)} at {line} does not wait, and may still be {doing} it{where}",
        "no `taskwait`, barrier or dependence has covered it since",
    )
    story.help = f"wait for {line} first, with `taskwait` or with `depend` on both"
    source = written(scene, pending.directive)
    if directive is not None:
        story.offer(*dependences(source, written(scene, directive), variable))
    story.offer(wait_before(calls, origin))
    story.offer(without_nowait(source))
    what = element or "storage"
    message = f"{actor} {verb} {what} while an earlier {_noun(pending)} may still be {doing} it"
    return story.finding(message, variable)


def _noun(use: Use) -> str:
    if use.directive.kind is DirectiveKind.TARGET:
        return "target region"
    return "copy" if use.directive.kind is DirectiveKind.COPY else "directive"
