"""Edits that copy less. One run shows the waste, and the source must show that any run has it."""

from __future__ import annotations

from tree_sitter import Node

from tofrom.diagnose.mends.places import references_of
from tofrom.diagnose.mends.plans import plan_of
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.variables import Variable
from tofrom.diagnose.written import Written
from tofrom.mapping.items import IMPLICIT
from tofrom.source.directives import directives_in
from tofrom.source.edits import (
    AddClause,
    Edit,
    InsertDirective,
    MoveItem,
    RemoveClause,
    RemoveItem,
    ReplaceItem,
    map_opening,
    map_type_of,
)
from tofrom.source.loops import is_loop
from tofrom.source.references import assigned_in, names_in
from tofrom.source.sections import sweep_region, union
from tofrom.source.statements import BRANCHES, block_at, is_statement, region_of, regions_around
from tofrom.source.syntax import ancestors, descendants, holds, key_of
from tofrom.source.threads import controls_of
from tofrom.source.tokens import words_in
from tofrom.source.whole.program import Program
from tofrom.source.whole.tracing import Effect, Scope, Shape, Trace


class Savings:
    """For one list item, or one implicit map."""

    def __init__(self, scene: Scene, variable: Variable) -> None:
        self._variable = variable
        self._source = source = variable.source
        self._scopes = _scopes_at(scene, source, variable.name) if source and variable.name else []

    def _may(self, effect: Effect, span: tuple[int, int] | None) -> bool:
        """Whether the source leaves room for that between the offsets."""
        return (
            not span or not self._scopes or any(e.effect_in(*span) & effect for e in self._scopes)
        )

    def without_copy(self, *, to_device: bool) -> Edit | None:
        """For a copy that brings what the other side has already."""
        news = Effect.KERNEL_WRITES | (Effect.HOST_WRITES if to_device else Effect.NONE)
        return (
            None if self._may(news, self._since_last_copy(to_device)) else self._dropped(to_device)
        )

    def without_copy_in(self) -> Edit | None:
        """For values that kernels do not use."""
        span = self._stay()
        if (
            span is None
            or not self._scopes
            or not all(_writes_first(e, *span) for e in self._scopes)
        ):
            return None
        return self._dropped(True)

    def without_copies(self) -> Edit | None:
        """For data that no kernel touches."""
        return None if self._may(Effect.KERNEL, self._stay()) else self._retyped("alloc")

    def without_item(self) -> Edit | None:
        """A data region needs at least one item."""
        found, span = self._variable.written, self._stay()
        if found is None or self._may(Effect.KERNEL, span) or not (region := region_of(*found[0])):
            return None
        is_last = len(found[0].items("map")) == 1
        if region.is_kernel and len(found[1].items) == 1:
            return RemoveClause(*found[0], found[1])
        return None if is_last else RemoveItem(*found[0], *found[1:])

    def shortened(self) -> Edit | None:
        """To the section that the kernel's own loops and subscripts give."""
        found = self._variable.written
        body = found and references_of(found[0])
        if found is None or body is None or not body[0].is_kernel:
            return None
        file, key = found[0].file, key_of(found[0].file, self._variable.name)
        uses = [each for each in body[1] if each.key == key]
        is_plain = all(
            not each.is_exposed
            and (len(each.subscripts) == 1 or (file.is_fortran and each.subscripts))
            for each in uses
        )
        section = union(sweep_region(each, body[0]) for each in uses) if is_plain else None
        text = section.item() if section and section.is_certain else None
        is_new = (
            text is not None
            and text != self._variable.name
            and key_of(file, text) != key_of(file, found[2].text)
        )
        return ReplaceItem(*found[0], found[2], text) if text and is_new else None

    def out_of_loop(self, *, to_device: bool) -> list[Edit]:
        """An update goes before a loop that changes nothing, or after one that ignores it."""
        found = self._variable.written
        if found is None or any(e.name not in ("to", "from") for e in found[0].directive.clauses):
            return []
        (file, directive), clause, item = found
        in_section = words_in(file, item.begin, item.end) - {key_of(file, self._variable.name)}
        for loop in reversed(self._loops()):
            span = loop.byte_range
            is_governed = any(
                each.statements[:1] == (loop,) for each in regions_around(file, span[0])
            )
            if in_section & assigned_in(file, loop) or not is_statement(file, loop):
                continue
            if (is_governed and not file.is_fortran) or block_at(
                file, directive.begin
            ).parent not in (loop, loop.parent):
                continue
            is_constant = not self._may(Effect.HOST_WRITES | Effect.KERNEL_WRITES, span)
            is_ignored = not self._may(Effect.KERNEL if to_device else Effect.HOST, span)
            if is_constant or is_ignored:
                text = f"target update {clause.name}({item.text})"
                moved = InsertDirective(file, *span, not is_constant, text)
                return [RemoveItem(file, directive, clause, item), moved]
        return []

    def _loops(self) -> list[Node]:
        assert self._source is not None
        file, directive = self._source
        block = block_at(file, directive.begin)
        return [each for each in (block, *ancestors(block)) if is_loop(file, each)]

    def _naming(self) -> list[Written]:
        """The data directives of its procedure that name it, in order."""
        if self._source is None or not self._scopes:
            return []
        file, procedure = self._source.file, self._scopes[0].procedure
        found = (
            Written(file, each) for each in directives_in(file) if procedure.holds(file, each.begin)
        )
        return [
            e
            for e in found
            if {"data", "update"} & set(e.directive.name.split()) and e.find(self._variable.name)
        ]

    def _stay(self) -> tuple[int, int] | None:
        """From the directive to the end of its region, or to the exit in the same procedure."""
        if self._source is None:
            return None
        begin = self._source.directive.begin
        if region := region_of(*self._source):
            return begin, region.end
        exits = (e.directive for e in self._naming() if "exit" in e.directive.name)
        return next(((begin, each.end) for each in exits if each.begin > begin), None)

    def _since_last_copy(self, to_device: bool) -> tuple[int, int] | None:
        """Back to the directive before it, with all of any loop that only this one is in."""
        if self._source is None:
            return None
        region = region_of(*self._source)
        here = region.end if region and not to_device else self._source.directive.begin
        begins = [e.directive.begin for e in self._naming() if e.directive.begin < here]
        if region and not to_device and (region.is_kernel or len(begins) < 2):
            return self._source.directive.begin, region.end
        if not begins or block_at(self._source.file, begins[-1]) not in (
            block := block_at(self._source.file, here - 1),
            *ancestors(block),
        ):
            return None
        loops = [each for each in self._loops() if each.start_byte > begins[-1]]
        return begins[-1], max([here, *(each.end_byte for each in loops)])

    def _dropped(self, to_device: bool) -> Edit | None:
        found = self._variable.written
        if found is not None and found[1].name != "map":
            return RemoveItem(*found[0], *found[1:])
        old = map_type_of(found[1]) if found else "tofrom"
        nothing = "release" if found and "exit" in found[0].directive.name else "alloc"
        return self._retyped(old.replace("to" if to_device else "from", "") or nothing)

    def _retyped(self, map_type: str) -> Edit | None:
        if found := self._variable.written:
            source, clause, item = found
            is_new = map_type != map_type_of(clause)
            return (
                MoveItem(*source, clause, item, map_opening(clause, map_type)) if is_new else None
            )
        source_, name = self._source, self._variable.name
        if source_ is None or not name.isidentifier() or not self._variable.item.flags & IMPLICIT:
            return None
        is_listed = key_of(source_.file, name) in words_in(
            source_.file, source_.directive.name_end, source_.directive.end
        )
        return None if is_listed else AddClause(*source_, f"map({map_type}: {name})")


