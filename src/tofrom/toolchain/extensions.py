"""LLVM's kernel language, which Clang accepts for a CPU but does not carry out there.

A kernel that reaches such a part stops the run with its name. The file's other kernels still work.
"""

import contextlib
import os
from collections.abc import Iterator

from tofrom.source.directives import directives_in
from tofrom.source.files import source_file
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX

# For a CPU, ompx.h defines these as traps.
_WARP_FUNCTIONS = ("ompx_ballot_sync", "ompx_shfl_down_sync")


def refuse_when_reached(device: Module, path: str) -> None:
    for function, name in list(_unsupported(device, path)):
        hook = device.declare("__tofrom_refuse", device.void_type, [device.pointer_type])
        first = function.blocks()[0].instructions()[-1]
        calls = [each for each in function.instructions() if each.is_call and each.line]
        with contextlib.closing(Builder(device)) as builder:
            builder.before(calls[0] if calls else first).call(hook, [device.string(name)])


def _unsupported(device: Module, path: str) -> Iterator[tuple[Value, str]]:
    for function in device.definitions():
        if function.name.startswith(KERNEL_PREFIX) and _is_bare(function, path):
            yield function, "ompx_bare"
        for name in _WARP_FUNCTIONS:
            if name in function.name:
                yield function, name


def _is_bare(kernel: Value, path: str) -> bool:
    """Nothing in the IR says so. A kernel's name ends with its directive's line."""
    return any(
        directive.clauses_named("ompx_bare") and kernel.name.endswith(f"_l{directive.first_line}")
        for directive in directives_in(source_file(os.path.abspath(kernel.file or path)))
    )
