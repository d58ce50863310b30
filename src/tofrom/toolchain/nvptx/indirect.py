"""Calls through a pointer that may hold the host's address of an `indirect` function."""

import contextlib

from tofrom.native.layout import HOST_ADDRESS_SUFFIX
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Predicate, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.nvptx.reach import is_call_through_pointer
from tofrom.toolchain.side import KERNEL_PREFIX


def translate_calls(module: Module) -> None:
    """Clang gives each such function a global that holds its address on the device."""
    pairs = [
        (
            module.add_global(holder.name + HOST_ADDRESS_SUFFIX, module.null, Linkage.WEAK_ODR),
            function,
        )
        for holder in list(module.globals())
        if holder.name.startswith(KERNEL_PREFIX)
        and not holder.is_declaration
        and (function := holder.initializer).kind == ValueKind.FUNCTION
    ]
    if not pairs:
        return
    calls = [each for body in module.definitions() for each in body.instructions()]
    with contextlib.closing(Builder(module)) as builder:
        for call in filter(is_call_through_pointer, calls):
            pointer = callee = call.callee
            for host_address, function in pairs:
                on_host = builder.before(call).load(module.pointer_type, host_address)
                matches = builder.compare(Predicate.EQUAL, pointer, on_host)
                callee = builder.select(matches, function, callee)
            call.set_operand(len(call.operands) - 1, callee)
