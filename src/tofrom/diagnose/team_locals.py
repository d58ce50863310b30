"""The finding team-local-on-host."""

from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable
from tofrom.events.evidence import (
    TeamLocalMapped,
)
from tofrom.mapping.items import DirectiveKind
from tofrom.report.finding import Finding


def team_local_on_host(scene: Scene, evidence: TeamLocalMapped) -> Finding:
    device, directive, item = evidence.device, evidence.directive, evidence.item
    story = Story.at_directive(scene, "team-local-on-host", directive, device)
    name = Variable(story.scene, item, directive).name
    story.is_about(name)
    story.tell("with omp_pteam_mem_alloc each team has a copy of its own, only while a kernel runs")
    story.help = "pass the value in an ordinary variable, and store it inside the kernel"
    verb = "updates" if directive.kind is DirectiveKind.UPDATE else "maps"
    message = f"the host {verb} {name or 'a global'}, which lives in team-shared memory"
    return story.finding(message, name)
