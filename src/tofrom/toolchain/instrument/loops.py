"""One range test before a loop, in place of a check in each iteration.

A loop gets a second copy without the checks of its linear accesses, which LLVM can vectorise.
That copy runs when the shadow shows that those checks would all pass; otherwise the original
does. A test reports nothing, so it may safely cover accesses that never happen.

A store that happens in every iteration needs no test: one hook call after the loop covers its
whole range. That is sound only if no check left in the loop could read what it wrote.

Other stores fail their test when they are the first since a transfer. If they cover nothing stale,
no read can tell when their hook is called, so a third copy collects them into runs.
"""

from collections.abc import Callable
from typing import NamedTuple

from tofrom.native.layout import RANGE_ALWAYS_HAPPENS
from tofrom.toolchain.instrument.induction import FEWEST_ITERATIONS, Induction, SimpleLoop
from tofrom.toolchain.instrument.loop_helpers import Run, may_wait, test_again
from tofrom.toolchain.instrument.markers import LOAD_MASK, MASKS, STORE_MASK, Markers
from tofrom.toolchain.instrument.repeats import is_quiet
from tofrom.toolchain.ir.enumerations import Opcode, Predicate
from tofrom.toolchain.ir.flow import Flow
from tofrom.toolchain.ir.values import Block, Value

_MOST_INSTRUCTIONS = 1000
# Builds what takes a check's place in a copy, given the copies of the instructions before it.
_Replacer = Callable[[Value, dict[Value, Value]], None]


class _Range(NamedTuple):
    address: Value
    size: Value
    mask: int
    deferred: bool
    always: bool

    @property
    def is_tested_store(self) -> bool:
        return self.mask == STORE_MASK and not self.deferred


class _Span(NamedTuple):
    first: Value
    stride: Value
    length: Value
    size: Value


def add_range_tests(
    markers: Markers, flow: Flow, loop: SimpleLoop, *, may_use_runs: bool
) -> list[Value] | None:
    """Returns the markers that remain in the new copies, or None if the loop gets none."""
    return _Versioner(markers, flow, loop).run(may_use_runs)


