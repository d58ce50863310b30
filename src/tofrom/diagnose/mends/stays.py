"""How long one array stays on the device, and what must be copied at each end of its stay."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from tree_sitter import Node

from tofrom.diagnose.mends.upkeep import Mark, NoPlanError, Place, Upkeep
from tofrom.source.loops import is_loop
from tofrom.source.statements import BRANCHES, is_jump
from tofrom.source.syntax import ancestors, descendants, operands, text_of
from tofrom.source.whole.arrays import Array
from tofrom.source.whole.coverage import overwrites
from tofrom.source.whole.lengths import length_in_clauses, why_unsteady
from tofrom.source.whole.phrases import phrase_of, writes_to
from tofrom.source.whole.steps import Block, Step, block_of, blocks_in, is_certain, leaves
from tofrom.source.whole.tracing import Effect, Scope, Trace
from tofrom.source.whole.uses import Role
from tofrom.source.whole.views import View

_WRITES: Final = Effect.HOST_WRITES | Effect.KERNEL_WRITES
_ACCESSES: Final = Effect.HOST | Effect.KERNEL
_FORTRAN_ACTIONS: Final = (
    *("assignment_statement", "subroutine_call", "do_loop", "if_statement"),
    *("print_statement", "write_statement", "allocate_statement", "deallocate_statement"),
)


@dataclass(eq=False)
class Stay:
    """It may enter in any of the gaps `entering`, and exit in any of `exiting`.

    Without a block, its marks enter it where it is allocated.
    """

    array: Array
    trace: Trace
    view: View
    marks: list[Mark]
    block: Block | None = None
    entering: range = field(default_factory=lambda: range(0))
    exiting: range = field(default_factory=lambda: range(0))
    sends: bool = False
    fetches: bool = False

    @property
    def only_step(self) -> Step | None:
        first, end = self.entering.stop - 1, self.exiting.start
        return self.block.steps[first] if self.block and end == first + 1 else None

    @property
    def map_type(self) -> str:
        return "to" * self.sends + "from" * self.fetches or "alloc"


def stay_of(array: Array, trace: Trace) -> Stay | None:
    """None if no kernel uses this allocation. Raises NoPlanError if no stay is safe."""
    if not trace.root.effect & Effect.KERNEL:
        return None
    view = array.view
    if not view.is_whole and view.length is None:
        view = view._replace(length=length_in_clauses(trace))
    place = _innermost_place(array, trace.root, view)
    while (gaps := _kernel_steps(array, place)) and (inner := _plain_block(place, gaps)):
        place = place._replace(block=inner)
    if gaps is None:
        return None
    if trace.obstacle:
        raise NoPlanError(trace.obstacle)
    if not view.is_whole and view.length is None:
        raise NoPlanError("the source does not say how long it is")
    if view.loop and array.table is None:
        raise NoPlanError("the source does not say how long its table of rows is")
    if reason := why_unsteady(array, trace, view):
        raise NoPlanError(reason)
    steps = place.block.steps[gaps.start : gaps.stop]
    has_moves = any(place.effect_of(each) & Effect.MOVES for each in steps)
    seen = place.view_at(gaps.start)
    is_far = array.maker is not array.home or array.birth is None
    if is_far and (has_moves or seen is None or _is_conditional(array)):
        return _from_allocation(array, trace, view)
    if seen is None or has_moves:
        raise place.refusal(steps[0], "its pointer or its length may change, among the kernels")
    if left := next((each for each in steps if leaves(array.home, each)), None):
        raise place.refusal(left, "a jump would leave it mapped")
    if seen.pointer and _is_in_kernel(array):
        raise NoPlanError("a kernel uses the vector itself, and not a pointer to its elements")
    return _around_kernels(array, place._replace(view=_by_own_pointer(place, seen, gaps)), gaps)


def _is_in_kernel(array: Array) -> bool:
    return any(
        array.home.kernel_at(each.start_byte) for each in array.home.nodes_of(array.shape.name)
    )


def _by_own_pointer(place: Place, view: View, gaps: range) -> View:
    """The program may have a variable for a vector's elements already."""
    procedure = place.scope.procedure
    for name in sorted(place.scope.names if view.pointer else (), key=lambda each: each.declared):
        values = [phrase_of(procedure, operands(each)[-1]) for each in writes_to(procedure, name)]
        own = view._replace(base=(name,), pointer="")
        is_set = all(each.type == "init_declarator" for each in writes_to(procedure, name))
        if values == [view.base] and is_set and place._replace(view=own).view_at(gaps.start):
            return own
    return view


