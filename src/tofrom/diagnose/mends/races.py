"""Edits that cure a race inside a kernel, where its cause is plain."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from tree_sitter import Node

from tofrom.diagnose.mends.choice import accessed_at, has_known_size, references_at
from tofrom.diagnose.mends.places import references_of
from tofrom.diagnose.mends.scalars import scalar_mend
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import Site
from tofrom.diagnose.written import Written, written
from tofrom.mapping.items import Directive
from tofrom.source.directives import directives_in
from tofrom.source.edits import (
    AddClause,
    Edit,
    InsertDirective,
    MoveItem,
    RemoveClause,
    map_type_of,
)
from tofrom.source.loops import counters_of
from tofrom.source.reductions import reduction_operator
from tofrom.source.references import Reference, references_in
from tofrom.source.statements import Region, is_statement, procedure_at, regions_around
from tofrom.source.syntax import ancestors, descendants, holds, key_of, last_name, text_of

_MAKES_THREADS: Final = {"parallel", "teams", "loop"}
# `atomic` has no form for the others in C.
_ATOMIC_IN_C: Final = ("+", "*", "&", "|", "^")


class RacingAccesses:
    """The write and the other access, each with its innermost frame if that is known."""

    def __init__(
        self, scene: Scene, directive: Directive, write: list[Site], other: list[Site]
    ) -> None:
        self._kernel = written(scene, directive)
        self._write, self._other = write, other

    def _target(self, names: list[str]) -> Reference | None:
        found = [
            each
            for site in self._write
            for each in accessed_at(site, names, writes=True, is_array=False)
        ]
        return found[0] if found else None

    def local_name(self, mapped: set[str]) -> str:
        """The variable that the write's line assigns, other than those with device storage."""
        assigned = [each for site in self._write for each in references_at(site) if each.is_written]
        names = {each.name for each in assigned if each.key not in mapped}
        is_fortran = any(each.file.is_fortran for each in assigned)
        return self.written_name([]) if not is_fortran else names.pop() if len(names) == 1 else ""

    def written_name(self, names: list[str]) -> str:
        target = self._target(names)
        return target.name if target else ""

    @property
    def has_private_default(self) -> bool:
        items = self._kernel.items("default") if self._kernel else []
        return any(item.text.lower().endswith("private") for _, item in items)

    @property
    def is_in_critical(self) -> bool:
        target = self._target([])
        regions = regions_around(target.file, target.node.start_byte) if target else []
        return any(each.words[0] == "critical" for each in regions)

    def mends(self, names: list[str], *, is_between_teams: bool) -> Iterator[list[Edit]]:
        kernel = self._kernel
        target = kernel and self._target([last_name(kernel.file, name) for name in names if name])
        body = kernel and references_of(kernel)
        if kernel is None or body is None:
            return
        # The write that combines a reduction has the directive's line, and so no reference.
        target = target or next((each for each in body[1] if each.name in names), None)
        if target is None:
            return
        offset = target.node.start_byte
        is_inside = target.file is kernel.file and body[0].holds(offset)
        procedure = procedure_at(target.file, offset)
        everything = list(references_in(target.file, procedure)) if procedure else []
        scope = body[1] if is_inside else everything
        uses = [each for each in scope if each.key == target.key and not _is_declared(each)]
        regions = regions_around(target.file, offset)
        is_plain = is_inside and target.array == target.root
        if is_plain and not target.subscripts and reduction_operator(uses):
            mend = scalar_mend(kernel, target.name)
            if mend.is_shared and mend.edits:
                yield _without_second_map(kernel, target, mend.edits)
                if not _is_mapped(kernel, target):
                    return  # `atomic` would cure the race, and the sum would still be lost
        if atomics := _atomics(uses):
            yield atomics
        if not is_between_teams and (barrier := self._restored_barrier(target, regions)):
            yield [barrier]
        elif is_plain and self._write and _is_scratch(target, uses, regions, self._write[0]):
            later = [
                each
                for each in everything
                if each.key == target.key and each.node.start_byte >= body[0].end
            ]
            if not (later and later[0].is_read) and (edit := _private(kernel, target, regions)):
                yield [edit]

    def _restored_barrier(self, target: Reference, regions: list[Region]) -> Edit | None:
        """The earlier of the two accesses is in a `nowait` construct that the later is outside."""
        file = target.file
        if not self._other or self._other[0].location.file != file.path:
            return None
        there = file.start_of(self._other[0].location.line) + max(
            self._other[0].location.column - 1, 0
        )
        first, second = sorted((target.node.start_byte, there))
        for region in reversed(regions_around(file, first)):
            ends = [each for each in directives_in(file) if each.end == region.end]
            for directive in (region.directive, *ends):
                clauses = directive.clauses_named("nowait")
                if clauses and not region.is_kernel and not region.holds(second):
                    return RemoveClause(file, directive, clauses[0])
        return None


