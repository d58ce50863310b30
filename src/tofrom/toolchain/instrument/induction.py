"""Values that change by the same amount in every iteration of a loop."""

from typing import NamedTuple

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, Predicate, TypeKind
from tofrom.toolchain.ir.flow import Flow, Loop
from tofrom.toolchain.ir.values import Block, Value

FEWEST_ITERATIONS = 12  # that repay a test of their whole range

_ODD_BRANCHES = (Opcode.SWITCH, Opcode.INDIRECT_BRANCH, Opcode.INVOKE, Opcode.CALL_BRANCH)
_RESIZES = (Opcode.TRUNCATE, Opcode.ZERO_EXTEND, Opcode.SIGN_EXTEND)
_LONGEST_CHAIN = 50
_LOW_WORD = 0xFFFFFFFF


def _both_ways(*pairs: tuple[int, int]) -> dict[int, int]:
    return {**dict(pairs), **{second: first for first, second in pairs}}


_NEGATED = _both_ways(
    (Predicate.EQUAL, Predicate.NOT_EQUAL),
    (Predicate.BELOW, Predicate.ABOVE_OR_EQUAL),
    (Predicate.ABOVE, Predicate.BELOW_OR_EQUAL),
    (Predicate.LESS, Predicate.GREATER_OR_EQUAL),
    (Predicate.GREATER, Predicate.LESS_OR_EQUAL),
)
_MIRRORED = _both_ways(
    (Predicate.BELOW, Predicate.ABOVE),
    (Predicate.BELOW_OR_EQUAL, Predicate.ABOVE_OR_EQUAL),
    (Predicate.LESS, Predicate.GREATER),
    (Predicate.LESS_OR_EQUAL, Predicate.GREATER_OR_EQUAL),
)
_RISING = (Predicate.BELOW, Predicate.BELOW_OR_EQUAL, Predicate.LESS, Predicate.LESS_OR_EQUAL)
_STRICT = (Predicate.BELOW, Predicate.ABOVE, Predicate.LESS, Predicate.GREATER)


class SimpleLoop(NamedTuple):
    """One way in, and one way out at the bottom."""

    preheader: Block
    header: Block
    latch: Block
    exit: Block
    blocks: list[Block]


def simple_loops(flow: Flow) -> list[SimpleLoop]:
    """The innermost loops that have that form."""
    headers = {loop.header for loop in flow.loops}
    innermost = [loop for loop in flow.loops if len(headers & loop.blocks) == 1]
    return [simple for loop in innermost if (simple := _simple_form(flow, loop))]


def _simple_form(flow: Flow, loop: Loop) -> SimpleLoop | None:
    entries = [block for block in flow.predecessors[loop.header] if block not in loop.blocks]
    exits = [(a, b) for a in loop.blocks for b in flow.successors[a] if b not in loop.blocks]
    if len(entries) != 1 or len(exits) != 1 or loop.latches != [exits[0][0]]:
        return None
    (preheader,), ((latch, exit_),) = entries, exits
    if len(flow.successors[preheader]) != 1 or flow.predecessors[exit_] != [latch]:
        return None
    if any(block.terminator.opcode in _ODD_BRANCHES for block in (preheader, latch)):
        return None
    blocks = sorted(loop.blocks, key=flow.rank.__getitem__)
    return SimpleLoop(preheader, loop.header, latch, exit_, blocks)


class Continuation(NamedTuple):
    """The loop goes round again while `counter predicate bound`."""

    counter: Value
    predicate: int
    bound: Value
    step: int