def _innermost_place(array: Array, scope: Scope, view: View) -> Place:
    """The block of its birth, or one further out if kernels there use it too."""
    home, birth = array.home, array.birth if array.maker is array.home else None
    chain = [block_of(home, home.body)]
    while birth is not None and (step := _step_at(chain[-1], birth)) and not step.is_threaded:
        inner = [each for each in blocks_in(chain[-1], step) if _step_at(each, birth)]
        if not inner or step.nodes[0] == birth:
            break
        chain += inner
    for block in reversed(chain):
        begin, end = block.steps[0].begin, block.steps[-1].end
        inside = scope.effect_in(birth.end_byte if birth else begin, end)
        is_over = inside & Effect.MOVES or not scope.effect_in(end, home.end) & Effect.KERNEL
        if block.is_open and inside & Effect.KERNEL and is_over:
            return Place(scope, block, view)
        is_used_outside = block is not chain[0] and not is_over
        if is_used_outside and _is_conditional(array, chain[chain.index(block) - 1]):
            raise NoPlanError("it is allocated only under a condition")
    return Place(scope, chain[0], view)


def _plain_block(place: Place, gaps: range) -> Block | None:
    """Braces around all its kernels are no reason to stay for longer than those need it."""
    step = place.block.steps[gaps.start]
    is_plain = len(gaps) == 1 and is_certain(step) and not step.regions
    return blocks_in(place.block, step)[0] if is_plain else None


def _step_at(block: Block, node: Node) -> Step | None:
    return next((each for each in block.steps if each.begin <= node.start_byte < each.end), None)


def _is_conditional(array: Array, within: Block | None = None) -> bool:
    """Whether a C pointer may be left without storage. A test of the allocation is no condition."""
    file, birth = array.maker.file, array.birth
    if birth is None or file.is_fortran or array.view.is_whole:
        return False
    begin = within.steps[0].begin if within else array.maker.node.start_byte
    for inner, outer in itertools.pairwise([birth, *ancestors(birth)]):
        is_control = outer.type in BRANCHES or is_loop(file, outer)
        if outer.start_byte >= begin and is_control and inner.type != "condition_clause":
            return True
    return False


def _kernel_steps(array: Array, place: Place) -> range | None:
    """From the first that has a kernel to the last, while the storage stays the same."""
    steps, found = place.block.steps, list[int]()
    is_own = array.birth is not None and array.maker is array.home
    born = array.birth.end_byte if array.birth and is_own else 0
    follows_itself = not is_own or array.shape.is_value
    for number, step in enumerate(steps):
        effect = place.effect_of(step) if step.begin >= born else Effect.NONE
        if effect & Effect.KERNEL:
            found.append(number)
        elif (
            effect & Effect.MOVES and (found or not follows_itself) and not _only_fails(place, step)
        ):
            break
    return range(found[0], found[-1] + 1) if found else None


def _only_fails(place: Place, step: Step) -> bool:
    """A branch that frees it and gives up, such as one for a failed allocation."""
    file, node = place.block.procedure.file, step.nodes[0]
    return node.type == "if_statement" and any(is_jump(file, each) for each in descendants(node))


def _around_kernels(array: Array, place: Place, gaps: range) -> Stay:
    scope, home, steps = place.scope, array.home, place.block.steps
    first, last = steps[gaps.start], steps[gaps.stop - 1]
    upkeep = Upkeep()
    is_stale = upkeep.walk(place, gaps, False)
    is_own = array.birth is not None and array.maker is home
    is_shared = not home.is_main and (
        bool(scope.trace.wide - {array.shape.name}) or scope.is_returned
    )
    # Another variable may keep it for the next turn of a loop, or for the caller.
    others = scope.names - {array.shape.name}
    is_looped = any(is_loop(home.file, each) for each in ancestors(first.nodes[0]))
    is_shared |= any(
        e in home.parameters or (is_looped and e.declared < steps[0].begin) for e in others
    )
    before = scope.effect_in(array.birth.start_byte if array.birth and is_own else 0, first.begin)
    sends = array.is_filled or bool(before & _WRITES)
    later = (each for each in steps[gaps.stop :] if place.effect_of(each) & _ACCESSES)
    following = next(later, None)
    is_used_later = bool(scope.effect_in(last.end, home.end) & _ACCESSES)
    if following is not None and overwrites(scope, following, place.view):
        is_used_later = False
    stay = Stay(array, scope.trace, place.view, list(upkeep.marks), place.block)
    stay.sends = sends and not overwrites(scope, first, place.view)
    stay.fetches = is_stale and (is_used_later or array.is_lasting or is_shared)
    earlier = itertools.takewhile(
        lambda at: _may_precede(array, place, at), reversed(range(gaps.start))
    )
    stay.entering = range(min(earlier, default=gaps.start), gaps.start + 1)
    passed = itertools.takewhile(
        lambda at: _may_follow(array, place, at), range(gaps.stop, len(steps))
    )
    stay.exiting = range(gaps.stop, max(passed, default=gaps.stop - 1) + 2)
    return stay


