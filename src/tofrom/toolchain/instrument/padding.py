"""Padding around a device's global arrays, in which a stray access is seen."""

from tofrom.native.layout import GLOBAL_PADDING, TEAM_LOCAL_SUFFIX
from tofrom.toolchain.ir.enumerations import Linkage, TypeKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.team_locals import is_users
from tofrom.toolchain.variables import describe_global

# These run just inside the constructor and destructor that register the module.
_REGISTRATION = """
@tofrom.padded = external global i8
@llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}]
    [{{ i32, ptr, ptr }} {{ i32 2, ptr @tofrom.guard, ptr null }}]
@llvm.global_dtors = appending global [1 x {{ i32, ptr, ptr }}]
    [{{ i32, ptr, ptr }} {{ i32 2, ptr @tofrom.unguard, ptr null }}]
declare void @__tofrom_guard_globals(ptr, i64)
declare void @__tofrom_unguard_globals(ptr)
define internal void @tofrom.guard() nounwind uwtable {{
  call void @__tofrom_guard_globals(ptr @tofrom.padded, i64 {count})
  ret void
}}
define internal void @tofrom.unguard() nounwind uwtable {{
  call void @__tofrom_unguard_globals(ptr @tofrom.padded)
  ret void
}}
"""


def pad_globals(module: Module) -> None:
    arrays = [each for each in module.globals() if _may_be_padded(module, each)]
    if arrays:
        rows = module.array([_pad(module, each) for each in arrays])
        table = module.add_global("tofrom.padded", rows, Linkage.EXTERNAL)
        module.link_text(_REGISTRATION.format(count=len(arrays)))
        table.set_linkage(Linkage.INTERNAL)


def is_padded(variable: Value) -> bool:
    type_ = variable.value_type
    last = type_.fields[-1:] if type_.kind == TypeKind.STRUCT else []
    return any(each.array_length == GLOBAL_PADDING for each in last)


def _may_be_padded(module: Module, variable: Value) -> bool:
    """The linker may replace a weak or a common symbol by another file's, which has no padding."""
    return (
        variable.linkage in (Linkage.EXTERNAL, Linkage.INTERNAL)
        and is_users(variable)
        and _is_array(variable)
        and module.size_of(variable.value_type) > 0
        and not (variable.section or variable.is_thread_local)
        and not module.variable(variable.name + TEAM_LOCAL_SUFFIX)
        and (variable.linkage == Linkage.EXTERNAL or any(variable.users()))
    )


def _is_array(variable: Value) -> bool:
    """Clang gives an array whose initial value ends in zeros a nameless struct type."""
    type_ = variable.value_type
    if type_.kind == TypeKind.STRUCT:
        return any(field.kind == TypeKind.ARRAY for field in type_.fields) and not (
            type_.is_descriptor
        )
    return type_.kind == TypeKind.ARRAY


def _pad(module: Module, variable: Value) -> Value:
    """Returns its struct tofrom_padded_global.

    The symbol must stay at the array's start, so the padding before it is a global of its own. That
    is of the same sort, so that the linker keeps the two together. If it does not, nothing is lost
    but the check.
    """
    size, description = module.size_of(variable.value_type), describe_global(module, variable)
    byte = module.integer_type(8)
    filling = byte.constant(not variable.initializer.is_zero)
    lead = module.array([filling] * GLOBAL_PADDING)
    lead = (
        module.add_constant("tofrom.lead", lead)
        if variable.is_constant_global
        else module.add_global("tofrom.lead", lead, Linkage.INTERNAL)
    )
    lead.align(variable.alignment)
    padded = module.struct([variable.initializer, byte.zeros(GLOBAL_PADDING)])
    return module.struct(
        [module.with_initializer(variable, padded), lead, module.i64(size), description]
    )
