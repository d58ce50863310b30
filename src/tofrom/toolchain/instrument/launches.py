"""The host's calls to `__tgt_target_kernel`, and the stores that fill in their arguments."""

from typing import NamedTuple

from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

LAUNCH = "__tgt_target_kernel"

# A field of the kernel-arguments record.
TRIP_COUNT = 8


class Launch(NamedTuple):
    call: Value
    kernel: str
    fields: dict[int, Value]


def launches(module: Module) -> list[Launch]:
    return [
        Launch(call, kernel_of(call), element_stores(call.arguments[-1]))
        for call in module.calls_to(LAUNCH)
    ]


def kernel_of(launch: Value) -> str:
    return launch.arguments[-2].name.removeprefix(".").removesuffix(".region_id")


def element_stores(variable: Value) -> dict[int, Value]:
    """By index, the store to each element of a local array or struct."""
    return stores_through(variable) if variable.opcode == Opcode.ALLOCA else {}


def stores_through(variable: Value) -> dict[int, Value]:
    """The same for any address."""
    return {
        index: store
        for address in variable.users()
        if address.opcode == Opcode.ELEMENT_POINTER
        and (index := address.operands[-1].integer) is not None
        for store in address.users()
        if store.opcode == Opcode.STORE and store.operand(1) == address
    }
