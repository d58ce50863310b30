"""`declare target` variables that are private to their file, and constants.

The compilers give no offload entry to a C `static`, or to a Fortran variable of a main program or
procedure. Kernels then use the image's copy, while maps and updates go to another or to none.
Clang also leaves out the initial value of a function's `static`.
"""

import hashlib
from collections.abc import Iterator

from tofrom.abi.marks import STATIC_SUFFIX
from tofrom.native.layout import TEAM_LOCAL_SUFFIX
from tofrom.toolchain.faults import entries, rows
from tofrom.toolchain.ir.enumerations import Linkage, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import Repair
from tofrom.toolchain.team_locals import is_users

# For each variable's symbol, the one under which the device's image exports it.
Exported = dict[str, str]


def export(module: Module, host_ir: str, *, fortran: bool) -> Exported:
    """On the device's side."""
    candidates = [variable for variable in module.globals() if _is_static(module, variable)]
    if not candidates or not host_ir:
        return {}
    host = module.read_beside(host_ir)
    declared = set(entries.unlinked_variables(host))
    # Clang records no function's `static`, but has it on the device only if it is declared so.
    directives = [] if fortran else rows.directives(host)
    listed = {row.base.base for arrays in directives for row in arrays.rows()}
    with open(host_ir, "rb") as file:  # one source may be compiled twice into a program
        number = int.from_bytes(hashlib.sha256(file.read()).digest()[:8])
    exported = {}
    for variable in candidates:
        name = variable.name
        twin = host.variable(name)
        if twin and twin.linkage == Linkage.INTERNAL and (name in declared or twin in listed):
            if name not in declared and _is_plain(twin.initializer):
                variable = module.with_initializer(variable, twin.initializer)
            exported[name] = f"{name.replace('.', '$')}{STATIC_SUFFIX}{number}"  # PTX has no dots
            variable.rename(exported[name])
            variable.set_linkage(Linkage.EXTERNAL)
    return exported


def _is_static(module: Module, variable: Value) -> bool:
    is_team_local = variable.type.address_space or module.variable(
        variable.name + TEAM_LOCAL_SUFFIX
    )
    is_variable = is_users(variable) and not variable.is_constant_global
    return is_variable and variable.linkage == Linkage.INTERNAL and not is_team_local


def _is_plain(constant: Value) -> bool:
    """It names nothing of its own module."""
    is_symbol = constant.kind in (ValueKind.GLOBAL, ValueKind.FUNCTION)
    return not is_symbol and all(map(_is_plain, constant.operands))


def add_entries(module: Module, release: int, exported: Exported) -> Iterator[Repair]:
    """A variable that no directive moves can do without its entry."""
    variables = {module.variable(name): symbol for name, symbol in exported.items()}
    for arrays in rows.directives(module) if exported else []:
        for row in arrays.rows():
            if row.base.base in variables and not row.bits & rows.IMPLICIT:
                yield arrays.repair("static-without-entry", row.text)
    for variable, symbol in variables.items():
        if variable:
            entries.add_variable(module, release, symbol, variable)


def keep_constants(module: Module) -> Iterator[Repair]:
    """An implicit map of a constant array says `tofrom`, though its storage cannot be written."""
    for arrays in rows.directives(module):
        for row in arrays.rows():
            is_implicit_copy = row.bits & rows.IMPLICIT and row.bits & rows.FROM
            if is_implicit_copy and row.begin.base.is_constant_global:
                row.set_bits(row.bits & ~rows.FROM)
                yield arrays.repair("constant-copied-back", "")