def _scopes_at(scene: Scene, source: Written, name: str) -> list[Scope]:
    """How its procedure sees each array that the name may lead to, and the variable itself."""
    plan, (file, directive) = plan_of(scene), source
    program = plan.program if plan.program.files else Program([file])
    procedure = program.procedure_at(file, directive.begin)
    if procedure is None:
        return []
    own = Trace(
        program, Shape(procedure.name_in(name, directive.begin), file.is_fortran, False), procedure
    )
    traces = [each.trace for found in plan.reaching(source, name) for each in found]
    return [
        own.root,
        *(scope for each in traces for scope in each.scopes_knowing(file, directive.begin, name)),
    ]


def _writes_first(scope: Scope, begin: int, end: int) -> bool:
    """Whether kernels begin by writing it, under no condition but one on its index."""
    touches = [
        each for each in scope.touches_in(begin, end) if each.effect & (Effect.KERNEL | Effect.HOST)
    ]
    kernels = (
        [each for each in touches if each.effect & Effect.KERNEL]
        if scope.effect & Effect.KERNEL
        else touches
    )
    if not kernels:
        return True
    first, file = kernels[0], scope.procedure.file
    branches = [e for e in ancestors(first.node) if e.type in BRANCHES and e.start_byte >= begin]
    indices = names_in(file, first.node)
    is_sure = all(
        any(names_in(file, e) & indices and not _has_elements(e) for e in controls_of(file, each))
        for each in branches
    )
    if first.inner is not None:
        return is_sure and _writes_first(first.inner, *first.inner.procedure.node.byte_range)
    statement = first.node.parent
    own = [each for each in kernels if statement and holds(statement, each.node)]
    return is_sure and not any(e.effect & (Effect.KERNEL_READS | Effect.HOST_READS) for e in own)


def _has_elements(condition: Node) -> bool:
    return any(
        each.type in ("subscript_expression", "call_expression") for each in descendants(condition)
    )
