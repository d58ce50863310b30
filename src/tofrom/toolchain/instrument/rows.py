"""Running a collapsed loop a row at a time, so that range tests apply to it.

A collapsed loop gets its indices by dividing its counter. Until a remainder comes round to zero,
the quotients stay the same and the addresses are linear. So the loop becomes two: an outer one that
divides, and an inner one along the row. Any other index such as `i % n` gains in the same way.
"""

import enum

from tofrom.toolchain.instrument.induction import FEWEST_ITERATIONS, Induction, SimpleLoop
from tofrom.toolchain.instrument.markers import Markers
from tofrom.toolchain.instrument.repeats import is_quiet
from tofrom.toolchain.ir.enumerations import Opcode, Predicate, TypeKind
from tofrom.toolchain.ir.flow import Flow
from tofrom.toolchain.ir.values import Value

_QUOTIENTS = (Opcode.DIVIDE_UNSIGNED, Opcode.DIVIDE_SIGNED, Opcode.SHIFT_RIGHT)
_REMAINDERS = (Opcode.REMAINDER_UNSIGNED, Opcode.REMAINDER_SIGNED, Opcode.AND)
_SIGNED = (Opcode.DIVIDE_SIGNED, Opcode.REMAINDER_SIGNED, Opcode.SIGN_EXTEND)
_BY_POWER_OF_TWO = (Opcode.SHIFT_RIGHT, Opcode.AND)
_EXTENSIONS = (Opcode.ZERO_EXTEND, Opcode.SIGN_EXTEND)
_RESIZES = (Opcode.TRUNCATE, *_EXTENSIONS)
_NEVER_TRAPPING = Opcode.BITWISE | {Opcode.ADD, Opcode.SUBTRACT, Opcode.MULTIPLY, *_RESIZES}
_LONGEST_ROW = 1 << 31  # a wider mask is a truncation


class _Motion(enum.Enum):
    """What a value does along a row."""

    STEADY = enum.auto()
    COUNTING = enum.auto()  # it rises by one in each iteration


def split_into_rows(markers: Markers, flow: Flow, loop: SimpleLoop) -> bool:
    """Says whether the loop was split."""
    return _Splitter(markers, flow, loop).run()


