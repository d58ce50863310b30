"""One range test before a loop, in place of a check in each iteration.

A loop gets a second copy without the checks of its linear accesses, which LLVM can vectorise.
That copy runs when the shadow shows that those checks would all pass; otherwise the original
does. A test reports nothing, so it may safely cover accesses that never happen.

A store that happens in every iteration needs no test: one hook call after the loop covers its
whole range. That is sound only if no check left in the loop could read what it wrote.
"""

from typing import NamedTuple

from tofrom.native.layout import RANGE_ALWAYS_HAPPENS
from tofrom.toolchain.instrument.induction import FEWEST_ITERATIONS, Induction, SimpleLoop
from tofrom.toolchain.instrument.markers import LOAD_MASK, MASKS, STORE_MASK, Markers
from tofrom.toolchain.instrument.repeats import is_quiet
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, Predicate
from tofrom.toolchain.ir.flow import Flow
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Block, Value

_MOST_INSTRUCTIONS = 1000

# An inline test fails whenever all accesses are watched, and the hook can often do better.
_SECOND_TEST = """
declare i1 @__tofrom_range_is_clean(i64, i64, i64, i64, i64) nounwind nomerge
define i1 @tofrom.test_again(i1 %passed, i64 %first, i64 %size, i64 %mask) alwaysinline {
  br i1 %passed, label %done, label %ask
done:
  ret i1 true
ask:
  %answer = notail call i1 @__tofrom_range_is_clean(i64 %first, i64 0, i64 1, i64 %size, i64 %mask)
  ret i1 %answer
}
"""


class _Range(NamedTuple):
    address: Value
    size: Value
    mask: int
    deferred: bool
    always: bool


def define_helpers(module: Module) -> None:
    module.link_text(_SECOND_TEST)
    module.function("tofrom.test_again").set_linkage(Linkage.INTERNAL)


def add_range_tests(markers: Markers, flow: Flow, loop: SimpleLoop) -> list[Value] | None:
    """Returns the markers that remain in the new copy, or None if the loop gets none."""
    return _Versioner(markers, flow, loop).run()


class _Versioner:
    def __init__(self, markers: Markers, flow: Flow, loop: SimpleLoop) -> None:
        self._markers = markers
        self._flow = flow
        self._loop = loop
        self._hooks = markers.hooks
        self._builder = markers.hooks.builder
        self._module = markers.hooks.module
        self._instructions = [found for block in loop.blocks for found in block.instructions()]
        self._induction = Induction(loop, self._instructions, self._builder)

    def run(self) -> list[Value] | None:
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
        copies = self._version(last, ranges, covered)
        return [copies[check] for check in left]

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
        self, last: Value, ranges: dict[_Range, int], covered: set[Value]
    ) -> dict[Value, Value]:
        """preheader -> test -> copy -> finish -> exit, with two ways back to the original."""
        builder, loop, i64 = self._builder, self._loop, self._module.i64
        function = loop.header.first.function
        test, finish = builder.new_block(function), builder.new_block(function)
        count = builder.add(last, i64(1))
        long_enough = builder.compare(Predicate.GREATER_OR_EQUAL, count, i64(FEWEST_ITERATIONS))
        jump = loop.preheader.terminator
        builder.branch(long_enough, test, loop.header)
        jump.erase()

        builder.at_end(test)
        passed, spans = self._module.integer_type(1).constant(1), {}
        for range_, location in ranges.items():
            builder.located(location)
            first, stride, is_linear = self._measure(range_.address, last)
            spans[range_] = (first, stride, count, range_.size)
            passed = builder.binary(Opcode.AND, passed, is_linear)
            if not range_.deferred:
                passed = builder.binary(Opcode.AND, passed, self._test(range_, spans[range_]))
        blocks = {block: builder.new_block(function) for block in loop.blocks}
        builder.branch(passed, blocks[loop.header], loop.header)

        copies = self._copy_body({**blocks, loop.preheader: test, loop.exit: finish}, covered)
        for phi in loop.header.phis():
            phi.add_incoming(test, phi.incoming[loop.preheader])
        for phi in loop.exit.phis():
            result = phi.incoming[loop.latch]
            phi.add_incoming(finish, copies.get(result, result))
        builder.at_end(finish)
        for range_, location in ranges.items():
            if range_.deferred:
                builder.located(location)
                self._hooks.call("store_range", *spans[range_])
        builder.jump(loop.exit)
        return copies

    def _test(self, range_: _Range, span: tuple[Value, ...]) -> Value:
        module, size = self._module, range_.size.integer or 0
        mask = module.i64(range_.mask | RANGE_ALWAYS_HAPPENS * range_.always)
        if not self._induction.is_invariant(range_.address) or not 0 < size <= 16:
            return self._hooks.call("range_is_clean", *span, mask, result=module.integer_type(1))
        passed = self._markers.is_clean(range_.address, size, range_.mask)
        arguments = [passed, span[0], range_.size, mask]
        return self._builder.call(module.function("tofrom.test_again"), arguments)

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

    def _copy_body(self, blocks: dict[Block, Block], left_out: set[Value]) -> dict[Value, Value]:
        builder = self._builder
        copies: dict[Value, Value] = {}
        for original in self._instructions:
            if original not in left_out:
                builder.at_end(blocks[original.block])
                is_phi = original.opcode == Opcode.PHI
                copies[original] = builder.phi(original.type) if is_phi else builder.clone(original)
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