class Induction:
    def __init__(self, loop: SimpleLoop, instructions: list[Value], builder: Builder) -> None:
        self._loop = loop
        self._inside = set(instructions)
        self._builder = builder
        self._linear: dict[Value, bool] = {}
        self._built: dict[tuple[Value, Value], Value] = {}

    def is_invariant(self, value: Value) -> bool:
        return value not in self._inside

    def is_linear(self, value: Value, depth: int = 0) -> bool:
        """Linear unless a narrow integer wraps on the way, which the caller must rule out."""
        if value not in self._inside:
            return True
        if value not in self._linear:
            self._linear[value] = depth < _LONGEST_CHAIN and self._combines_linearly(value, depth)
        return self._linear[value]

    def _combines_linearly(self, value: Value, depth: int) -> bool:
        if value.type.kind not in (TypeKind.INTEGER, TypeKind.POINTER):
            return False
        opcode, operands = value.opcode, value.operands
        match opcode:
            case Opcode.PHI:
                return self._advance(value) is not None
            case Opcode.MULTIPLY:
                allowed = not self._inside.issuperset(operands)
            case Opcode.SHIFT_LEFT:
                allowed = operands[1].integer is not None
            case Opcode.OR:
                allowed = value.is_disjoint
            case Opcode.XOR:  # -x - 1
                allowed = operands[1].integer == -1
            case Opcode.AND:  # how LLVM writes a truncation that is then zero-extended
                allowed = operands[1].integer == _LOW_WORD
            case Opcode.SHIFT_RIGHT_SIGNED:  # and one that is sign-extended
                shifted = operands[0].opcode == Opcode.SHIFT_LEFT
                allowed = shifted and operands[0].operand(1).integer == 32
                allowed = allowed and 0 <= (operands[1].integer or -1) <= 32
            case _:
                allowed = opcode in (Opcode.ADD, Opcode.SUBTRACT, Opcode.ELEMENT_POINTER, *_RESIZES)
        return allowed and all(self.is_linear(operand, depth + 1) for operand in operands)

    def _advance(self, phi: Value) -> tuple[Value, Value] | None:
        """For an induction variable, the instruction that advances it and the amount."""
        if phi.block != self._loop.header:
            return None
        advance = phi.incoming[self._loop.latch]
        if advance.opcode not in (Opcode.ADD, Opcode.SUBTRACT, Opcode.ELEMENT_POINTER):
            return None
        operands = advance.operands
        if advance.opcode == Opcode.ADD and operands[1] == phi:
            operands.reverse()
        if len(operands) != 2 or operands[0] != phi or operands[1] in self._inside:
            return None
        return advance, operands[1]

    def at(self, value: Value, iteration: Value) -> Value:
        """Compute, at the builder's position, what a linear value is in that iteration."""
        if value not in self._inside:
            return value
        if (value, iteration) not in self._built:
            self._built[value, iteration] = self._build(value, iteration)
        return self._built[value, iteration]

    def _build(self, value: Value, iteration: Value) -> Value:
        builder = self._builder
        if value.opcode == Opcode.PHI and (found := self._advance(value)):
            advance, amount = found
            total = builder.multiply(builder.resize(iteration, amount.type), amount)
            value, operands = advance, [value.incoming[self._loop.preheader], total]
        else:
            operands = [self.at(operand, iteration) for operand in value.operands]
        if value.opcode == Opcode.ELEMENT_POINTER:
            return builder.element_pointer(value.indexed_type, operands[0], operands[1:])
        if value.opcode in _RESIZES:
            return builder.cast(value.opcode, operands[0], value.type)
        return builder.binary(Opcode.ADD if value.opcode == Opcode.OR else value.opcode, *operands)

    def continuation(self) -> Continuation | None:
        """None unless the number of iterations is known on entry."""
        test = self._loop.latch.terminator.condition
        if test.opcode != Opcode.COMPARE_INTEGERS:
            return None
        predicate, (counter, bound) = test.predicate, test.operands
        if self._loop.latch.successors[0] != self._loop.header:
            predicate = _NEGATED[predicate]
        if bound in self._inside:
            predicate, counter, bound = _MIRRORED.get(predicate, predicate), bound, counter
        if bound in self._inside or predicate == Predicate.EQUAL or not self.is_linear(counter):
            return None
        step = self.constant_step(counter)
        if not step or (predicate != Predicate.NOT_EQUAL and (step > 0) != (predicate in _RISING)):
            return None
        return Continuation(counter, predicate, bound, step)

    def constant_step(self, value: Value) -> int | None:
        if value not in self._inside:
            return None
        if value.opcode == Opcode.PHI and (found := self._advance(value)):
            advance, amount = found
            if advance.opcode == Opcode.ELEMENT_POINTER:
                return (amount.integer or 0) * self._builder.module.size_of(advance.indexed_type)
            return (amount.integer or 0) * (1 if advance.opcode == Opcode.ADD else -1)
        offsets = (Opcode.ADD, Opcode.SUBTRACT, Opcode.ELEMENT_POINTER, Opcode.TRUNCATE)
        if value.opcode in offsets and self._inside.isdisjoint(value.operands[1:]):
            return self.constant_step(value.operand(0))
        return None

    def last_iteration(self, continuation: Continuation) -> Value:
        """Compute the number of the last iteration, counting from zero."""
        builder, i64 = self._builder, self._builder.module.i64
        counter, predicate, bound, step = continuation
        first = self.at(counter, i64(0))
        ends = [first, bound]
        if first.type.kind == TypeKind.POINTER:
            ends = [builder.to_size(end) for end in ends]
        low, high = ends if step > 0 else reversed(ends)
        distance = builder.to_size(builder.subtract(high, low), signed=False)
        if predicate in _STRICT:
            distance = builder.subtract(distance, i64(1))
        steps = builder.binary(Opcode.DIVIDE_UNSIGNED, distance, i64(abs(step)))
        if predicate == Predicate.NOT_EQUAL:
            return steps
        repeats = builder.compare(predicate, first, bound)
        return builder.select(repeats, builder.add(steps, i64(1)), i64(0))
