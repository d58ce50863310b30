"""The `tofrom_module` record of native/instrumentation.h."""

import re
from collections.abc import Callable

from tofrom.native.layout import MODULE_VERSION
from tofrom.toolchain.faults import notes
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_REQUIRES_FLAG = 0x10
_OFFLOAD_CALL = re.compile(r"__tgt_target_|omp_target_|omp_get_mapped_ptr")
_COMPILER_MADE = re.compile(
    r"\.|llvm\.|__omp_|__const\.|_Z(T|GV|GR)|_ZStL8__ioinit|_QQ|_Q.*E[.X]|_QM__fortran|_QMomp_lib"
    r"|.*(_decl_tgt_ref_ptr$|\.cache\.$|\$ref$|_kernel_environment$|_dynamic_environment$)"
)
_UNLISTED_LINKAGES = (Linkage.PRIVATE, Linkage.APPENDING, Linkage.AVAILABLE_EXTERNALLY)

_REGISTRATION = """
@__tofrom_module = external global i8
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
    [{ i32, ptr, ptr } { i32 1, ptr @tofrom.register, ptr null }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }]
    [{ i32, ptr, ptr } { i32 1, ptr @tofrom.unregister, ptr null }]
declare void @__tofrom_register_module(ptr)
declare void @__tofrom_unregister_module(ptr)
define internal void @tofrom.register() nounwind uwtable {
  call void @__tofrom_register_module(ptr @__tofrom_module)
  ret void
}
define internal void @tofrom.unregister() nounwind uwtable {
  call void @__tofrom_unregister_module(ptr @__tofrom_module)
  ret void
}
"""


def user_globals(module: Module) -> list[Value]:
    """The variables that this file's source defines."""
    return [
        variable
        for variable in module.globals()
        if not variable.is_declaration
        and not variable.is_thread_local
        and variable.linkage not in _UNLISTED_LINKAGES
        and variable.type.address_space == 0
        and variable.name
        and not _COMPILER_MADE.match(variable.name)
        and module.size_of(variable.value_type) > 0
    ]


def requirements(module: Module, ask_source: Callable[[], int]) -> int:
    """The file's `requires` bits. Only a file with a kernel has an offload entry for them."""
    has_kernel = False
    for variable in module.globals():
        if variable.section in ("llvm_offload_entries", "omp_offloading_entries"):
            if variable.is_declaration or len(fields := variable.initializer.operands) < 5:
                continue
            if len(fields) == 5:  # release 19
                _, _, size, flags, data = fields
            else:
                flags, _, _, size, data = fields[3:8]
            if flags.integer == _REQUIRES_FLAG:
                return data.integer or 0
            has_kernel = has_kernel or size.integer == 0
    if has_kernel or not any(_OFFLOAD_CALL.match(f.name) for f in module.functions()):
        return 0
    return ask_source()


def add(module: Module, flags: int, requirement_bits: int, variables: list[Value]) -> None:
    """Define the record, and register it from a constructor."""
    table = module.null
    if variables:
        rows = [_describe(module, variable) for variable in variables]
        table = module.add_global("tofrom.globals", module.array(rows), Linkage.PRIVATE)
    fields = [module.i32(MODULE_VERSION), module.i32(flags), module.i64(requirement_bits)]
    fields += [module.i64(len(variables)), table, notes.table(module), module.null]
    record = module.add_global("__tofrom_module", module.struct(fields), Linkage.EXTERNAL)
    module.link_text(_REGISTRATION)
    record.set_linkage(Linkage.INTERNAL)


def _describe(module: Module, variable: Value) -> Value:
    size = module.i64(module.size_of(variable.value_type))
    name = module.debug_name(variable) or _name_from_symbol(variable.name)
    return module.struct([variable, size, module.string(name)])


def _name_from_symbol(symbol: str) -> str:
    if fortran := re.fullmatch(r"_Q.*EC?([^A-Z]+)", symbol):
        return fortran[1]
    if static_local := re.fullmatch(r"\w+\.([A-Za-z_]\w*)(\.\d+)?", symbol):
        return static_local[1]
    return symbol
