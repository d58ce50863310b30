"""The updates that the host's code needs while an array stays on the device, on any input.

The device's copy is kept good: what the host writes is sent before the next kernel, and before
control leaves the block. So a fetch never loses anything, and is made wherever the host may lack a
kernel's results.
"""

from __future__ import annotations

import itertools
from functools import partial
from typing import NamedTuple

from tofrom.source.loops import is_loop
from tofrom.source.whole.coverage import exact_section, overwrites, single_elements
from tofrom.source.whole.phrases import spelled
from tofrom.source.whole.steps import Block, Step, block_of, blocks_in, is_certain, leaves
from tofrom.source.whole.tracing import Effect, Scope, Touch
from tofrom.source.whole.views import View, passed_down


class NoPlanError(Exception):
    """Says why an array cannot be kept on the device."""


class Mark(NamedTuple):
    """An item for a directive in a gap. A `loop` is the header of one to put around it."""

    block: Block
    gap: int
    directive: str
    clause: str  # such as `to`, or `map(to`
    item: str
    loop: str = ""
    declaration: str = ""  # that its item needs
    slack: int = 0  # it may stand so many gaps earlier, to join another


class Place(NamedTuple):
    scope: Scope
    block: Block
    view: View
    is_repeated: bool = False  # in a loop or a callee, while the array is on the device

    def effect_of(self, step: Step) -> Effect:
        return self.scope.effect_in(step.begin, step.end)

    def view_at(self, gap: int) -> View | None:
        view = self.view.at(
            self.scope.trace.program, self.scope.procedure, self.block.offset_of(gap)
        )
        return view if self.block.is_open else None

    def refusal(self, step: Step, reason: str) -> NoPlanError:
        return NoPlanError(f"{reason} at {self.scope.procedure.file.place_at(step.begin)}")


