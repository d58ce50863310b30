"""Flang's reductions of arrays, whose code for a GPU follows descriptors that it never filled.

We leave that code out. Each thread instead takes a lock, and adds its own array to the result.
"""

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Opcode
from tofrom.toolchain.ir.values import Value

# For each entry point, its argument that moves a list of values from one thread to another.
_SHUFFLERS = {"__kmpc_nvptx_parallel_reduce_nowait_v2": 3, "__kmpc_nvptx_teams_reduce_nowait_v2": 5}
_LOCK = "tofrom.reduction_lock"


def combine_in_turn(builder: Builder) -> None:
    module = builder.module
    for name, position in _SHUFFLERS.items():
        for call in [
            each for each in module.calls_to(name) if _moves_descriptor(each.operand(position))
        ]:
            _, done = call.block.successors
            _call(builder.before(call), "omp_set_lock")
            _call(builder.before(done.first_after_phis), "omp_unset_lock")
            call.replace_with(module.i32(1))  # That is the answer for a thread with a result.
            call.erase()


def _moves_descriptor(shuffler: Value) -> bool:
    variables = (each for each in shuffler.instructions() if each.opcode == Opcode.ALLOCA)
    return any(each.allocated_type.is_descriptor for each in variables)


def _call(builder: Builder, name: str) -> None:
    module = builder.module
    lock = module.variable(_LOCK) or module.add_global(_LOCK, module.i32(0), Linkage.INTERNAL)
    builder.call(module.declare(name, module.void_type, [module.pointer_type]), [lock])
