"""One plan for a program's data: which arrays stay on the device, and the edits that say so."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.debuginfo.guard import none_on_failure
from tofrom.diagnose.mends.plan_text import clauses_of, directives_of
from tofrom.diagnose.mends.stays import Stay, stay_of
from tofrom.diagnose.mends.upkeep import Mark, NoPlanError
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.written import Written
from tofrom.files import MEBIBYTE
from tofrom.source.directives import without_section
from tofrom.source.edits import (
    AddClause,
    Edit,
    MoveItem,
    map_opening,
    map_type_of,
)
from tofrom.source.files import SourceFile, source_file
from tofrom.source.references import references_in
from tofrom.source.statements import Region, closing_of
from tofrom.source.syntax import key_of, text_of
from tofrom.source.whole.arrays import Array, arrays_in
from tofrom.source.whole.extents import allocated_section
from tofrom.source.whole.phrases import names_of, phrase_of, spelled
from tofrom.source.whole.program import Program, with_includes
from tofrom.source.whole.steps import Block
from tofrom.source.whole.tracing import Effect, Scope, Trace

_MOST_BYTES_FOR_HELP: Final = MEBIBYTE // 2


class Left(NamedTuple):
    array: Array
    trace: Trace
    reason: str


class Plan:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.stays: list[Stay] = []
        self.left: list[Left] = []
        trace_of = functools.cache(lambda shape, home: Trace(program, shape, home))
        for array in arrays_in(program):
            trace = trace_of(array.shape, array.home)
            try:
                stay = stay_of(array, trace)
            except NoPlanError as error:
                self.left.append(Left(array, trace, str(error)))
                continue
            if stay is not None and not any(_is_same(stay, each) for each in self.stays):
                self.stays.append(stay)
        for stay, reason in [(each, self._conflict_of(each)) for each in self.stays]:
            if reason:
                self.stays.remove(stay)
                self.left.append(Left(stay.array, stay.trace, reason))

    def _conflict_of(self, stay: Stay) -> str:
        others = [
            each for each in self.stays if each is not stay and each.array.home is stay.array.home
        ]
        rivals = [each for each in others if each.view.base == stay.view.base]
        if any(
            (each.block, each.entering.stop) == (stay.block, stay.entering.stop) for each in rivals
        ):
            return "it is allocated with several lengths"
        if not stay.trace.root.effect & Effect.SWAPS:
            return ""
        names = stay.trace.root.names | stay.trace.wide
        partners = [each for each in others if each.array.shape.name in names]
        is_even = partners and all(each.view.length == stay.view.length for each in partners)
        return "" if is_even else "its pointer may be aimed at an array of another length"

    def reaching(self, kernel: Written, name: str) -> tuple[list[Stay], list[Left]]:
        """The arrays that a directive may know by this name."""
        stays = [
            each
            for each in self.stays
            if each.trace.scopes_knowing(kernel.file, kernel.directive.begin, name)
        ]
        return stays, [
            each
            for each in self.left
            if each.trace.scopes_knowing(kernel.file, kernel.directive.begin, name)
        ]


@functools.lru_cache(maxsize=1)
def plan_of(scene: Scene) -> Plan:
    """A running program must not wait long for its findings, so a large one gets an empty plan."""
    paths = list(filter(os.path.isfile, scene.sources))
    is_small = sum(map(os.path.getsize, paths)) <= _MOST_BYTES_FOR_HELP
    return (plan_for(paths, source_file) if is_small else None) or Plan(Program([]))


@none_on_failure
def plan_for(paths: list[str], read: Callable[[str], SourceFile]) -> Plan:
    """Macros can give the grammars trees of any shape. That may cost the plan, but not the run."""
    return Plan(Program(with_includes(paths, read)))


@none_on_failure
def whole_section(
    file: SourceFile, offset: int, name: str, scene: Scene | None = None
) -> str | None:
    """From the allocation of a C array: in this file, or with a scene in any."""
    found = allocated_section(file, offset, name)
    return found or (
        allocated_section(file, offset, name, plan_of(scene).program) if scene else None
    )


def staying_edits(scene: Scene, kernel: Written | None, name: str) -> tuple[list[Edit], str]:
    """Those that keep all that the directive knows by the name on the device, or why none do."""
    stays, left = plan_of(scene).reaching(kernel, name) if kernel and name else ([], [])
    return ([], left[0].reason) if left else (edits_of(stays), "")


def _is_same(one: Stay, other: Stay) -> bool:
    """As the allocations in both branches of an `#if` are."""
    return (one.view, one.block, one.entering.stop) == (
        other.view,
        other.block,
        other.entering.stop,
    )


def is_unmapped(stay: Stay) -> bool:
    """Whether a kernel reaches it through a C pointer, and no clause names it."""
    scopes, array = stay.trace.scopes.values(), stay.array
    if array.home.file.is_fortran or any(each.listings for each in scopes):
        return False
    return not array.view.is_whole or any(
        scope.procedure.name_at(node) != array.shape.name
        for scope in scopes
        for node in _in_kernels(scope)
    )


def kernels_of(stay: Stay) -> set[tuple[SourceFile, Region]]:
    return {
        (scope.procedure.file, kernel)
        for scope in stay.trace.scopes.values()
        for touch in scope.touches
        if (kernel := scope.procedure.kernel_at(touch.node.start_byte))
    }


def _in_kernels(scope: Scope) -> Iterator[Node]:
    """The names by which kernels reach it."""
    for name in scope.names | scope.trace.wide:
        for node in scope.procedure.nodes_of(name):
            if scope.procedure.kernel_at(node.start_byte):
                yield node


def edits_of(stays: list[Stay]) -> list[Edit]:
    clauses: dict[Written, list[tuple[str, str]]] = {}
    edits: list[Edit] = []
    fetches = {(e.block, e.gap) for stay in stays for e in stay.marks if e.clause == "from"}
    marks = [
        mark
        for stay in stays
        for mark in _with_waits(stay, [_joined(each, fetches) for each in stay.marks])
    ]
    by_block: dict[Block, list[Stay]] = {}
    for stay in stays:
        attachments = list(_attachments(stay))
        for kernel, found in attachments:
            clauses.setdefault(kernel, []).extend(found)
        step = stay.only_step
        only = next((e for e in step.regions if _can_map(e, stay)), None) if step else None
        if only and not attachments:
            edits += _on_kernel(stay, Written(stay.array.home.file, only.directive), clauses)
        elif stay.block is not None:
            by_block.setdefault(stay.block, []).append(stay)
    for block, inside in by_block.items():
        marks += _ends_of(block, inside)
    edits += [AddClause(*kernel, clauses_of(found)) for kernel, found in clauses.items()]
    return edits + directives_of(marks)


def _joined(mark: Mark, fetches: set[tuple[Block, int]]) -> Mark:
    gaps = range(mark.gap - mark.slack, mark.gap)
    return mark._replace(gap=next((e for e in gaps if (mark.block, e) in fetches), mark.gap))


def _can_map(region: Region, stay: Stay) -> bool:
    """A kernel that names it, or a data region that maps it already, needs nothing around it."""
    nodes = stay.array.home.nodes_of(stay.array.shape.name) + [
        node for name in names_of(stay.view.base[-1:]) for node in stay.array.home.nodes_of(name)
    ]
    is_named = region.is_kernel and any(region.holds(each.start_byte) for each in nodes)
    is_listed = any(each.directive == region.directive for each in stay.trace.root.listings)
    return (is_named or is_listed) and not (stay.marks or stay.view.loop or stay.view.pointer)


def _on_kernel(
    stay: Stay, kernel: Written, clauses: dict[Written, list[tuple[str, str]]]
) -> list[Edit]:
    """One construct that runs once needs only a clause."""
    name = spelled(stay.view.base)
    listing = next(
        (each for each in stay.trace.root.listings if each.directive == kernel.directive), None
    )
    if listing is None:
        is_implied = stay.view.is_whole and stay.map_type == "tofrom"
        is_reduced = any(
            key_of(kernel.file, without_section(item.text)) == key_of(kernel.file, name)
            for _, item in kernel.items("reduction", "private", "firstprivate")
        )
        if not is_implied and not is_reduced:
            clauses.setdefault(kernel, []).append((f"map({stay.map_type}", stay.view.item))
        return []
    old = map_type_of(listing.clause)
    new = "to" * (stay.sends and "to" in old) + "from" * (stay.fetches and "from" in old) or "alloc"
    return (
        []
        if new == old
        else [MoveItem(*kernel, listing.clause, listing.item, map_opening(listing.clause, new))]
    )


def _attachments(stay: Stay) -> Iterator[tuple[Written, list[tuple[str, str]]]]:
    """A kernel finds a plain pointer's data by itself, but a member must be attached for it."""
    declared = stay.trace.program.declared
    for scope in stay.trace.scopes.values():
        procedure, file = scope.procedure, scope.procedure.file
        for node in () if file.is_fortran else map(_pointer_member, _in_kernels(scope)):
            name, kernel = procedure.name_at(node), procedure.kernel_at(node.start_byte)
            is_member = name.owner is None and any(e.is_member for e in declared.get(name.key, []))
            if (
                kernel is None
                or not is_member
                or any(e.directive == kernel.directive for e in scope.listings)
            ):
                continue
            member = phrase_of(
                procedure, node.parent if node.type != "identifier" and node.parent else node
            )
            found = [("map(alloc", f"{spelled(member)}[:0]")]
            if len(member) > 1 and member[0] != "this":
                root = spelled(member[:1])
                uses = (
                    each
                    for statement in kernel.statements
                    for each in references_in(file, statement)
                )
                is_written = any(
                    e.is_written and not e.subscripts and text_of(file, e.root) == root
                    for e in uses
                )
                found.insert(
                    0,
                    (
                        "map(tofrom" if is_written else "map(to",
                        root + "[0:1]" * (member[1] == "->"),
                    ),
                )
            if "[" not in member and "->" not in member[2:]:
                yield Written(file, kernel.directive), found


