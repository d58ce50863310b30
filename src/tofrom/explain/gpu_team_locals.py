"""The finding team-local-on-host."""

from tofrom.explain.places import place_of
from tofrom.explain.story import Story
from tofrom.explain.variables import Variable
from tofrom.mapping.items import Directive, Item
from tofrom.report.finding import Finding


def team_local_on_host(device: int, directive: Directive, item: Item) -> Finding:
    story = Story("team-local-on-host", place_of(directive), device)
    name = Variable(item, directive).name
    story.tell("with omp_pteam_mem_alloc each team has a copy of its own, only while a kernel runs")
    story.help = "pass the value in an ordinary variable, and store it inside the kernel"
    verb = "updates" if directive.kind == "update" else "maps"
    message = f"the host {verb} {name or 'a global'}, which lives in team-shared memory"
    return story.finding(message, name)
