"""Character variables in Flang's kernels, which OpenMP maps `tofrom` like arrays.

Flang treats them as scalars. It passes one of up to eight bytes by value, and then only its first
byte. It never copies a longer one back. We map them, and copy back those
that the kernel assigns to: any other may be a constant.
"""

from collections.abc import Iterator

from tofrom.toolchain.faults import optionals, rows
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX

# A kernel's name, and the number of one of its parameters.
Parameter = tuple[str, int]

_NULL = Value(0)
_FILLS = ("llvm.memmove", "llvm.memcpy", "llvm.memset")


def take_by_address(module: Module, host: Module) -> set[Parameter]:
    """On the device's side. Returns the parameters that are assigned characters."""
    assigned = set(_assigned(module))
    for (kernel, number), row in _parameters(host):
        if _copied_from(host, row) and (function := module.function(kernel)):
            parameter = function.parameters[number + 1]  # the first is the launch environment
            for store in list(parameter.users()):
                copy = store.operand(1)
                store.erase()
                copy.replace_with(parameter)
    return assigned


def _assigned(module: Module) -> Iterator[Parameter]:
    for function in module.definitions():
        for write in function.instructions() if function.name.startswith(KERNEL_PREFIX) else []:
            if write.opcode == Opcode.STORE and write.operand(0).type.array_element:
                yield from _parameter_behind(write.operand(1))
            elif write.opcode == Opcode.CALL and write.callee_name.startswith(_FILLS):
                yield from _parameter_behind(write.operand(0))


def _parameter_behind(address: Value) -> Iterator[Parameter]:
    """A kernel starts by storing each of its parameters."""
    address = optionals.origin(address.base)
    slot = address.operand(0) if address.opcode == Opcode.LOAD else address
    for store in slot.users() if slot.opcode == Opcode.ALLOCA else []:
        if store.opcode == Opcode.STORE and store.operand(0).kind == ValueKind.ARGUMENT:
            kernel = store.function
            yield kernel.name, kernel.parameters.index(store.operand(0)) - 1


def _parameters(module: Module) -> Iterator[tuple[Parameter, rows.DirectiveRow]]:
    """The implicit ones."""
    for arrays in rows.directives(module):
        if kernel := arrays.kernel:
            for number, row in enumerate(arrays.parameters()):
                if row.bits & rows.IMPLICIT:
                    yield (kernel, number), row


def _copied_from(module: Module, row: rows.DirectiveRow) -> Value:
    """The load of the characters that the row passes by value, or null."""
    is_copy = row.bits & rows.LITERAL and row.base.opcode == Opcode.LOAD
    for store in row.base.operand(0).users() if is_copy else []:
        if store.opcode == Opcode.STORE and (load := store.operand(0)).opcode == Opcode.LOAD:
            is_dummy = load.operand(0).opcode == Opcode.EXTRACT_VALUE  # from beside its length
            is_cut = load.type == module.integer_type(8) and (is_dummy or row.constant_size > 1)
            if is_cut or load.type.array_element:
                return load
    return _NULL


def pass_by_address(module: Module, assigned: set[Parameter]) -> None:
    for parameter, row in list(_parameters(module)):
        bits = row.bits | rows.FROM * (parameter in assigned)
        if load := _copied_from(module, row):
            row.base_store.set_operand(0, load.operand(0))
            row.begin_store.set_operand(0, load.operand(0))
            for store in list(load.users()):
                store.erase()
            load.erase()
            row.set_bits(bits & ~rows.LITERAL | rows.TO)
        elif row.bits & rows.TO and bits != row.bits:
            row.set_bits(bits)
