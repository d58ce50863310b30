"""Fitting the program's IR to the device runtime in nvptx/ and to NVIDIA's libdevice."""

import contextlib
import re
from collections.abc import Collection

from tofrom.toolchain import team_locals
from tofrom.toolchain.ir.api import api
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.nvptx import (
    array_reductions,
    broadcasts,
    flang_regions,
    heap,
    indirect,
    last_values,
    loops,
    regions,
    team_memory,
    team_reductions,
)
from tofrom.toolchain.nvptx.reach import is_kernel

_ADDRESS_SPACE_CAST = 60
_WIDEST_ACCESS = 16
# The GPU has no instruction for these, or only an approximate one.
_MATHS_INTRINSIC = re.compile(
    r"llvm\.(a?(?:sin|cos|tan)h?|atan2|exp|exp2|exp10|log|log2|log10|powi?|ldexp)"
    r"\.f(32|64)(?:\.i32)?"
)
_NEED_SETTINGS = ("omp_set_schedule", "omp_set_default_device", "omp_in_final")
# Of the size of LLVM's. The host also tells our runtime from LLVM's by the second symbol.
_HOST_INTERFACE = """
@__omp_rtl_device_environment = protected global [6 x i64] zeroinitializer
@__tofrom_gpu_runtime = protected global i32 1
"""


def prepare(module: Module) -> None:
    """With the whole program in view, let the optimiser see through all but the kernels."""
    for function in module.definitions():
        if function.has_attribute("optnone"):
            function.remove_attribute("optnone")
            function.remove_attribute("noinline")
        if not is_kernel(function):
            api.SetComdat(function, None)
            function.set_linkage(Linkage.INTERNAL)
    for variable in list(module.globals()):
        if variable.name.endswith("$ref"):
            _drop_if_team_local(module, variable)
        elif variable.name.startswith(".") and not variable.is_declaration:
            variable.set_linkage(Linkage.INTERNAL)  # llc gives only these a name that PTX allows
        elif variable.type.address_space == team_memory.ADDRESS_SPACE and _has_entry(variable):
            team_locals.mark(module, variable)
    with contextlib.closing(Builder(module)) as builder:
        loops.fit_static_loops(builder)
        last_values.repair(builder)
        array_reductions.combine_in_turn(builder)
        team_reductions.drop_idle(module)
        broadcasts.replace_calls(builder)
        flang_regions.prepare(builder)


def _has_entry(variable: Value) -> bool:
    """Whether the host may try to map it."""
    return team_locals.is_users(variable) and variable.linkage != Linkage.INTERNAL


def _drop_if_team_local(module: Module, keeper: Value) -> None:
    """Clang keeps a file-local global alive by a pointer to it. None can point into team memory."""
    kept = keeper.initializer.base
    if kept.type.address_space == team_memory.ADDRESS_SPACE:
        with contextlib.closing(Builder(module)) as builder:
            # The global takes its keeper's place in the list of what must not be removed.
            keeper.replace_with(builder.cast(_ADDRESS_SPACE_CAST, kept, keeper.type))
        api.DeleteGlobal(keeper)


def connect(module: Module, libdevice: Collection[str]) -> None:
    """`libdevice` has the names of that library's functions."""
    for function in list(module.functions()):
        if function.is_declaration and (name := _name_in_libdevice(function.name)) in libdevice:
            function.replace_with(_declared_like(module, name, function))
    indirect.translate_calls(module)
    heap.record_needs(module)
    regions.connect(module)
    with contextlib.closing(Builder(module)) as builder:
        loops.give_dispatches_storage(builder)
    module.link_text(_HOST_INTERFACE)
    has_settings = any(module.function(name) for name in _NEED_SETTINGS)
    module.link_text(f"@__tofrom_has_settings = weak_odr hidden constant i8 {int(has_settings)}")


def _name_in_libdevice(name: str) -> str:
    suffix = ""
    if match := _MATHS_INTRINSIC.fullmatch(name):
        name, suffix = match[1], "f" if match[2] == "32" else ""
    return f"__nv_{name}{suffix}"


def _declared_like(module: Module, name: str, function: Value) -> Value:
    return module.function(name) or Value(
        api.AddFunction(module.handle, name.encode(), function.value_type)
    )


def align_globals(module: Module) -> None:
    """llc may raise a global's alignment for a vector access after it has printed the global."""
    for variable in module.globals():
        if not variable.is_declaration and not variable.name.startswith("llvm."):
            size = module.size_of(variable.initializer.type)
            widest = min(1 << max(size.bit_length() - 1, 0), _WIDEST_ACCESS)
            api.SetAlignment(variable, max(variable.alignment, widest))
