"""The finding lost-scalar-write."""

from __future__ import annotations

from tofrom.check.evidence import LostScalarRead
from tofrom.diagnose.mends.scalars import scalar_mend, scalar_read_at
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import sites_of_directive
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable
from tofrom.diagnose.written import written
from tofrom.report.finding import Finding


def lost_scalar(scene: Scene, evidence: LostScalarRead) -> Finding:
    scalar, directive = evidence.scalar, evidence.scalar.use.directive
    story = Story.at_access(scene, "lost-scalar-write", evidence.access, None)
    story.trace(
        "launch", sites_of_directive(scene, directive, scene.remembered(scalar.launch_stack))
    )
    variable = Variable(scene, scalar.use.item, directive)
    kernel, sites = written(scene, directive), story.stacks.get("access", [])
    known = variable.name or (scalar_read_at(kernel, sites[0]) if kernel and sites else "")
    story.is_about(known)
    name = known or "a scalar"
    line = story.line(directive, "the kernel wrote its own copy")
    story.tell(
        f"{name} has no map clause at {line}, so the kernel got a firstprivate copy and wrote that"
    )
    story.help = (
        f"if one thread writes it, map it with `tofrom` at {line}; "
        "if several do, it needs a reduction or `atomic`"
    )
    if kernel is not None and known:
        mend = scalar_mend(kernel, known)
        if mend.is_shared:
            story.tell("several threads write it, so a map clause alone would make a race")
            story.help = "use a reduction, `lastprivate` or `atomic`; or `private` for a temporary"
        story.offer(*mend.edits)
    return story.finding(
        f"the host reads {name}, but the kernel's write to it was lost", variable.name
    )
