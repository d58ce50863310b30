"""Edits that order the host, or another construct, after a `nowait` construct."""

from __future__ import annotations

from tofrom.diagnose.mends.places import beside
from tofrom.diagnose.stacks import Site
from tofrom.diagnose.written import Written
from tofrom.source.directives import directive_at
from tofrom.source.edits import AddClause, Edit, InsertDirective, RemoveClause
from tofrom.source.files import source_file
from tofrom.source.statements import (
    closing_of,
    is_statement,
    procedure_at,
    region_of,
    regions_around,
    statements_on,
)
from tofrom.source.syntax import ancestors, is_used_on


def without_nowait(source: Written | None) -> Edit | None:
    if source is None:
        return None
    region = region_of(*source)
    for directive in closing_of(source.file, region) if region else [source.directive]:
        for clause in directive.clauses_named("nowait"):
            return RemoveClause(source.file, directive, clause)
    return None


def dependences(earlier: Written | None, later: Written | None, name: str) -> list[Edit]:
    """For two `nowait` constructs of one procedure that both know the variable by this name."""
    if earlier is None or later is None or not name.isidentifier() or not without_nowait(later):
        return []
    file = earlier.file
    pair = list(dict.fromkeys((earlier, later)))
    procedures = {(each.file, procedure_at(each.file, each.directive.begin)) for each in pair}
    if len(procedures) > 1 or not all(_names(each, name) for each in pair):
        return []
    return [AddClause(file, each.directive, f"depend(inout: {name})") for each in pair]


def _names(source: Written, name: str) -> bool:
    """Does it use the variable, and have no dependence on it yet?"""
    if any(name in item.text for _, item in source.items("depend")):
        return False
    file, directive = source
    region = region_of(*source)
    lines = range(directive.last_line + 1, file.line_at(region.end) + 1) if region else ()
    listed = source.items("map", "to", "from")
    return any(source.find(name) == each for each in listed) or any(
        is_used_on(file.path, line, name) for line in lines
    )


def wait_before(calls: list[Site], origin: list[Site]) -> Edit | None:
    """A `taskwait` in the innermost procedure that led to both, outside loops that need none."""
    for site in calls:
        file, line = source_file(site.location.file), site.location.line
        offset = file.start_of(line) + len(file.line(line))
        procedure = procedure_at(file, offset)
        starts = [
            file.start_of(each.location.line + 1) - 1
            for each in origin
            if each.location.file == file.path
        ]
        start = next((each for each in starts if procedure_at(file, each) == procedure), None)
        if procedure is not None and start is not None:
            return _wait_in(site, start)
    return None


def _wait_in(site: Site, start: int) -> Edit | None:
    file, line = source_file(site.location.file), site.location.line
    directive = directive_at(file.path, line)
    if directive is not None:
        region = region_of(file, directive)
        is_own_end = region is not None and region.holds(start)
        if (
            region is not None
            and is_own_end
            and len(region.statements) == 1
            and not file.is_fortran
        ):
            closing = region.statements[0].children[-1]
            return (
                InsertDirective(file, closing.start_byte, closing.end_byte, False, "taskwait")
                if closing.type == "}"
                else None
            )
        if is_own_end:
            return None
        others = [each for each in regions_around(file, directive.begin) if not each.holds(start)]
        is_free = region is None or (region.statements and is_statement(file, region.statements[0]))
        if is_free and all("data" in each.words for each in others):
            return InsertDirective(file, directive.begin, directive.end, False, "taskwait")
        return None
    for statement in statements_on(file, line)[:1]:
        around = [each for each in (statement, *ancestors(statement)) if is_statement(file, each)]
        outside = [each for each in around if not each.start_byte <= start < each.end_byte]
        edit = beside(file, outside[-1], "taskwait", is_after=False) if outside else None
        # In another task, it would wait for that task's children.
        tasks = (
            [each for each in regions_around(file, edit.begin) if "data" not in each.words]
            if edit
            else []
        )
        return edit if all(each.holds(start) for each in tasks) else None
    return None
