"""Hooks around calls into libraries that may have no checks; see native/host/library_calls.c."""

from tofrom.native.layout import CHECKED_FUNCTION_MARK
from tofrom.toolchain.instrument.site import Site
from tofrom.toolchain.ir.api import api
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

# The compilers' own runtimes, C++'s standard library, and what we follow in other ways.
_KNOWN = (
    *("llvm.", "__", "_Fortran", "omp_", "kmp_", "tofrom", "MPI_", "PMPI_", "mpi_"),
    *("_ZSt", "_ZNS", "_ZNKS", "_Zn", "_Zd"),
)
_OWN_COPY = (Linkage.INTERNAL, Linkage.PRIVATE, Linkage.LINK_ONCE_ODR, Linkage.AVAILABLE_EXTERNALLY)


def may_be_foreign(function: Value) -> bool:
    return not function.name.startswith(_KNOWN) and function.name != "free"


def watch(site: Site) -> None:
    """A library that gets no pointer may still have kept one, but seldom has."""
    if any(map(site.is_pointer, range(len(site.arguments)))):
        module = site.module
        calls = module.add_global("tofrom.calls", module.i64(0), Linkage.PRIVATE)
        site.after()  # which refuses a call that must be the last
        site.before()
        token = site.hooks.call("library_begin", site.call.callee, calls, result=module.size_type)
        site.after().hook("library_end", token)


def mark_checked(module: Module) -> None:
    """Let a caller in another file see that a function has checks. Two words keep it aligned."""
    mark = module.array([module.i64(CHECKED_FUNCTION_MARK)] * 2)
    for function in module.definitions():
        if function.linkage not in _OWN_COPY and not function.has_attribute("naked"):
            api.SetPrefixData(function, mark)