class _Versioner:
    def __init__(self, markers: Markers, flow: Flow, loop: SimpleLoop) -> None:
        self._markers = markers
        self._flow = flow
        self._loop = loop
        self._hooks = markers.hooks
        self._builder = markers.hooks.builder
        self._module = markers.hooks.module
        self._function = loop.header.first.function
        self._instructions = [found for block in loop.blocks for found in block.instructions()]
        self._induction = Induction(loop, self._instructions, self._builder)

    def run(self, may_use_runs: bool) -> list[Value] | None:
        if len(self._instructions) > _MOST_INSTRUCTIONS:
            return None
        checks = [found for found in self._instructions if self._markers.of(found)]
        covered = {check for check in checks if self._is_linear(check)}
        if not covered or not all(map(self._can_be_copied, self._instructions)):
            return None
        if not (continuation := self._induction.continuation()):
            return None
        left = [check for check in checks if check not in covered]
        may_defer = not any(LOAD_MASK in self._masks(check) for check in left)
        ranges = self._ranges([check for check in checks if check in covered], may_defer)
        self._builder.before(self._loop.preheader.terminator)
        last = self._induction.last_iteration(continuation)
        if last.integer is not None and last.integer < FEWEST_ITERATIONS - 1:
            return None
        # A copy that is left in the loop could make bytes stale under a store that is waiting.
        may_use_runs &= all(len(self._masks(check)) == 1 for check in left)
        has_runs = may_use_runs and any(range_.is_tested_store for range_ in ranges)
        versions = self._version(last, ranges, covered, has_runs)
        return [copies[check] for copies in versions for check in left]

    def _masks(self, check: Value) -> tuple[int, ...]:
        marker = self._markers.of(check)
        return MASKS[marker.hook] if marker else ()

    def _is_linear(self, check: Value) -> bool:
        *addresses, size = check.arguments
        return size.integer is not None and all(map(self._induction.is_linear, addresses))

    def _can_be_copied(self, instruction: Value) -> bool:
        unusual = instruction.opcode in (Opcode.ALLOCA, Opcode.INDIRECT_BRANCH)
        return not unusual and is_quiet(instruction, self._markers)

    def _ranges(self, checks: list[Value], may_defer: bool) -> dict[_Range, int]:
        """Each with the location of its first access."""
        ranges: dict[_Range, int] = {}
        for check in checks:
            *addresses, size = check.arguments
            always = self._flow.dominates(check.block, self._loop.latch)
            for address, mask in zip(addresses, self._masks(check), strict=True):
                if mask == LOAD_MASK and self._was_just_stored(check, address, size, checks):
                    continue
                deferred = mask == STORE_MASK and always and may_defer
                ranges.setdefault(_Range(address, size, mask, deferred, always), check.location)
        return ranges

    def _was_just_stored(
        self, load: Value, address: Value, size: Value, checks: list[Value]
    ) -> bool:
        """Then the read is safe, whatever the shadow says before the loop."""
        return any(
            store.arguments == [address, size]
            and self._masks(store) == (STORE_MASK,)
            and self._flow.dominates(store.block, load.block)
            for store in checks[: checks.index(load)]
        )

    def _version(
        self, last: Value, ranges: dict[_Range, int], covered: set[Value], has_runs: bool
    ) -> list[dict[Value, Value]]:
        """preheader -> test -> copy -> finish -> exit. Each failure leads on to the original."""
        builder, loop, i64 = self._builder, self._loop, self._module.i64
        test = builder.new_block(self._function)
        count = builder.add(last, i64(1))
        long_enough = builder.compare(Predicate.GREATER_OR_EQUAL, count, i64(FEWEST_ITERATIONS))
        jump = loop.preheader.terminator
        builder.branch(long_enough, test, loop.header)
        jump.erase()

        builder.at_end(test)
        passed = stores_passed = self._module.integer_type(1).constant(1)
        spans = {}
        for range_, location in ranges.items():
            builder.located(location)
            first, stride, is_linear = self._measure(range_.address, last)
            spans[range_] = _Span(first, stride, count, range_.size)
            passed = self._both(passed, is_linear)
            if range_.is_tested_store:
                stores_passed = self._both(stores_passed, self._test(range_, spans[range_]))
            elif not range_.deferred:
                passed = self._both(passed, self._test(range_, spans[range_]))

        otherwise = builder.new_block(self._function) if has_runs else loop.header
        copies = self._add_copy(test, self._both(passed, stores_passed), otherwise, covered)
        self._finish({each: ranges[each] for each in ranges if each.deferred}, spans, {})
        if not has_runs:
            return [copies]
        return [copies, self._add_copy_with_runs(otherwise, passed, ranges, spans, covered)]

    def _add_copy_with_runs(
        self,
        test: Block,
        passed: Value,
        ranges: dict[_Range, int],
        spans: dict[_Range, _Span],
        covered: set[Value],
    ) -> dict[Value, Value]:
        builder = self._builder
        stores = {range_: ranges[range_] for range_ in ranges if range_.mask == STORE_MASK}
        runs = {
            range_: Run(self._markers, self._function, spans[range_].stride, range_.size)
            for range_ in stores
            if not range_.always
        }
        builder.at_end(test)
        for range_, location in stores.items():
            builder.located(location)
            if range_.is_tested_store:
                passed = may_wait(self._markers, passed, *spans[range_])
        for run in runs.values():
            run.clear()

        def extend_run(check: Value, copies: dict[Value, Value]) -> None:
            address, size = check.arguments[0], check.arguments[-1]
            run = runs.get(_Range(address, size, self._masks(check)[0], False, False))
            if run is not None:
                builder.located(check.location)
                run.extend(copies.get(address, address))

        copies = self._add_copy(test, passed, self._loop.header, covered, extend_run)
        self._finish(stores, spans, runs)
        return copies

    def _finish(
        self, stores: dict[_Range, int], spans: dict[_Range, _Span], runs: dict[_Range, Run]
    ) -> None:
        """Tell the runtime of the stores that a copy has made without checks, and leave it."""
        for range_, location in stores.items():
            self._builder.located(location)
            if range_ in runs:
                runs[range_].report()
            else:
                self._hooks.call("store_range", *spans[range_])
        self._builder.jump(self._loop.exit)

    def _add_copy(
        self,
        test: Block,
        passed: Value,
        otherwise: Block,
        covered: set[Value],
        replace: _Replacer | None = None,
    ) -> dict[Value, Value]:
        """Ends the `test` block, and leaves the builder where the copy finishes."""
        builder, loop = self._builder, self._loop
        finish = builder.new_block(self._function)
        blocks = {block: builder.new_block(self._function) for block in loop.blocks}
        builder.branch(passed, blocks[loop.header], otherwise)
        blocks |= {loop.preheader: test, loop.exit: finish}
        copies = self._copy_body(blocks, covered, replace)
        for phi in loop.header.phis() if otherwise == loop.header else ():
            phi.add_incoming(test, phi.incoming[loop.preheader])
        for phi in loop.exit.phis():
            result = phi.incoming[loop.latch]
            phi.add_incoming(finish, copies.get(result, result))
        builder.at_end(finish)
        return copies

    def _both(self, left: Value, right: Value) -> Value:
        return self._builder.binary(Opcode.AND, left, right)

    def _test(self, range_: _Range, span: _Span) -> Value:
        module, size = self._module, range_.size.integer or 0
        mask = module.i64(range_.mask | RANGE_ALWAYS_HAPPENS * range_.always)
        if not self._induction.is_invariant(range_.address) or not 0 < size <= 16:
            return self._hooks.call("range_is_clean", *span, mask, result=module.integer_type(1))
        passed = self._markers.is_clean(range_.address, size, range_.mask)
        return test_again(self._markers, passed, span.first, range_.size, mask)

    def _measure(self, address: Value, last: Value) -> tuple[Value, Value, Value]:
        """The first address, the stride, and whether the last address agrees with them."""
        builder, i64 = self._builder, self._module.i64
        first, second, final = (
            builder.to_size(self._induction.at(address, iteration))
            for iteration in (i64(0), i64(1), last)
        )
        stride = builder.subtract(second, first)
        expected = builder.add(first, builder.multiply(stride, last))
        agrees = builder.compare(Predicate.EQUAL, final, expected)
        # The address of an access that never happens may be poison.
        return builder.freeze(first), builder.freeze(stride), builder.freeze(agrees)

    def _copy_body(
        self, blocks: dict[Block, Block], left_out: set[Value], replace: _Replacer | None
    ) -> dict[Value, Value]:
        builder = self._builder
        copies: dict[Value, Value] = {}
        for original in self._instructions:
            builder.at_end(blocks[original.block])
            if original not in left_out:
                is_phi = original.opcode == Opcode.PHI
                copies[original] = builder.phi(original.type) if is_phi else builder.clone(original)
            elif replace is not None:
                replace(original, copies)
        replacements = {**copies, **{old.value: new.value for old, new in blocks.items()}}
        for original, copy in copies.items():
            if original.opcode == Opcode.PHI:
                for source, value in original.incoming_edges():
                    copy.add_incoming(blocks[source], copies.get(value, value))
            else:
                for index, operand in enumerate(original.operands):
                    if operand in replacements:
                        copy.set_operand(index, replacements[operand])
        return copies
