"""Launch trip counts that call the user's functions on the host.

For `target teams distribute` over `i < queue.size()`, Clang evaluates `queue.size()` on the host
as well, as a hint. The hint is optional, and OpenMP leaves open how often a bound is evaluated.
Builds without checks drop it too, since the hint decides how many teams a kernel gets.
"""

import contextlib

from tofrom.toolchain.instrument.launches import TRIP_COUNT, Launch, launches
from tofrom.toolchain.instrument.reads import PURE, SAVED_EXPRESSION, saved_expression_loads
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value


def drop_costly_trip_counts(module: Module) -> None:
    with contextlib.closing(Builder(module)) as builder:
        _drop(builder)


def _drop(builder: Builder) -> None:
    for launch in launches(builder.module):
        doomed = _computation(launch)
        if any(step.opcode in Opcode.CALLS for step in doomed):
            launch.fields[TRIP_COUNT].set_operand(0, builder.module.i64(0))
            for step in doomed:
                if step.opcode == Opcode.INVOKE:
                    builder.before(step).jump(step.block.successors[0])
            for step in doomed:
                step.erase()


def _computation(launch: Launch) -> set[Value]:
    """The instructions that compute the trip count and nothing else."""
    if TRIP_COUNT not in launch.fields:
        return set()
    final = launch.fields[TRIP_COUNT]
    steps: set[Value] = set()
    pending = [final.operand(0)]
    while pending:
        step = pending.pop()
        if step in steps or not _is_removable(step):
            continue
        steps.add(step)
        pending += step.operands
        if step.opcode == Opcode.LOAD and _is_saved(step.operand(0)):
            pending += [user for user in step.operand(0).users() if user.opcode == Opcode.STORE]
    allowed = steps | {final}
    while shared := {step for step in steps if not allowed.issuperset(_dependents(step))}:
        steps -= shared
        allowed -= shared
    return steps


def _is_removable(step: Value) -> bool:
    if step.opcode in Opcode.CALLS:
        return not step.callee_name.startswith(("llvm.", "__kmpc_"))
    return step.opcode in PURE or step.opcode in (Opcode.LOAD, Opcode.STORE)


def _is_saved(variable: Value) -> bool:
    return (
        variable.opcode == Opcode.ALLOCA
        and variable.name.startswith(SAVED_EXPRESSION)
        and saved_expression_loads(variable) is not None
    )


def _dependents(step: Value) -> list[Value]:
    if step.opcode == Opcode.STORE:
        return saved_expression_loads(step.operand(1)) or []
    return list(step.users())
