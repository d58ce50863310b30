"""Choosing the `nowait` constructs and host tasks that may run at once; see native/host/tasks.c."""

import contextlib

from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX

# The flags of a task that is tied, and has no clause but perhaps `priority` that changes its life.
_PLAIN_FLAGS = (0x1, 0x21)
_SUBMITS = ("__kmpc_omp_task", "__kmpc_omp_task_with_deps")
_OFFLOADS = (
    *("__tgt_target_kernel", "__tgt_target_data_begin_mapper", "__tgt_target_data_end_mapper"),
    *("__tgt_target_data_update_mapper", "omp_target_memcpy", "omp_target_memcpy_rect"),
)
# These neither wait for another thread nor tell it anything. Nor do LLVM's intrinsics.
_SILENT = (
    *("__kmpc_global_thread_num", "omp_get_default_device", "omp_get_initial_device"),
    *("omp_get_num_devices", "__clang_call_terminate"),
)
_PRIVATES_MAP = ".omp_task_privates_map."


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


def mark_offloading_tasks(module: Module) -> None:
    """Mark each host task that offloads, and that nothing but a wait for it can order.

    Such a task is as good as a `nowait` construct. Any other may take a lock, or set a flag to say
    that its data has arrived, and we would take that for a race.
    """
    verdicts: dict[Value, bool] = {}
    with contextlib.closing(Builder(module)) as builder:
        for allocation in module.calls_to("__kmpc_omp_task_alloc"):
            _, _, flags, size, _, entry = allocation.arguments
            calls = [each for each in allocation.users() if each.is_call]
            receivers = [each for each in calls if each.callee_name.startswith("__kmpc")]
            if flags.integer not in _PLAIN_FLAGS or len(receivers) != 1:
                continue
            if entry not in verdicts:
                verdicts[entry] = _only_offloads(entry)
            if verdicts[entry] and receivers[0].callee_name in _SUBMITS:
                builder.before(receivers[0])
                Hooks(builder).call("task_offloads", allocation, size)


def _only_offloads(entry: Value) -> bool:
    """Whether the function, with all that it calls, offloads and cannot synchronise."""
    functions, offloads, indirect_calls = [entry], False, 0
    for function in functions:
        for each in function.instructions():
            if _may_synchronise(each):
                return False
            if not each.is_call:
                continue
            name = each.callee_name
            # Clang hands a task's body a function to call, which finds its private variables.
            indirect_calls -= sum(one.name.startswith(_PRIVATES_MAP) for one in each.arguments)
            if name in _OFFLOADS:
                offloads = True
            elif name in _SILENT or name.startswith(("llvm.", KERNEL_PREFIX)):
                continue
            elif not name:
                indirect_calls += 1
            elif each.callee.is_declaration:
                return False
            elif each.callee not in functions:
                functions.append(each.callee)
    return offloads and indirect_calls <= 0


def _may_synchronise(instruction: Value) -> bool:
    """A thread's own variable counts, since the tasks that share one never run together."""
    opcode = instruction.opcode
    if opcode in (Opcode.LOAD, Opcode.STORE):
        return instruction.is_atomic_or_volatile
    if instruction.is_call:
        return instruction.callee_name.startswith("llvm.threadlocal.")
    return opcode == Opcode.FENCE or opcode in Opcode.ATOMICS
