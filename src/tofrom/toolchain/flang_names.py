"""Keeping, through the optimiser, the debug information that names Flang's maps and directives."""

import contextlib

from tofrom.toolchain.instrument.launches import launches
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_TASK_ENTRY = ".omp_target_task_proxy_func"


def keep(module: Module) -> None:
    """On the host's side."""
    for name in dict.fromkeys(launch.kernel for launch in launches(module)):
        if (fallback := module.function(name)) and not fallback.is_declaration:
            _keep_parameters(module, fallback)
    for function in module.definitions():
        if function.name.startswith(_TASK_ENTRY):
            _keep_lines(module, function)


def _keep_parameters(module: Module, fallback: Value) -> None:
    """An implicit map is named by counting the parameters of the host's copy of its kernel.

    The optimiser drops a parameter that is unused, or always the same, and the others would then
    get the wrong names. So the function and each of its parameters are stored in a global.
    """
    kept = module.add_global(f"__tofrom_keep{fallback.name}", fallback, Linkage.WEAK_ODR)
    addresses = [each for each in fallback.parameters if each.type == module.pointer_type]
    with contextlib.closing(Builder(module)) as builder:
        builder.before(fallback.blocks()[0].terminator)
        bits = module.i64(0)
        for address in addresses:
            bits = builder.add(bits, builder.to_size(address))
        builder.store(bits, kept)


def _keep_lines(module: Module, entry: Value) -> None:
    """A task's entry has no debug information, so a directive inlined into it loses its line."""
    for call in entry.instructions():
        if call.is_call and call.callee_name and not call.callee.is_declaration:
            module.add_attribute(call.callee, "noinline")
