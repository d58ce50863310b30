"""`use_device_ptr` of a C_PTR, for which Flang looks up the variable instead of its value."""

import contextlib
from collections.abc import Iterator

from tofrom.toolchain.faults import rows
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import Repair


def repair(module: Module) -> Iterator[Repair]:
    with contextlib.closing(Builder(module)) as builder:
        for arrays in rows.directives(module):
            for row in arrays.rows():
                if row.bits == rows.RETURNED and _is_wrong(row):
                    value = builder.before(row.base_store).load(module.pointer_type, row.base)
                    row.base_store.set_operand(0, value)
                    row.begin_store.set_operand(0, value)
                    yield arrays.repair("device-pointer-lookup", row.text)


def _is_wrong(row: rows.DirectiveRow) -> bool:
    """The answer becomes a new C_PTR, where use_device_addr takes it as an address."""
    slot = row.base_store.operand(1)
    uses = [use for load in slot.users() if load.opcode == Opcode.LOAD for use in load.users()]
    return bool(uses) and all(map(_fills_variable, uses)) and not _is_value_of_pointer(row.base)


def _fills_variable(use: Value) -> bool:
    if use.opcode != Opcode.STORE or use.operand(1).opcode != Opcode.ALLOCA:
        return False
    return use.operand(1).allocated_type == use.operand(0).type


def _is_value_of_pointer(base: Value) -> bool:
    """What a mended compiler would pass."""
    source = base.operand(0) if base.opcode == Opcode.LOAD else base
    is_field = source != base and source.opcode == Opcode.ELEMENT_POINTER
    is_read = is_field and source.indexed_type.struct_name.endswith("c_ptr")
    return is_read or base.opcode == Opcode.INTEGER_TO_POINTER
