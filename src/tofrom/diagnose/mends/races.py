"""Telling what kind of race a kernel has, and so what cures it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from tofrom.diagnose.mends.accumulations import (
    atomics,
    inner_reductions,
    is_atomic,
    is_update,
    sharing_regions,
)
from tofrom.diagnose.mends.barriers import barriers_between, is_in_team_code, loop_of_threads
from tofrom.diagnose.mends.choice import accessed_at, is_pointer, references_at
from tofrom.diagnose.mends.places import references_of
from tofrom.diagnose.mends.private_copies import (
    is_scratch,
    is_temporary,
    other_temporaries,
    outermost_setter,
    private_clause,
)
from tofrom.diagnose.mends.scalars import concurrent_reduction, scalar_mend
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import Site
from tofrom.diagnose.written import written
from tofrom.mapping.items import Directive
from tofrom.report.finding import Location
from tofrom.source.directives import directive_at
from tofrom.source.edits import AddLocality, Edit
from tofrom.source.files import source_file
from tofrom.source.loops import concurrent_loop_at, head_of
from tofrom.source.reductions import is_value_used
from tofrom.source.references import Reference, references_in
from tofrom.source.statements import procedure_at, region_of, regions_around, statement_around
from tofrom.source.syntax import holds, last_name
from tofrom.source.threads import is_run_by_all, varies, waits_in


class Cure(NamedTuple):
    """`words` stand in for the edits where there are none. Both are empty if nothing is plain."""

    edits: list[Edit]
    words: str = ""


class RacingAccesses:
    """The write and the other access, each with its frames as far as they are known."""

    def __init__(
        self, scene: Scene, directive: Directive, write: list[Site], other: list[Site]
    ) -> None:
        self._kernel = written(scene, directive)
        self._write, self._other = write, other
        place = scene.place_of(directive)
        self._concurrent = concurrent_loop_at(source_file(place.file), place.line)

    def _target(self, names: list[str]) -> Reference | None:
        for site in self._write[:1]:
            found = accessed_at(site, names, writes=True, is_array=False)
            return found[0] if found else _accumulated_under(site, names)
        return None

    def local_name(self, mapped: set[str]) -> str:
        """The variable that the write's line assigns, other than those with device storage."""
        assigned = [e for site in self._write[:1] for e in references_at(site) if e.is_written]
        names = {each.name for each in assigned if each.key not in mapped}
        is_fortran = any(each.file.is_fortran for each in assigned)
        return self.written_name([]) if not is_fortran else names.pop() if len(names) == 1 else ""

    def written_name(self, names: list[str]) -> str:
        target = self._target(names)
        return target.name if target else ""

    def next_read(self, name: str) -> Location | None:
        """The procedure's first use of the variable after the kernel, if that is a read."""
        region = region_of(*self._kernel) if self._kernel else None
        if self._kernel is None or region is None:
            return None
        file = self._kernel.file
        procedure = procedure_at(file, region.directive.begin)
        uses = references_in(file, procedure) if procedure else ()
        later = (each for each in uses if each.name == name and each.node.start_byte >= region.end)
        first = next(later, None)
        return (
            Location(file.path, file.line_at(first.node.start_byte))
            if first and first.is_read
            else None
        )

    @property
    def has_private_default(self) -> bool:
        items = self._kernel.items("default") if self._kernel else []
        return any(item.text.lower().endswith("private") for _, item in items)

    @property
    def is_in_critical(self) -> bool:
        target = self._target([])
        regions = regions_around(target.file, target.node.start_byte) if target else []
        return any(each.words[0] == "critical" for each in regions)

    def cure(
        self, names: list[str], line: Callable[[Location], str], *, is_between_teams: bool
    ) -> Cure:
        """`line` words a place."""
        file = source_file(self._write[0].location.file) if self._write else None
        target = file and self._target([last_name(file, name) for name in names if name])
        body = self._kernel and references_of(self._kernel)
        # The write that combines a reduction has the directive's line, and so no reference.
        target = target or next((e for e in (body[1] if body else ()) if e.name in names), None)
        procedure = procedure_at(target.file, target.node.start_byte) if target else None
        if target is None or procedure is None or not self._write:
            return Cure([])
        everywhere = [
            each
            for each in references_in(target.file, procedure)
            if each.key == target.key and not each.is_declared
        ]
        if self._concurrent is not None:
            return self._in_concurrent(self._concurrent, target, everywhere)
        regions = regions_around(target.file, target.node.start_byte)
        kernel = next((each for each in regions if each.is_kernel), None)
        uses = [each for each in everywhere if not kernel or kernel.holds(each.node.start_byte)]
        is_plain = target.array == target.root
        if is_plain and not target.subscripts and is_pointer(target, self._write[0].code):
            if is_update(target, uses):
                return _private_pointer(target, uses)
        elif is_plain and not target.subscripts and (edits := self._reductions(target)):
            return Cure(edits)
        if is_plain and (edits := self._private(target, everywhere, uses)):
            return Cure(edits)
        if not is_between_teams and (found := self._barriers(target, line)):
            return found
        if is_update(target, uses) and (not self._other or self._is_other_an_update(uses)):
            return _atomic(target, uses, line, is_between_teams=is_between_teams)
        return Cure([]) if is_between_teams else _barrier_in_loop(target, line)

    def _reductions(self, target: Reference) -> list[Edit]:
        regions, kernel = sharing_regions(target), self._kernel
        if kernel is None or not regions or regions[0].directive != kernel.directive:
            return inner_reductions(target)
        mend = scalar_mend(kernel, target.name)
        return mend.edits if mend.is_shared else []

    def _private(
        self, target: Reference, everywhere: list[Reference], uses: list[Reference]
    ) -> list[Edit]:
        regions = regions_around(target.file, target.node.start_byte)
        if target.file.has_live_openacc and not target.subscripts and is_update(target, uses):
            return []  # The lowering has made private every scalar that is a temporary.
        if not is_temporary(everywhere, uses, regions, self._write[0]):
            return []
        setter = outermost_setter(target, uses)
        edit = private_clause(setter, "private", other_temporaries(setter, self._write[0]))
        if edit is None:
            return []
        return [edit] if target.subscripts else [edit, *inner_reductions(target, setter)]

    def _in_concurrent(self, loop: Node, target: Reference, everywhere: list[Reference]) -> Cure:
        file, uses = target.file, [each for each in everywhere if holds(loop, each.node)]
        if uses and target.array == target.root:
            if edit := concurrent_reduction(file, loop, target.name):
                return Cure([edit])
            if is_scratch(uses, [loop], [], self._write[0]):
                return Cure([AddLocality(file, head_of(loop).end_byte, f"local({target.name})")])
        return Cure(
            [],
            "the iterations of `do concurrent` must not depend on each other: name a sum in "
            "`reduce` and a temporary in `local`, or read one array and write another",
        )

    def _is_other_an_update(self, uses: list[Reference]) -> bool:
        there = [each.node for each in references_at(self._other[0])]
        return any(is_update(each, uses) or is_atomic(each) for each in uses if each.node in there)

    def _barriers(self, target: Reference, line: Callable[[Location], str]) -> Cure | None:
        """For accesses in two statements of one procedure, perhaps through calls."""
        for write, other in ((one, two) for one in self._write for two in self._other):
            file, first, second = (
                source_file(write.location.file),
                *map(_statement_at, (write, other)),
            )
            if first is None or second is None or other.location.file != file.path:
                continue
            if procedure_at(file, first.start_byte) != procedure_at(file, second.start_byte):
                continue
            if first == second or not is_in_team_code(file, first) or _is_common(target):
                return None
            places = sorted((write.location, other.location), key=lambda each: each.line)
            words = f"put a barrier between {line(places[0])} and {line(places[1])}"
            return Cure(
                barriers_between(file, first, second), f"{words}, where all threads reach it"
            )
        return None


