"""Marking the globals that live in team-shared memory, where the host cannot map them."""

import re
from collections.abc import Callable

from tofrom.native.layout import TEAM_LOCAL_SUFFIX
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_COMPILER_MADE = re.compile(r"\.|llvm\.|__omp_|__openmp_|__tofrom|_gomp_|_Z(T|GV|GR)")
_DIRECTIVE = re.compile(
    rb"^[ \t]*#[ \t]*pragma[ \t]+omp[ \t]+allocate\s*\(([^)]*)\).*\bomp_pteam_mem_alloc\b", re.M
)


def is_users(variable: Value) -> bool:
    """A global that the host may know by name."""
    return (
        not variable.is_declaration
        and variable.linkage != Linkage.PRIVATE
        and not _COMPILER_MADE.match(variable.name)
    )


def mark(module: Module, variable: Value) -> None:
    module.add_global(variable.name + TEAM_LOCAL_SUFFIX, module.i32(1), Linkage.WEAK_ODR)


def mark_on_emulated_device(module: Module, ask_source: Callable[[], set[str]]) -> None:
    """Code for a CPU keeps no trace of the allocator, so the source has to tell."""
    variables = [
        each for each in module.globals() if is_users(each) and not each.is_constant_global
    ]
    names = ask_source() if variables else set()
    for variable in variables if names else []:
        if (module.debug_name(variable) or variable.name) in names:
            mark(module, variable)


def names_in_source(front_end: FrontEnd) -> set[str]:
    text = front_end.printed("-E")
    lists = b",".join(_DIRECTIVE.findall(text)).decode(errors="replace")
    return {name.rpartition("::")[2].strip() for name in lists.split(",") if name}