def _is_declared(use: Reference) -> bool:
    parent = use.node.parent
    return parent is not None and ("declarat" in parent.type or parent.type == "parameters")


def _is_mapped(kernel: Written, target: Reference) -> bool:
    return any(key_of(kernel.file, item.text) == target.key for _, item in kernel.items("map"))


def _without_second_map(kernel: Written, target: Reference, edits: list[Edit]) -> list[Edit]:
    is_mapped = _is_mapped(kernel, target)
    return [
        each
        for each in edits
        if not (is_mapped and isinstance(each, AddClause) and each.clause.startswith("map"))
    ]


def _atomics(uses: list[Reference]) -> list[Edit]:
    """If the kernel only ever accumulates into it, each time in a statement of its own."""
    edits: list[Edit] = []
    explained: list[Reference] = []
    for use in (each for each in uses if each.is_written):
        file, update = use.file, use.node.parent
        statement = update if file.is_fortran or update is None else update.parent
        if update is None or statement is None or not _stands_alone(use, statement):
            return []
        own = [each for each in uses if holds(update, each.node)]
        operator = reduction_operator(own)
        is_direct = all(each.text == use.text and _is_operand(each, update) for each in own)
        if not is_direct or operator is None or not (file.is_fortran or operator in _ATOMIC_IN_C):
            return []
        explained += own
        if not any(
            each.words[0] == "atomic" for each in regions_around(file, statement.start_byte)
        ):
            begin, end = statement.start_byte, statement.end_byte
            edits.append(InsertDirective(file, begin, end, False, "atomic"))
    return edits if len(explained) == len(uses) else []


def _stands_alone(use: Reference, statement: Node) -> bool:
    if use.file.is_fortran:
        return is_statement(use.file, statement) and not any(
            each.type == "extent_specifier" for each in use.subscripts
        )
    return statement.type == "expression_statement"


def _is_operand(use: Reference, update: Node) -> bool:
    """`atomic` takes `x = x + e`, but not `x = a + x + b`."""
    around = [each for each in ancestors(use.node) if each.type != "argument_list"]
    return update in around[:2]


def _is_scratch(
    target: Reference, uses: list[Reference], regions: list[Region], site: Site
) -> bool:
    """Is it written before it is read, at places that do not depend on the thread?"""
    file, first = target.file, uses[0]
    is_updated = any(first.node.parent and holds(first.node.parent, e.node) for e in uses[1:])
    if first.is_read or is_updated or not any(each.is_read for each in uses):
        return False
    branches = ("if_statement", "switch_statement", "select_case_statement")
    conditions = [each for each in ancestors(first.node) if each.type in branches]
    if not all(holds(each, use.node) for each in conditions for use in uses):
        return False
    if not target.subscripts:
        return all(not each.subscripts for each in uses)
    shared_loops = {each.statements[0] for each in regions if each.statements}
    inner = {
        counter.variable
        for loop in ancestors(first.node)
        if loop not in shared_loops and any(holds(each, loop) for each in shared_loops)
        for counter in counters_of(file, loop, {})
    }
    indices = {
        key_of(file, text_of(file, node))
        for subscript in first.subscripts
        for node in descendants(subscript)
        if node.type == "identifier"
    }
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


def _private(kernel: Written, target: Reference, regions: list[Region]) -> Edit | None:
    threaded = [each for each in regions if _MAKES_THREADS & set(each.words)]
    if not threaded:
        return None
    source = Written(kernel.file, threaded[-1].directive)
    for clause in source.directive.clauses:
        for item in clause.items if clause.name in ("map", "shared") else ():
            if last_name(kernel.file, item.text) == target.key:
                is_needed = clause.name == "map" and "from" in map_type_of(clause)
                return (
                    None if is_needed else MoveItem(*source, clause, item, "private(", target.name)
                )
    return AddClause(*source, f"private({target.name})")
