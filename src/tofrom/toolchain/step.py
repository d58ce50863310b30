"""What we do to each translation unit's IR, between the front end and the optimiser."""

from collections.abc import Callable

from tofrom.errors import TofromError
from tofrom.native.layout import MODULE_CHECKED, MODULE_DEVICE
from tofrom.toolchain import flang_loops, module_record, regions
from tofrom.toolchain.faults import mappers, strided_starts, unified_globals
from tofrom.toolchain.instrument import instrument, scalars
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module, edit_module
from tofrom.toolchain.llvm import Llvm
from tofrom.toolchain.nvptx import team_locals
from tofrom.toolchain.side import Side, WrittenScalars

# libomp's reductions race across teams when they are called the way Flang's kernels call them.
_FLANG_REDUCTIONS = ("reduce", "reduce_nowait", "end_reduce", "end_reduce_nowait")
_ASYNCHRONOUS = 2


def rewrite(
    llvm: Llvm,
    path: str,
    side: Side,
    source_requirements: Callable[[], int],
    written: WrittenScalars,
    source_team_locals: Callable[[], set[str]],
) -> None:
    """Change a bitcode file in place."""
    with edit_module(llvm.library, path) as module:
        variables = [] if side.device else module_record.user_globals(module)
        requirements = 0 if side.device else module_record.requirements(module, source_requirements)
        if not side.device:
            regions.mark(module)
            strided_starts.repair(module)
        if side.fortran and not side.device:
            mappers.repair(module, [], follow_pointers=False)
        if side.device and side.fortran:
            unified_globals.refuse_miscompiled(module)
            _redirect_reductions(module)
        elif side.device:
            team_locals.mark_on_emulated_device(module, source_team_locals)
        if side.fortran and llvm.release >= 22:
            _link_flush(module)
        flags = MODULE_CHECKED * side.checked | MODULE_DEVICE * side.device
        module_record.add(module, flags, requirements, variables)
        for function in module.definitions():  # a finding's stack is unwound from any instruction
            module.add_attribute(function, "uwtable", _ASYNCHRONOUS)
        if side.checked and side.device:
            written.update(scalars.flag_writes(module))
        if side.device and side.fortran:
            flang_loops.run_in_blocks(module)
        if side.checked:
            _add_checks(module, side, written)


def _redirect_reductions(module: Module) -> None:
    for name in _FLANG_REDUCTIONS:
        if function := module.function(f"__kmpc_{name}"):
            function.rename(f"__tofrom_{name}")


def _link_flush(module: Module) -> None:
    """Take from Flang's archive the function that keeps both sides' output in order."""
    if any(found.name.startswith("_FortranAioBeginExternal") for found in module.functions()):
        flush = module.function("_FortranAFlush") or module.declare(
            "_FortranAFlush", module.void_type, [module.integer_type(32)]
        )
        module.add_global("__tofrom_flush", flush, Linkage.WEAK_ODR)


def _add_checks(module: Module, side: Side, written: WrittenScalars) -> None:
    instrument(module, side, written)
    if defect := module.first_defect():
        raise TofromError(
            f"adding checks left invalid IR ({defect}); please report it, "
            "and build this file with --no-check"
        )
