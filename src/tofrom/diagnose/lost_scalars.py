"""The finding lost-scalar-write, for a scalar or for an array that a clause made private."""

from __future__ import annotations

from tofrom.check.evidence import LostScalarRead
from tofrom.diagnose.mends.scalars import (
    concurrent_reduction,
    scalar_mend,
    scalar_read_at,
    sharing_edits,
    unlisted_uses,
)
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import sites_of_directive
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable
from tofrom.diagnose.written import Written, written
from tofrom.mapping.items import MADE_PRIVATE, Directive
from tofrom.report.finding import Finding, Location
from tofrom.source.directives import directives_in
from tofrom.source.files import source_file
from tofrom.source.loops import concurrent_loop_at
from tofrom.source.private_arrays import private_results
from tofrom.source.references import references_in
from tofrom.source.statements import procedure_at, region_of, regions_around
from tofrom.source.syntax import key_of


def lost_scalar(scene: Scene, evidence: LostScalarRead) -> Finding | None:
    scalar, directive = evidence.scalar, evidence.scalar.use.directive
    story = Story.at_access(scene, "lost-scalar-write", evidence.access, None)
    story.trace(
        "launch", sites_of_directive(scene, directive, scene.remembered(scalar.launch_stack))
    )
    variable = Variable(scene, scalar.use.item, directive)
    kernel, sites = written(scene, directive), story.stacks.get("access", [])
    if scalar.use.item.flags & MADE_PRIVATE:
        message = f"the host reads {variable.name}, but the kernel's writes to it were lost"
        is_meant = tell_private_results(story, directive, variable.name)
        return story.finding(message, variable.name) if is_meant else None
    is_deferred = kernel is not None and bool(kernel.directive.clauses_named("nowait"))
    if kernel and is_deferred and _comes_before_any_wait(kernel, story.location):
        return None
    place = scene.place_of(directive)
    file = source_file(place.file)
    loop = None if kernel else concurrent_loop_at(file, place.line)
    uses = unlisted_uses(kernel) if kernel else list(references_in(file, loop)) if loop else []
    known = variable.name or (scalar_read_at(uses, sites[0]) if sites else "")
    story.is_about(known)
    name = known or "a scalar"
    line = story.line(directive, "the kernel wrote its own copy")
    message = f"the host reads {name}, but the kernel's write to it was lost"
    if loop is not None:
        story.tell(f"the `do concurrent` at {line} got a copy of {name}, and wrote that")
        story.help = f"at {line}, name it in `reduce`, or store the result in an array"
        story.offer(concurrent_reduction(file, loop, known))
        return story.finding(message, variable.name)
    story.tell(
        f"{name} has no map clause at {line}, so the kernel got a firstprivate copy and wrote that"
    )
    story.help = (
        f"if one thread writes it, map it with `tofrom` at {line}; "
        "if several do, it needs a reduction or `atomic`"
    )
    if is_deferred:
        story.tell("that kernel has `nowait`, so the host may read its results only after a wait")
    if kernel is not None and known:
        mend = scalar_mend(kernel, known)
        if mend.is_shared:
            story.tell("several threads write it, so a map clause alone would make a race")
            story.help = "use a reduction, `lastprivate` or `atomic`; or `private` for a temporary"
        story.offer(*mend.edits)
    return story.finding(message, variable.name)


def _comes_before_any_wait(kernel: Written, read: Location) -> bool:
    """A read that runs beside the kernel cannot be meant to get its result."""
    file, region = kernel.file, region_of(*kernel)
    if region is None or source_file(read.file).content != file.content:
        return False
    offset = file.offset(read.line, read.column or 1)
    return (
        region.end <= offset
        and procedure_at(file, offset) == procedure_at(file, kernel.directive.begin)
        and all(each.holds(offset) for each in regions_around(file, kernel.directive.begin))
        and not any(region.end <= each.begin < offset for each in directives_in(file))
    )


def tell_private_results(story: Story, directive: Directive, name: str) -> bool:
    """Say how a clause kept the kernel's results from this array. False if none did."""
    construct = written(story.scene, directive)
    region = region_of(*construct) if construct else None
    if construct is None or region is None:
        return False
    file, key = construct.file, key_of(construct.file, name)
    array = next((each for each in private_results(file, region) if each.key == key), None)
    if array is None:
        return False
    story.is_about(name)
    region, clause, _ = array.privatizers[0]
    made = story.line(Location(file.path, region.directive.first_line), "this makes it private")
    write = Location(file.path, array.writes[0].node.start_point.row + 1)
    words = f"default({clause.items[0].text})" if clause.name == "default" else clause.name
    story.tell(
        f"`{words}` at {made} makes private copies of {name}",
        f"the write at {story.line(write, 'the kernel wrote a private copy')} changes only those",
    )
    story.help = (
        f"if the host needs those values, make {name} shared at {made}; "
        "where several threads write one element, that needs a reduction or `atomic`"
    )
    story.offer(*sharing_edits(file, array), purpose=", so that the threads share the array")
    return True
