"""What we do to each translation unit's IR, between the front end and the optimiser."""

from collections.abc import Callable
from typing import NamedTuple

from tofrom.toolchain import module_record
from tofrom.toolchain.ir.module import Module, edit_module
from tofrom.toolchain.llvm import Llvm

# libomp's reductions race across teams when they are called the way Flang's kernels call them.
_FLANG_REDUCTIONS = ("reduce", "reduce_nowait", "end_reduce", "end_reduce_nowait")


class Unit(NamedTuple):
    """One side of one source file."""

    device: bool
    fortran: bool
    optimized: bool
    checked: bool


def rewrite(llvm: Llvm, path: str, unit: Unit, source_requirements: Callable[[], int]) -> None:
    """Change a bitcode file in place."""
    with edit_module(llvm.library, path) as module:
        variables = [] if unit.device else module_record.user_globals(module)
        requirements = 0 if unit.device else module_record.requirements(module, source_requirements)
        if unit.device and unit.fortran:
            _redirect_reductions(module)
        flags = module_record.CHECKED * unit.checked | module_record.DEVICE * unit.device
        module_record.add(module, flags, requirements, variables)


def _redirect_reductions(module: Module) -> None:
    for name in _FLANG_REDUCTIONS:
        if function := module.function(f"__kmpc_{name}"):
            function.rename(f"__tofrom_{name}")
