"""libomp's reductions race across teams when they are called the way Flang's kernels call them.

native/device/flang.c has the versions that we call instead.
"""

from tofrom.toolchain.ir.module import Module

_FUNCTIONS = ("reduce", "reduce_nowait", "end_reduce", "end_reduce_nowait")


def redirect(module: Module) -> None:
    for name in _FUNCTIONS:
        if function := module.function(f"__kmpc_{name}"):
            function.rename(f"__tofrom_{name}")