class Upkeep:
    def __init__(self) -> None:
        self.marks: dict[Mark, None] = {}

    def walk(self, place: Place, gaps: range, is_stale: bool) -> bool:
        """Mark the steps. `is_stale` says whether the host may lack results, before and after."""
        steps, is_unsent = place.block.steps, False
        for gap in gaps:
            step, effect = steps[gap], place.effect_of(steps[gap])
            is_left = leaves(place.block.procedure, step)
            if is_unsent and (is_left or effect & Effect.KERNEL):
                self._update(place, gap, "to")
                is_unsent = False
            if (
                effect & Effect.MOVES
                and not effect & Effect.KERNEL
                and not blocks_in(place.block, step)
            ):
                is_stale = is_unsent = False
            if not effect & Effect.HOST:
                is_stale |= bool(effect & Effect.KERNEL_WRITES)
            elif effect & (Effect.KERNEL | Effect.MOVES) or place.view_at(gap) is None:
                is_stale, is_unsent = self._enter(place, gap, is_stale, is_unsent)
            elif not is_unsent and self._may_be_rare(place, step, is_left):
                is_stale, is_unsent = self._enter(place, gap, is_stale, False)
            else:
                is_stale, is_written = self._on_host(place, gap, is_stale, is_unsent)
                is_unsent |= is_written
        if is_unsent:
            self._update(place, gaps.stop, "to")
        return is_stale

    def _may_be_rare(self, place: Place, step: Step, is_left: bool) -> bool:
        """An update belongs inside a branch of a loop, and before a jump that follows a write."""
        bodies = blocks_in(place.block, step)
        if step.is_threaded or not bodies or not all(each.is_open for each in bodies):
            return False
        if is_left and place.effect_of(step) & Effect.HOST_WRITES:
            return True
        is_branch = not is_loop(place.block.procedure.file, step.nodes[0])
        return place.is_repeated and is_branch and not _outside(place, step, bodies)

    def _on_host(
        self, place: Place, gap: int, is_stale: bool, is_unsent: bool
    ) -> tuple[bool, bool]:
        """Returns whether the host may still be stale, and whether all must be sent."""
        step = place.block.steps[gap]
        effect = place.effect_of(step)
        writes = bool(effect & Effect.HOST_WRITES)
        if overwrites(place.scope, step, place.view):
            return False, True
        parts = [] if is_unsent or not place.is_repeated else single_elements(place.scope, step)
        if not parts and is_stale and not is_unsent and not effect & Effect.HOST_READS:
            section = exact_section(place.scope, step)
            parts = [(item, effect)] if section and (item := section.item()) else []
        for item, done in parts:
            if is_stale and done & Effect.HOST_READS:
                self.marks[Mark(place.block, gap, "target update", "from", item)] = None
            if done & Effect.HOST_WRITES:
                self.marks[Mark(place.block, gap + 1, "target update", "to", item)] = None
        if parts:
            return is_stale, False
        if is_stale:
            self._update(place, gap, "from")
        return False, writes

    def _enter(self, place: Place, gap: int, is_stale: bool, is_unsent: bool) -> tuple[bool, bool]:
        """For a step whose parts need updates of their own."""
        step = place.block.steps[gap]
        bodies = [] if step.is_kernel else blocks_in(place.block, step)
        if step.is_threaded and not step.is_kernel:
            raise place.refusal(step, "host threads or tasks use it")
        own = _outside(place, step, bodies)
        direct = [each for each in own if each.inner is None or not _must_enter(place, gap, each)]
        effect = Effect.NONE
        for touch in direct:
            effect |= touch.effect
        if effect & Effect.HOST and is_stale:
            self._update(place, gap, "from")
            is_stale = False
        if effect & Effect.HOST_WRITES:
            if bodies or place.effect_of(step) & Effect.KERNEL:
                raise place.refusal(step, "one statement has both the host's writes and a kernel")
            is_unsent = True
        is_stale |= bool(effect & Effect.KERNEL_WRITES)
        for touch in (each for each in own if each not in direct):
            is_stale = self._call(place, step, touch, is_stale)
        if bodies:
            is_stale = self._bodies(place, step, bodies, is_stale, effect)
        return is_stale, is_unsent

    def _bodies(
        self, place: Place, step: Step, bodies: list[Block], is_stale: bool, head: Effect
    ) -> bool:
        procedure = place.block.procedure
        is_repeated = is_loop(procedure.file, step.nodes[0]) and not is_certain(step)
        is_written = bool(place.effect_of(step) & Effect.KERNEL_WRITES)
        after = is_stale and not is_certain(step)
        for body in (each for each in bodies if each.steps):
            inner = place._replace(block=body, is_repeated=place.is_repeated or is_repeated)
            gaps = range(len(body.steps))
            has_jump = any(leaves(procedure, each) for each in body.steps)
            ending = self.walk(inner, gaps, is_stale) or (has_jump and (is_written or is_stale))
            if is_repeated and head & Effect.HOST_READS and ending:
                if has_jump:
                    raise place.refusal(
                        step, "the host reads it in the condition of a loop with jumps"
                    )
                self._update(inner, gaps.stop, "from")
                ending = False
            if is_repeated and ending and not is_stale:
                self.walk(inner, gaps, True)
            after |= ending
        return after

    def _call(self, place: Place, step: Step, touch: Touch, is_stale: bool) -> bool:
        """The callee may see only a part of it, so what it fetches does not count outside."""
        assert touch.call is not None and touch.inner is not None
        callee, program = touch.call.callee, place.scope.trace.program
        view = passed_down(place.view, touch.call)
        is_shared = len(program.calls_of(callee)) > 1 and not view.names.isdisjoint(
            callee.parameters
        )
        if touch.inner.is_recursive or (is_shared and not touch.effect & Effect.KERNEL):
            raise place.refusal(step, "no update can stand beside the host's use")
        body = block_of(callee, callee.body)
        inner = Place(touch.inner, body, view, is_repeated=True)
        ending = self.walk(inner, range(len(body.steps)), is_stale)
        has_jump = any(leaves(callee, each) for each in body.steps[:-1])
        return ending or is_stale or (has_jump and bool(touch.effect & Effect.KERNEL_WRITES))

    def _update(self, place: Place, gap: int, motion: str) -> None:
        view, steps = place.view_at(gap), place.block.steps
        if view is None:
            step = steps[min(gap, len(steps) - 1)]
            raise place.refusal(step, "the host uses it where its length is not known,")
        earlier = reversed(range(gap)) if motion == "from" else ()
        slack = sum(1 for _ in itertools.takewhile(partial(_is_idle, place, view), earlier))
        loop = spelled(view.loop)
        self.marks[Mark(place.block, gap, "target update", motion, view.item, loop, "", slack)] = (
            None
        )


def _is_idle(place: Place, view: View, gap: int) -> bool:
    """Whether a fetch before this step does just what one after it would."""
    step = place.block.steps[gap]
    is_simple = not blocks_in(place.block, step) and not leaves(place.block.procedure, step)
    return is_simple and not place.effect_of(step) and place.view_at(gap) == view


def _outside(place: Place, step: Step, bodies: list[Block]) -> list[Touch]:
    """The step's own accesses and calls, such as those of a loop's condition."""
    inside = [range(each.begin, each.end) for body in bodies for each in body.steps]
    return [
        touch
        for touch in place.scope.touches_in(step.begin, step.end)
        if touch.effect & (Effect.HOST | Effect.KERNEL)
        if not any(touch.node.start_byte in each for each in inside)
    ]


def _must_enter(place: Place, gap: int, touch: Touch) -> bool:
    is_mixed = touch.effect & (Effect.KERNEL | Effect.MOVES)
    return bool(touch.effect & Effect.HOST and (is_mixed or place.view_at(gap) is None))
