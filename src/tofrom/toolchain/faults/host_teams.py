"""`target teams distribute parallel do if(...)`, where a false condition runs it on the host.

Flang has libomp serialise the parallel region, and libomp then fails an assertion as it deals out
the iterations. We ask for a real region of one thread.
"""

import contextlib

from tofrom.toolchain.faults import notes
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Predicate
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.side import Repair

_OUTLINED = 2
_CONDITION = 3
_NO_REQUEST = 0


def repair(module: Module) -> None:
    sharing = {
        call.function
        for function in module.functions()
        if function.name.startswith("__kmpc_dist_for_static_init")
        for call in function.calls()
    }
    forks = module.calls_to("__kmpc_fork_call_if")
    integer, pointer = module.integer_type(32), module.pointer_type
    with contextlib.closing(Builder(module)) as builder:
        for fork in [each for each in forks if each.operand(_OUTLINED) in sharing]:
            request = module.declare(
                "__kmpc_push_num_threads", module.void_type, [pointer, integer, integer]
            )
            place, condition = fork.operand(0), fork.operand(_CONDITION)
            thread = builder.before(fork).call(module.function("__kmpc_global_thread_num"), [place])
            is_false = builder.compare(Predicate.EQUAL, condition, module.i32(0))
            notes.add_if(builder, Repair("teams-on-host", "", fork.file, fork.line), is_false)
            count = builder.select(is_false, module.i32(1), module.i32(_NO_REQUEST))
            builder.call(request, [place, thread, count])
            fork.set_operand(_CONDITION, module.i32(1))