def _pointer_member(node: Node) -> Node:
    """A struct whose initializer has the array leads to it by a member that is subscripted."""
    member = node.parent
    is_followed = (
        member and member.parent and member.parent.child_by_field_name("argument") == member
    )
    is_holder = member and member.type == "field_expression" and member.children[0] == node
    is_array = (
        is_followed and member and member.parent and member.parent.type == "subscript_expression"
    )
    return member.children[-1] if member and is_holder and is_array else node


def _ends_of(block: Block, stays: list[Stay]) -> Iterator[Mark]:
    """One region if all have the same one step. Else as few directives as their gaps allow."""
    steps = {each.only_step for each in stays}
    is_plain = not any(each.view.loop or _has_nowait(each) for each in stays)
    if len(steps) == 1 and None not in steps and is_plain:
        for stay in stays:
            yield _entry(stay, block, stay.entering[-1], "target data", stay.map_type)
        if block.procedure.file.is_fortran:
            yield Mark(block, stays[0].exiting[0], "end target data", "", "")
        return
    gap = len(block.steps) + 1
    for stay in sorted(stays, key=lambda each: -each.entering.start):
        gap = gap if gap in stay.entering else stay.entering.start
        if stay.array.table:
            yield Mark(block, gap, "target enter data", "map(to", stay.array.table.item)
        yield _entry(stay, block, gap, "target enter data", "to" if stay.sends else "alloc")
    gap = -1
    for stay in sorted(stays, key=lambda each: each.exiting.stop):
        gap = gap if gap in stay.exiting else stay.exiting[-1]
        if stay.array.table:
            yield Mark(block, gap, "target exit data", "map(release", stay.array.table.item)
        clause = "map(from" if stay.fetches else "map(release"
        mark = Mark(block, gap, "target exit data", clause, stay.view.item, spelled(stay.view.loop))
        yield from _with_waits(stay, [mark])


def _entry(stay: Stay, block: Block, gap: int, directive: str, map_type: str) -> Mark:
    view = stay.view
    declaration = f"auto *{view.pointer} = {spelled(view.base)};" * bool(view.pointer)
    return Mark(
        block, gap, directive, f"map({map_type}", view.item, spelled(view.loop), declaration
    )


def _has_nowait(stay: Stay) -> bool:
    return any(
        directive.clauses_named("nowait")
        for file, kernel in kernels_of(stay)
        for directive in closing_of(file, kernel)
    )


def _with_waits(stay: Stay, marks: list[Mark]) -> list[Mark]:
    """An update or an exit must not run beside a kernel."""
    awaiting = [e for e in marks if e.directive != "target enter data"] if _has_nowait(stay) else []
    lacking = (each for each in awaiting if "taskwait" not in each.block.directives_in(each.gap))
    return [*marks, *(Mark(each.block, each.gap, "taskwait", "", "") for each in lacking)]