def _may_precede(array: Array, place: Place, gap: int) -> bool:
    """Whether it may enter before this step, too."""
    step = place.block.steps[gap]
    is_born = (
        array.birth is not None and array.maker is array.home and array.birth.end_byte > step.begin
    )
    is_changed = place.effect_of(step) & (_WRITES | Effect.MOVES | Effect.SWAPS)
    is_tested = step.nodes[0].type == "if_statement" and place.effect_of(step)
    return (
        not (is_born or is_changed or is_tested)
        and _is_plain(place, step)
        and place.view_at(gap) == place.view
    )


def _may_follow(array: Array, place: Place, gap: int) -> bool:
    """Whether it may exit after this step, too."""
    step = place.block.steps[gap]
    return (
        not place.effect_of(step)
        and _is_plain(place, step)
        and place.view_at(gap + 1) == place.view
    )


def _is_plain(place: Place, step: Step) -> bool:
    procedure, node = place.block.procedure, step.nodes[0]
    is_action = not procedure.file.is_fortran or node.type in _FORTRAN_ACTIONS
    ends = any(each.type in ("return_statement", "stop_statement") for each in descendants(node))
    return is_action and not ends and not leaves(procedure, step)


def _from_allocation(array: Array, trace: Trace, view: View) -> Stay:
    """For a global or a member: from just after its allocation to just before it is freed."""
    if array.birth is None:
        raise NoPlanError(f"{array.home.name} cannot name it, or it is resized among the kernels")
    # C++ runs constructors and destructors where no call shows.
    reached = {each.procedure for each in trace.scopes.values()}
    unseen = [
        trace.scope(each, frozenset())
        for each in trace.program.procedures
        if each not in reached and (each is array.maker or each.name.startswith("~"))
    ]
    makers = [each for each in trace.scopes.values() if each.procedure is array.maker]
    frees = list(_frees(array, trace))
    if not frees or view.loop or view.pointer:
        raise NoPlanError(f"it is never freed, and {array.home.name} cannot name it")
    upkeep = Upkeep()
    block, gap = _gap_at(block_of(array.maker, array.maker.body), array.birth)
    seen = Place(makers[0], block, view).view_at(gap + 1)
    if seen is None:
        raise NoPlanError("no directive can follow its allocation")
    marks = [
        Mark(
            block,
            gap + 1,
            "target enter data",
            "map(to" if array.is_filled else "map(alloc",
            seen.item,
        )
    ]
    for block, gap, text in frees:
        item = text if block.procedure.file.is_fortran else f"{text}[:0]"
        marks.append(Mark(block, gap, "target exit data", "map(delete", item))
    for scope in (trace.root, *unseen):
        body = block_of(scope.procedure, scope.procedure.body)
        is_stale = scope.procedure.name.startswith("~")
        upkeep.walk(Place(scope, body, view), range(len(body.steps)), is_stale)
    return Stay(array, trace, view, [*marks, *upkeep.marks])


def _frees(array: Array, trace: Trace) -> Iterator[tuple[Block, int, str]]:
    """Also those of a destructor, which no statement calls."""
    for procedure in trace.program.procedures:
        if not procedure.nodes_of(array.shape.name):
            continue
        scope = trace.scope(procedure, frozenset())
        for use in (each.use for each in scope.touches if each.use and each.use.role is Role.ENDED):
            is_allocation = any(each.type == "allocate_statement" for each in ancestors(use.top))
            is_born = (
                array.birth
                and procedure is array.maker
                and use.top.start_byte in range(*array.birth.byte_range)
            )
            if not is_allocation and not is_born and not _is_initializer(use.top):
                block, gap = _gap_at(block_of(procedure, procedure.body), use.top)
                yield block, gap, text_of(procedure.file, use.top)


def _gap_at(block: Block, node: Node) -> tuple[Block, int]:
    """Before the innermost step around the node that directives can stand beside."""
    step = _step_at(block, node)
    if step is None:
        return block, -1  # among a constructor's initializers, so before its first step
    inner = [each for each in blocks_in(block, step) if each.is_open and _step_at(each, node)]
    return _gap_at(inner[0], node) if inner else (block, block.steps.index(step))


def _is_initializer(node: Node) -> bool:
    return node.parent is not None and node.parent.type == "field_initializer"
