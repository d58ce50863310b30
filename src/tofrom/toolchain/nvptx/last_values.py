"""`lastprivate` on `distribute parallel for`, which Clang gets wrong in an SPMD kernel.

Each thread has its own copy of what should be the team's variable, and every thread of the last
team writes its copy back. We leave that to the one which ran the last iteration.
"""

import re

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.values import Value

_AMONG_TEAMS = re.compile(r"__kmpc_distribute_static_init_[48]u?")
_AMONG_THREADS = re.compile(r"__kmpc_(for_static_init|dispatch_next)_[48]u?")
# Arguments of the call that starts a parallel region. Only a generic kernel's has a wrapper.
_BODY = 5
_WRAPPER = 6


def repair(builder: Builder) -> None:
    """This needs the front end's own IR, where the flag for the last iteration is a local."""
    module, integer = builder.module, builder.module.integer_type(32)
    for region in module.calls_to("__kmpc_parallel_60") + module.calls_to("__kmpc_parallel_51"):
        outer = _reads_of_flag(region.function, _AMONG_TEAMS)
        if not outer or region.operand(_WRAPPER).kind == ValueKind.FUNCTION:
            continue
        if not (inner := _reads_of_flag(region.operand(_BODY), _AMONG_THREADS)):
            continue
        note = module.declare("__tofrom_note_last", module.void_type, [integer])
        ran_last = module.declare("__tofrom_ran_last", integer, [])
        builder.before(region).call(note, [module.i32(0)])
        for read in inner:
            builder.after(read).call(note, [read])
        for read in outer:
            builder.before(read)
            flag = builder.multiply(builder.clone(read), builder.call(ran_last, []))
            read.replace_with(flag)
            read.erase()


def _reads_of_flag(function: Value, scheduler: re.Pattern[str]) -> list[Value]:
    """In the function, or in one that it calls, as it does when it has debug information."""
    calls = [each for block in function.blocks() for each in block.instructions() if each.is_call]
    flags = {
        call.operand(2 if "dispatch" in call.callee_name else 3)
        for call in calls
        if scheduler.fullmatch(call.callee_name)
    }
    reads = [user for flag in flags for user in flag.users() if user.opcode == Opcode.LOAD]
    bodies = [
        call.callee for call in calls if call.callee_name.startswith(f"{function.name}_debug")
    ]
    return reads + [read for body in bodies for read in _reads_of_flag(body, scheduler)]
