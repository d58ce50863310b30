"""Variables that Flang makes firstprivate in a kernel, though they must be mapped `tofrom`.

Those are characters, and the results of a `do concurrent` that reduces. Flang passes one of up to
eight bytes by value, and then only a character's first byte. It never copies a longer one back.
"""

from collections.abc import Iterator

from tofrom.abi import marks
from tofrom.debuginfo.lines import kernel_origin
from tofrom.toolchain.faults import combined, optionals, rows
from tofrom.toolchain.ir.enumerations import Opcode, TypeKind, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.preprocessed import Preprocessed
from tofrom.toolchain.side import KERNEL_PREFIX, Repair

# A kernel's name, and one of its parameters. Those count from the end, since a kernel's first ones
# are not mapped, and differ between the sides.
Parameter = tuple[str, int]

_CHARACTER, _REDUCED = "firstprivate-character", "concurrent-reduce"
_HANDED_ON = ""  # to a procedure, which may assign to it
_NULL = Value(0)
_FILLS = ("llvm.memmove", "llvm.memcpy", "llvm.memset")


def take_by_address(module: Module, host: Module, source: Preprocessed) -> dict[Parameter, str]:
    """On the device's side. Returns the parameters that must come back, each with its fault."""
    results = dict(_written_characters(module)) | dict.fromkeys(_reduced(host, source), _REDUCED)
    for (kernel, number), row in _parameters(host):
        is_reduced = results.get((kernel, number)) == _REDUCED
        if _copied_from(host, row, is_reduced) and (function := module.function(kernel)):
            parameter = function.parameters[number]
            for store in list(parameter.users()):
                copy = store.operand(1)
                store.erase()
                copy.replace_with(parameter)
    return results


def _written_characters(module: Module) -> list[tuple[Parameter, str]]:
    """The ones that are surely written come last."""
    found: list[tuple[Parameter, str]] = []
    for write in _kernel_code(module):
        if write.opcode == Opcode.STORE and write.operand(0).type.array_element:
            found += ((each, _CHARACTER) for each in _parameter_behind(write.operand(1)))
        elif write.opcode == Opcode.CALL and write.callee_name.startswith(_FILLS):
            found += ((each, _CHARACTER) for each in _parameter_behind(write.operand(0)))
        elif _takes_characters(module, write):
            handed = (
                each
                for address in write.arguments
                if address.type == module.pointer_type
                for each in _parameter_behind(address)
            )
            found += ((each, _HANDED_ON) for each in handed)
    return sorted(found, key=lambda each: each[1])


def _takes_characters(module: Module, call: Value) -> bool:
    """Their lengths follow a procedure's other arguments."""
    arguments = call.arguments if optionals.calls_users_procedure(call) else []
    return bool(arguments) and arguments[-1].type == module.size_type


def _reduced(host: Module, source: Preprocessed) -> Iterator[Parameter]:
    """A `target` directive leaves such a scalar firstprivate, as it should."""
    kernels = filter(combined.is_kernel, source.directives)
    lines = {source.place_of(each.first_line).line for each in kernels}
    for load in _kernel_code(host) if host.function("__kmpc_reduce") else ():
        if load.opcode == Opcode.LOAD and load.name.startswith("red.value"):
            for kernel, number in _parameter_behind(load.operand(0)):
                if (origin := kernel_origin(kernel)) and origin[1] not in lines:
                    yield kernel, number


def _kernel_code(module: Module) -> Iterator[Value]:
    for function in module.definitions():
        if function.name.startswith(KERNEL_PREFIX):
            yield from function.instructions()


def _parameter_behind(address: Value) -> Iterator[Parameter]:
    """A kernel starts by storing each of its parameters."""
    while address.opcode in (Opcode.EXTRACT_VALUE, Opcode.INSERT_VALUE):  # a pair with its length
        is_address = address.operands[-1].type.kind == TypeKind.POINTER
        address = address.operand(int(is_address))
    address = optionals.origin(address.base)
    slot = address.operand(0) if address.opcode == Opcode.LOAD else address
    stores = slot.users() if slot.opcode == Opcode.ALLOCA else []
    stored = [each.operand(0) for each in stores if each.opcode == Opcode.STORE]
    for value in (address, *stored):
        if value.kind == ValueKind.ARGUMENT:
            parameters = value.owner.parameters
            yield value.owner.name, parameters.index(value) - len(parameters)


def _parameters(module: Module) -> Iterator[tuple[Parameter, rows.DirectiveRow]]:
    """The implicit ones."""
    for arrays in rows.directives(module):
        if kernel := arrays.kernel:
            listed = arrays.parameters()
            for number, row in enumerate(listed, -len(listed)):
                if row.bits & rows.IMPLICIT:
                    yield (kernel, number), row


def _copied_from(module: Module, row: rows.DirectiveRow, is_reduced: bool) -> Value:
    """The load of such a variable that the row passes by value, or null."""
    is_copy = row.bits & rows.LITERAL and row.base.opcode == Opcode.LOAD
    for store in row.base.operand(0).users() if is_copy else []:
        if store.opcode == Opcode.STORE and (load := store.operand(0)).opcode == Opcode.LOAD:
            is_dummy = load.operand(0).opcode == Opcode.EXTRACT_VALUE  # from beside its length
            is_cut = load.type == module.integer_type(8) and (is_dummy or row.constant_size > 1)
            if is_reduced or is_cut or load.type.array_element:
                return load
    return _NULL


def pass_by_address(module: Module, results: dict[Parameter, str]) -> Iterator[Repair]:
    for parameter, row in list(_parameters(module)):
        fault = results.get(parameter)
        bits = row.bits | (0 if fault is None else rows.FROM | marks.MAY_BE_CONSTANT)
        if load := _copied_from(module, row, fault == _REDUCED):
            fault = fault or (_CHARACTER if row.constant_size != 1 else fault)
            row.base_store.set_operand(0, load.operand(0))
            row.begin_store.set_operand(0, load.operand(0))
            for store in list(load.users()):
                store.erase()
            load.erase()
            row.set_bits(bits & ~rows.LITERAL | rows.TO)
        elif row.bits & rows.TO and bits != row.bits:
            row.set_bits(bits)
        else:
            continue
        if fault:
            yield row.arrays.repair(fault, "")