class _Splitter:
    def __init__(self, markers: Markers, flow: Flow, loop: SimpleLoop) -> None:
        self._markers = markers
        self._flow = flow
        self._loop = loop
        self._builder = markers.hooks.builder
        self._module = markers.hooks.module
        self._instructions = [found for block in loop.blocks for found in block.instructions()]
        self._inside = set(self._instructions)
        self._induction = Induction(loop, self._instructions, self._builder)
        self._motions: dict[Value, _Motion | None] = {}
        self._starts: dict[Value, Value] = {}  # what each value is at the start of a row
        self._limits: list[Value] = []  # on the number of a row's last iteration

    def run(self) -> bool:
        if not any(found.opcode in _QUOTIENTS + _REMAINDERS for found in self._instructions):
            return False
        for instruction in self._instructions:
            self._motions[instruction] = self._classify(instruction)
        indices = self._indices()
        if not any(map(self._divides_counter, indices)):
            return False
        continuation = self._induction.continuation()
        if not continuation or self._motion(continuation.counter) is not _Motion.COUNTING:
            return False
        if not all(is_quiet(instruction, self._markers) for instruction in self._instructions):
            return False
        self._builder.before(self._loop.preheader.terminator)
        self._split(self._induction.last_iteration(continuation), indices)
        return True

    def _indices(self) -> list[Value]:
        """The instructions that the addresses of accesses are computed from, in their order."""
        found: set[Value] = set()
        pending = [each for each in self._instructions if self._markers.of(each)]
        while pending:
            for operand in pending.pop().operands:
                if operand in self._inside and operand not in found:
                    found.add(operand)
                    if operand.opcode not in (Opcode.PHI, Opcode.LOAD):
                        pending.append(operand)
        return [instruction for instruction in self._instructions if instruction in found]

    def _motion(self, value: Value) -> _Motion | None:
        return self._motions.get(value) if value in self._inside else _Motion.STEADY

    def _classify(self, value: Value) -> _Motion | None:
        """Its operands have been classified already."""
        if value.type.kind != TypeKind.INTEGER or not 1 < value.type.bits <= 64:
            return None
        opcode = value.opcode
        if opcode == Opcode.PHI:
            return _Motion.COUNTING if self._induction.constant_step(value) == 1 else None
        if opcode not in _NEVER_TRAPPING and not self._is_safe_division(value):
            return None
        motions = [self._motion(operand) for operand in value.operands]
        if all(motion is _Motion.STEADY for motion in motions):
            return _Motion.STEADY
        if opcode == Opcode.ADD and set(motions) == set(_Motion):
            return _Motion.COUNTING
        if motions[0] is not _Motion.COUNTING or motions[1:] not in ([], [_Motion.STEADY]):
            return None
        if opcode in (Opcode.SUBTRACT, *_RESIZES):
            return _Motion.COUNTING
        if opcode not in _QUOTIENTS + _REMAINDERS or not self._makes_long_rows(value):
            return None
        return _Motion.STEADY if opcode in _QUOTIENTS else _Motion.COUNTING

    def _is_safe_division(self, value: Value) -> bool:
        """Whether it can be done ahead of a row's first iteration without a new trap."""
        return value.opcode in _QUOTIENTS + _REMAINDERS and (
            (value.operand(1).integer or 0) > 0
            or self._flow.dominates(value.block, self._loop.latch)
        )

    def _makes_long_rows(self, division: Value) -> bool:
        length = _constant_divisor(division)
        if length is None:
            return division.opcode not in _BY_POWER_OF_TWO
        return FEWEST_ITERATIONS <= length <= min(_LONGEST_ROW, 1 << division.type.bits - 1)

    def _divides_counter(self, value: Value) -> bool:
        return (
            value.opcode in _QUOTIENTS + _REMAINDERS
            and self._motion(value) is not None
            and self._motion(value.operand(0)) is _Motion.COUNTING
        )

    def _split(self, last: Value, indices: list[Value]) -> None:
        """entry -> preheader -> the loop -> row_end -> exit, with a way back to the preheader."""
        builder, loop, i64 = self._builder, self._loop, self._module.i64
        entry = builder.split_before(loop.preheader.terminator)
        row_end = builder.split_before(loop.exit.first_after_phis)
        phis, branch = list(loop.header.phis()), loop.latch.terminator

        done = builder.at_start(loop.preheader).phi(last.type)
        self._starts = {phi: builder.at_start(loop.preheader).phi(phi.type) for phi in phis}
        builder.before(loop.preheader.terminator).located(branch.location)
        changing = [
            value
            for value in indices
            if self._motion(value) is _Motion.STEADY or self._divides_counter(value)
        ]
        starts = [self._start(value) for value in changing]
        row_last = builder.subtract(last, done)
        for limit in self._limits:
            row_last = builder.smaller(row_last, builder.to_size(limit, signed=False))

        column = builder.at_start(loop.header).phi(last.type)
        for value, start in zip(changing, starts, strict=True):
            if self._motion(value) is _Motion.COUNTING:
                start = builder.before(value).add(start, builder.resize(column, value.type))
            value.replace_with(start)
        column.add_incoming(loop.preheader, i64(0))
        column.add_incoming(loop.latch, builder.before(branch).add(column, i64(1)))

        def after_row(value: Value) -> Value:
            result = builder.at_start(row_end).phi(value.type)
            result.add_incoming(loop.latch, value)
            return result

        for phi in phis:
            start = self._starts[phi]
            start.add_incoming(entry, phi.incoming[loop.preheader])
            start.add_incoming(row_end, after_row(phi.incoming[loop.latch]))
            phi.set_operand(list(phi.incoming).index(loop.preheader), start)
        condition, jump = after_row(branch.condition), row_end.terminator
        builder.before(jump).located(branch.location)
        done.add_incoming(entry, i64(0))
        done.add_incoming(row_end, builder.add(done, builder.add(row_last, i64(1))))
        repeats_if_true = loop.latch.successors[0] == loop.header
        targets = (loop.preheader, loop.exit) if repeats_if_true else (loop.exit, loop.preheader)
        builder.branch(condition, *targets)
        jump.erase()
        predicate = Predicate.NOT_EQUAL if repeats_if_true else Predicate.EQUAL
        branch.set_condition(builder.before(branch).compare(predicate, column, row_last))

    def _start(self, value: Value) -> Value:
        """Compute it for a row's first iteration, and end the row before its motion would."""
        if value not in self._inside:
            return value
        if value not in self._starts:
            builder, opcode = self._builder, value.opcode
            operands = [self._start(operand) for operand in value.operands]
            if opcode in _RESIZES:
                self._starts[value] = builder.cast(opcode, operands[0], value.type)
            else:
                self._starts[value] = builder.binary(opcode, *operands)
            if self._divides_counter(value):
                self._limit_to_quotient(value, *operands)
            elif opcode in _EXTENSIONS and self._motion(value) is _Motion.COUNTING:
                self._limit_to_type(operands[0], signed=opcode in _SIGNED)
        return self._starts[value]

    def _limit_to_type(self, counter: Value, *, signed: bool) -> None:
        largest = counter.type.constant((1 << counter.type.bits - 1) - 1 if signed else -1)
        self._limits.append(self._builder.freeze(self._builder.subtract(largest, counter)))

    def _limit_to_quotient(self, division: Value, counter: Value, operand: Value) -> None:
        builder, constant = self._builder, counter.type.constant
        length = _constant_divisor(division)
        divisor = operand if length is None else constant(length)
        remainder = builder.binary(Opcode.REMAINDER_UNSIGNED, counter, divisor)
        limit = builder.subtract(builder.subtract(divisor, constant(1)), remainder)
        signed = division.opcode in _SIGNED
        if signed:  # with a negative operand, each iteration is a row
            signs = builder.binary(Opcode.OR, counter, divisor)
            is_negative = builder.compare(Predicate.LESS, signs, constant(0))
            limit = builder.select(is_negative, constant(0), limit)
        self._limits.append(builder.freeze(limit))
        self._limit_to_type(counter, signed=signed)


def _constant_divisor(division: Value) -> int | None:
    """Zero for a constant that makes no division of it."""
    number = division.operand(1).integer
    if number is None or number < 0:
        return number and 0
    if division.opcode == Opcode.SHIFT_RIGHT:
        return 1 << min(number, 64)
    if division.opcode == Opcode.AND:
        return 0 if number & number + 1 else number + 1
    return number
