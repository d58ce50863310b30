"""Private copies, for a variable that each thread or iteration only needs for itself."""

from __future__ import annotations

from typing import Final

from tree_sitter import Node

from tofrom.diagnose.mends.choice import has_known_size
from tofrom.diagnose.stacks import Site
from tofrom.diagnose.written import Written
from tofrom.source.edits import AddClause, Edit, MoveItem, map_type_of
from tofrom.source.loops import counters_of
from tofrom.source.references import Reference, names_in
from tofrom.source.statements import BRANCHES, Region, regions_around
from tofrom.source.syntax import ancestors, descendants, holds, key_of, last_name, text_of
from tofrom.source.threads import controls_of, varies, waits_in

_MAKES_THREADS: Final = {"parallel", "teams", "loop"}


def is_scratch(
    uses: list[Reference], bodies: list[Node], regions: list[Region], site: Site
) -> bool:
    """Is it written before it is read, at places that do not depend on the thread?

    `bodies` are the loops and blocks that threads share out.
    """
    first, file = uses[0], uses[0].file
    is_updated = any(first.node.parent and holds(first.node.parent, e.node) for e in uses[1:])
    if first.is_read or is_updated or not any(each.is_read for each in uses):
        return False
    conditions = [each for each in ancestors(first.node) if each.type in BRANCHES]
    if not all(holds(each, use.node) for each in conditions for use in uses):
        return False
    innermost = regions_around(file, first.node.start_byte)[-1:]
    later = [use for use in uses for each in innermost if not each.holds(use.node.start_byte)]
    if later and later[0].is_read:
        return False  # the construct that sets it hands the value on
    is_team_code = bool(regions) and regions[-1].words[-1] == "parallel"
    if is_team_code and waits_in(file, first.node.end_byte, uses[-1].node.start_byte):
        return False  # threads wait for each other's values
    if not first.subscripts:
        return all(not each.subscripts for each in uses)
    loops = [
        loop
        for loop in ancestors(first.node)
        if loop not in bodies and any(holds(each, loop) for each in bodies)
        if not (is_team_code and any(varies(file, each) for each in controls_of(file, loop)))
    ]
    inner = {counter.variable for loop in loops for counter in counters_of(file, loop, {})}
    indices = {name for subscript in first.subscripts for name in names_in(file, subscript)}
    is_collapsed = any(each.directive.clauses_named("collapse") for each in regions)
    is_inner = indices <= inner and not (is_collapsed and indices and _is_outer(first, regions))
    return is_inner and has_known_size(first.with_rank(len(first.subscripts)), site.code)


def _is_outer(first: Reference, regions: list[Region]) -> bool:
    """Could one of its indices be the counter of a collapsed loop?"""
    file = first.file
    texts = {
        key_of(file, text_of(file, node)) for each in first.subscripts for node in descendants(each)
    }
    for region in regions:
        for _, item in Written(file, region.directive).items("collapse"):
            loops = [each for each in ancestors(first.node) if holds(region.statements[0], each)]
            counters = [c.variable for loop in reversed(loops) for c in counters_of(file, loop, {})]
            if not item.text.isdigit() or texts & set(counters[: int(item.text)]):
                return True
    return False


def private_clause(target: Reference, regions: list[Region], kind: str) -> Edit | None:
    """`regions` are those that share it, and `kind` is `private` or `firstprivate`."""
    threaded = [each for each in regions if _MAKES_THREADS & set(each.words)]
    if not threaded:
        return None
    source = Written(target.file, threaded[-1].directive)
    for clause, item in source.items("map", "shared"):
        if last_name(target.file, item.text) == target.key:
            is_needed = clause.name == "map" and "from" in map_type_of(clause)
            is_needed |= clause.name == "map" and kind == "firstprivate"
            return None if is_needed else MoveItem(*source, clause, item, f"{kind}(", target.name)
    return AddClause(*source, f"{kind}({target.name})")
