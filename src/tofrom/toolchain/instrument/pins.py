"""Keeping a local struct in memory when it is a copy, so that it can carry its source's state.

Inside loops and inline functions that would cost too much, and pieces.py checks what it can.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.ir.enumerations import Linkage, Opcode
from tofrom.toolchain.ir.flow import Flow
from tofrom.toolchain.ir.queries import is_copy
from tofrom.toolchain.ir.values import Value

_TEMPORARY = re.compile(r"$|retval|.*\.(tmp|coerce|addr)|\.|tmp|coerce")


@contextmanager
def copies_pinned(hooks: Hooks, functions: list[Value]) -> Iterator[None]:
    """Meanwhile, each such variable's address is passed to a function that SROA cannot see into."""
    for function in functions:
        if function.linkage in (Linkage.EXTERNAL, Linkage.INTERNAL):
            for copy in _copies_to_pin(function):
                hooks.builder.before(copy)
                hooks.call("pin", copy.operand(0).base)
    yield
    for call in hooks.module.calls_to("__tofrom_pin"):
        call.erase()


def _copies_to_pin(function: Value) -> list[Value]:
    copies = [
        call
        for call in function.instructions()
        if is_copy(call)
        and (variable := call.operand(0).base).opcode == Opcode.ALLOCA
        and not _TEMPORARY.match(variable.name)
        and not call.operand(1).base.is_constant_global
    ]
    if not copies:
        return []
    in_loops = set().union(*(loop.blocks for loop in Flow(function).loops))
    return [copy for copy in copies if copy.block not in in_loops]
