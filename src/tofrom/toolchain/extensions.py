"""LLVM's kernel language, which Clang accepts for a CPU but does not carry out there.

A kernel that reaches such a part stops the run with its name. The file's other kernels still work.
"""

import contextlib
from collections.abc import Iterator

from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX

# For a CPU, ompx.h defines these as traps.
_WARP_FUNCTIONS = ("ompx_ballot_sync", "ompx_shfl_down_sync")


def refuse_when_reached(device: Module, front_end: FrontEnd) -> None:
    for function, name in list(_unsupported(device, front_end)):
        hook = device.declare("__tofrom_refuse", device.void_type, [device.pointer_type])
        first = function.blocks()[0].instructions()[-1]
        calls = [each for each in function.instructions() if each.is_call and each.line]
        with contextlib.closing(Builder(device)) as builder:
            builder.before(calls[0] if calls else first).call(hook, [device.string(name)])


def _unsupported(device: Module, front_end: FrontEnd) -> Iterator[tuple[Value, str]]:
    for function in device.definitions():
        if function.name.startswith(KERNEL_PREFIX) and _is_bare(function, front_end):
            yield function, "ompx_bare"
        for name in _WARP_FUNCTIONS:
            if name in function.name:
                yield function, name


def _is_bare(kernel: Value, front_end: FrontEnd) -> bool:
    """Nothing in the IR says so. A kernel's name ends with its directive's line."""
    source = front_end.source
    bare = (each for each in source.directives if each.clauses_named("ompx_bare"))
    return any(kernel.name.endswith(f"_l{source.place_of(each.first_line).line}") for each in bare)
