"""The host's calls to `__tgt_target_kernel`, and the stores that fill in their arguments."""

from typing import NamedTuple

from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

# Fields of the kernel-arguments record.
BASES = 2
MAP_TYPES = 5
TRIP_COUNT = 8


class Launch(NamedTuple):
    call: Value
    kernel: str
    fields: dict[int, Value]


def launches(module: Module) -> list[Launch]:
    found = []
    for call in module.calls_to("__tgt_target_kernel"):
        identifier, record = call.arguments[-2:]
        kernel = identifier.name.removeprefix(".").removesuffix(".region_id")
        found.append(Launch(call, kernel, element_stores(record)))
    return found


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
