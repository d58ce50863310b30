"""Fitting Clang's worksharing loops to a card's many teams; see nvptx/loops.c."""

import re

from tofrom.native.layout import GPU_ONE_CHUNK_EACH
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.values import Value

_STATIC = re.compile(r"__kmpc_(for|distribute)_static_init_[48](u?)")
_DISPATCH = re.compile(r"__kmpc_dispatch_(init|next)_[48]u?")
_DISPATCH_WORDS = 5  # `struct dispatch`
# Arguments of the calls that begin a static loop.
_SCHEDULE = 2
_LOWER = 4
_UPPER = 5
_STRIDE = 6
_CHUNK = 8


def fit_static_loops(builder: Builder) -> None:
    """This needs the front end's own IR, where a loop's stride is a local."""
    module = builder.module
    reductions = module.calls_to("__kmpc_nvptx_teams_reduce_nowait_v2")
    # A kernel that asks for its team's number gets the chunks that LLVM would give it.
    reducing = (
        set() if module.function("omp_get_team_num") else {each.function for each in reductions}
    )
    for function in module.functions():
        if match := _STATIC.fullmatch(function.name):
            for call in function.calls():
                _saturate_steps(builder, call, signed=not match[2])
                if call.function in reducing and _is_team_size(call.operand(_CHUNK)):
                    # The threads of a team combine their results after each chunk.
                    call.set_operand(_SCHEDULE, module.i32(GPU_ONE_CHUNK_EACH))


def _is_team_size(chunk: Value) -> bool:
    """That is the chunk which Clang chooses where the program does not."""
    while chunk.opcode in Opcode.CASTS:
        chunk = chunk.operand(0)
    return chunk.is_call and chunk.callee_name == "__kmpc_get_hardware_num_threads_in_block"


def _saturate_steps(builder: Builder, call: Value, *, signed: bool) -> None:
    """A step past the counter's range would wrap round to iterations that are done already."""
    steps: dict[Value, Value] = {}  # by the local that each advances
    for load in [user for user in call.operand(_STRIDE).users() if user.opcode == Opcode.LOAD]:
        for step in [user for user in load.users() if user.opcode == Opcode.ADD]:
            (bound,) = (operand for operand in step.operands if operand != load)
            largest = step.type.constant((1 << step.type.bits - 1) - 1 if signed else -1)
            room = builder.before(step).subtract(largest, load)
            saturated = builder.add(builder.smaller(bound, room), load)
            step.replace_with(saturated)
            step.erase()
            if bound.opcode == Opcode.LOAD:
                steps[bound.operand(0)] = saturated
    lower, upper = steps.get(call.operand(_LOWER)), steps.get(call.operand(_UPPER))
    if lower and upper and call.operand(_CHUNK).integer == 1:
        upper.replace_with(lower)  # or LLVM would unroll the loop over each chunk


def give_dispatches_storage(builder: Builder) -> None:
    """Worksharing loops do not nest within one function, so each function needs one record."""
    module = builder.module
    records: dict[Value, Value] = {}
    entry_points = [each for each in module.functions() if _DISPATCH.fullmatch(each.name)]
    for call in [call for function in entry_points for call in function.calls()]:
        if call.function not in records:
            builder.before(call.function.blocks()[0].first)
            records[call.function] = builder.alloca(module.size_type, _DISPATCH_WORDS, "loop")
        call.set_operand(0, records[call.function])
