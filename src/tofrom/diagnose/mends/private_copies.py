"""Private copies, for a variable that each thread or iteration only needs for itself."""

from __future__ import annotations

from typing import Final

from tree_sitter import Node

from tofrom.diagnose.mends.accumulations import sharing_regions
from tofrom.diagnose.mends.choice import has_known_size
from tofrom.diagnose.stacks import Site
from tofrom.diagnose.written import Written
from tofrom.source.edits import AddClause, AddItem, Edit, MoveItem, map_type_of
from tofrom.source.loops import counters_of
from tofrom.source.references import Reference, names_in, references_in
from tofrom.source.statements import BRANCHES, Region, procedure_at, regions_around
from tofrom.source.syntax import ancestors, descendants, holds, key_of, last_name, operands, text_of
from tofrom.source.threads import controls_of, varies, waits_in
from tofrom.source.tokens import words_in
from tofrom.source.whole.procedures import Procedure

_MAKES_THREADS: Final = {"parallel", "teams", "loop"}
_ARMS: Final = ("elseif_clause", "else_clause")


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
    conditions = [each for each in conditions if not _always_sets([each], uses)]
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


def _always_sets(statements: list[Node], uses: list[Reference]) -> bool:
    """Whether the first of them that has the scalar assigns it on every path, before any read."""
    node = next((each for each in statements if any(holds(each, e.node) for e in uses)), None)
    if node is None:
        return False
    parts = operands(node)
    if node.type in ("compound_statement", "expression_statement", *_ARMS):
        return _always_sets(parts, uses)
    if node.type == "if_statement":
        arms = [[each] for each in parts if each.type in _ARMS]
        first = [each for each in parts if each.type not in _ARMS]
        has_else = any(each.type == "else_clause" for each in parts)
        return has_else and all(_always_sets(each, uses) for each in (first, *arms))
    own = [each for each in uses if holds(node, each.node)]
    return len(own) == 1 and own[0].root.parent == node and not own[0].is_read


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


def is_temporary(
    everywhere: list[Reference], uses: list[Reference], regions: list[Region], site: Site
) -> bool:
    """`uses` are those of the kernel. The rest of the procedure must not read its last value."""
    bodies = [each.statements[0] for each in regions if each.statements]
    if uses and _is_never_read(everywhere):
        return True
    if not uses or not is_scratch(uses, bodies, regions, site):
        return False
    later = everywhere[everywhere.index(uses[-1]) + 1 :]
    return not (later and later[0].is_read)


def _is_never_read(uses: list[Reference]) -> bool:
    """A procedure's own scalar that is only ever assigned."""
    first = uses[0]
    node = procedure_at(first.file, first.node.start_byte)
    if node is None or any(each.is_read or each.node != each.root for each in uses):
        return False
    procedure = Procedure(first.file, node, None)
    name = procedure.name_at(first.root)
    return not name.is_wide and name not in procedure.parameters


def other_temporaries(target: Reference, site: Site) -> list[str]:
    """The scalars that the same construct lacks a clause for. Each would have its own race."""
    file, region = target.file, _threaded_region(target)
    procedure = procedure_at(file, target.node.start_byte)
    if region is None or procedure is None:
        return []
    by_key: dict[str, list[Reference]] = {}
    for each in (each for each in references_in(file, procedure) if not each.is_declared):
        by_key.setdefault(each.key, []).append(each)
    listed = words_in(file, region.directive.begin, region.directive.end)
    found = []
    for key, everywhere in by_key.items():
        uses = [each for each in everywhere if region.holds(each.node.start_byte)]
        first = uses[0] if uses and key not in listed else None
        if first and first.node == first.root and _threaded_region(first) == region:
            regions = regions_around(file, first.node.start_byte)
            found += [first] * is_temporary(everywhere, uses, regions, site)
    return [each.name for each in sorted(found, key=lambda each: each.node.start_byte)]


def _threaded_region(use: Reference) -> Region | None:
    """The innermost whose threads share the variable."""
    threaded = [each for each in sharing_regions(use) if _MAKES_THREADS & set(each.words)]
    return threaded[-1] if threaded else None


def outermost_setter(target: Reference, uses: list[Reference]) -> Reference:
    """A value that is set ahead of an inner construct would be lost to a clause on that one."""
    region = _threaded_region(uses[0]) if uses else None
    is_around = region is not None and region.holds(target.node.start_byte)
    return uses[0] if is_around and region != _threaded_region(target) else target


def private_clause(target: Reference, kind: str, others: list[str]) -> Edit | None:
    """`kind` is `private` or `firstprivate`, and `others` are to be so too."""
    region = _threaded_region(target)
    if region is None:
        return None
    source = Written(target.file, region.directive)
    names = ", ".join(dict.fromkeys(others if target.name in others else [target.name, *others]))
    for clause, item in source.items("map", "shared"):
        if last_name(target.file, item.text) == target.key:
            is_needed = clause.name == "map" and "from" in map_type_of(clause)
            is_needed |= clause.name == "map" and kind == "firstprivate"
            return None if is_needed else MoveItem(*source, clause, item, f"{kind}(", names)
    for clause in region.directive.clauses_named(kind):
        return AddItem(*source, clause, names)
    return AddClause(*source, f"{kind}({names})")