def _statement_at(site: Site) -> Node | None:
    """The column tells the statements of one line apart."""
    found = references_at(site)
    offset = found[0].file.start_of(site.location.line) + site.location.column if found else 0
    before = [each for each in found if each.node.start_byte < offset] or found[:1]
    return statement_around(before[-1].file, before[-1].node) if before else None


def _is_common(write: Reference) -> bool:
    """Whether all threads make this write to one element. No barrier orders those."""
    file, regions = write.file, regions_around(write.file, write.node.start_byte)
    if regions and regions[-1].words[-1] != "parallel":
        return False
    return not varies(file, write.node) and is_run_by_all(file, write.node)


def _accumulated_under(site: Site, names: list[str]) -> Reference | None:
    """An optimiser keeps a loop's sum in a register, and stores it at the directive's line."""
    file, directive = (
        source_file(site.location.file),
        directive_at(site.location.file, site.location.line),
    )
    region = directive and region_of(file, directive)
    uses = [
        each for node in (region.statements if region else ()) for each in references_in(file, node)
    ]
    sums = {
        each.key: each
        for each in uses
        if each.is_written and not each.subscripts and (not names or each.key in names)
        if inner_reductions(each)
    }
    return next(iter(sums.values())) if len(sums) == 1 else None


def _private_pointer(target: Reference, uses: list[Reference]) -> Cure:
    """Iterations that share a thread would still advance that thread's copy."""
    regions = sharing_regions(target)
    is_once = (
        bool(regions)
        and regions[-1].words[-1] == "parallel"
        and is_run_by_all(target.file, target.node)
        and all(regions[-1].holds(each.node.start_byte) for each in uses if each.is_written)
    )
    edit = private_clause(target, "firstprivate", []) if is_once else None
    words = f"leave {target.name} unchanged, and add the offset to a private pointer declared there"
    return Cure([edit] if edit else [], words)


def _atomic(
    target: Reference,
    uses: list[Reference],
    line: Callable[[Location], str],
    *,
    is_between_teams: bool,
) -> Cure:
    """Uses that a barrier parts from the update need not be atomic, within one team."""
    file, offset = target.file, target.node.start_byte
    waits = [] if is_between_teams else waits_in(file, 0, len(file.content))
    begin = max((each for each in waits if each <= offset), default=0)
    end = min((each for each in waits if each > offset), default=len(file.content))
    edits = atomics([each for each in uses if begin <= each.node.start_byte < end])
    place = line(Location(file.path, file.line_at(offset)))
    words = f"make the update at {place} `atomic`, and any access that may run beside it"
    if is_value_used(target):
        words = f"before {place}, update it under `atomic capture`, and use the captured value"
    return Cure(edits, words)


def _barrier_in_loop(target: Reference, line: Callable[[Location], str]) -> Cure:
    """One statement races with itself. Either reading may be the right one, so there is no edit."""
    file = target.file
    if not is_in_team_code(file, target.node) or _is_common(target):
        return Cure([])
    words = "read into a private variable, and put a barrier between that and the write"
    if loop := loop_of_threads(file, target.node):
        place = line(Location(file.path, file.line_at(loop.start_byte)))
        words = f"end each turn of the loop at {place} with a barrier; if it has one, {words}"
    return Cure([], words)
