"""Choosing the `nowait` constructs that may run at once. native/host/tasks.c says why."""

from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value


def may_wait_for_host(module: Module) -> bool:
    """On the device: could a kernel be polling a flag? Running it at once would then hang."""
    return any(
        each.opcode == Opcode.LOAD and is_polling_read(each)
        for function in module.definitions()
        for each in function.instructions()
    )


def is_polling_read(load: Value) -> bool:
    return load.is_atomic_or_volatile and not _begins_update(load)


def _begins_update(load: Value) -> bool:
    """An atomic update that the processor lacks is a load, and then a loop that exchanges."""
    following = (each for block in load.block.successors for each in block.instructions())
    return any(each.opcode == Opcode.COMPARE_EXCHANGE for each in following)


def run_at_once(module: Module) -> None:
    if function := module.function("__kmpc_omp_target_task_alloc"):
        function.rename("__tofrom_target_task_alloc")
