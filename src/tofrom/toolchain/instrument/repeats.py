"""Dropping checks that an earlier one has already made."""

import re

from tofrom.toolchain.instrument.induction import SimpleLoop
from tofrom.toolchain.instrument.markers import LIFETIMES, Markers
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.values import Block, Value

_BARRIERS = Opcode.ATOMICS | {Opcode.FENCE, Opcode.INVOKE, Opcode.CALL_BRANCH}
_QUIET_CALL = re.compile(
    r"llvm\.(?!stack|coro|x86)|tofrom\.(require|use_piece)$"
    r"|(a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p)?|pow|sqrt|cbrt|hypot|fmod|erfc?)[fl]?$"
)


def is_quiet(instruction: Value, markers: Markers) -> bool:
    """Whether it neither synchronises nor touches the program's memory unseen."""
    opcode = instruction.opcode
    if opcode in (Opcode.LOAD, Opcode.STORE):
        return not instruction.is_atomic_or_volatile
    if opcode == Opcode.CALL:
        if marker := markers.of(instruction):
            return marker.hook not in LIFETIMES
        return bool(_QUIET_CALL.match(instruction.callee_name))
    return opcode not in _BARRIERS


def drop_repeated_loads(block: Block, markers: Markers) -> set[Value]:
    """A second read of the same bytes would only repeat the finding. Returns what was erased."""
    checked: set[tuple[Value, ...]] = set()
    erased = set()
    for instruction in block.instructions():
        marker = markers.of(instruction)
        if marker and marker.hook in ("load", "store"):
            access = tuple(instruction.arguments)
            if marker.hook == "load" and access in checked:
                instruction.erase()
                erased.add(instruction)
            checked.add(access)
        elif checked and (marker or not is_quiet(instruction, markers)):
            checked.clear()
    return erased


def hoist_fixed_loads(loop: SimpleLoop, markers: Markers) -> None:
    """A loop that writes nothing may check once what it reads in each turn, such as its bound."""
    instructions = [each for block in loop.blocks for each in block.instructions()]
    checks = {each: marker for each in instructions if (marker := markers.of(each))}
    if any(marker.hook != "load" for marker in checks.values()) or not all(
        is_quiet(each, markers) for each in instructions
    ):
        return
    inside = set(instructions)
    for check in checks:
        if check.block in (loop.header, loop.latch) and inside.isdisjoint(check.arguments):
            markers.hooks.builder.before(loop.preheader.terminator).move_here(check)
