"""Making code use another address in the place of a global's."""

from collections.abc import Callable, Iterator

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.values import Value


def users_of(value: Value) -> Iterator[Value]:
    """The instructions and globals that mention it, through any constants."""
    for user in value.users():
        if user.opcode or user.kind == ValueKind.GLOBAL:
            yield user
        else:
            yield from users_of(user)


def redirect(builder: Builder, variable: Value, find_address: Callable[[], Value]) -> None:
    """`find_address` is called at the start of each function that uses the variable."""
    by_function: dict[Value, list[Value]] = {}
    for user in dict.fromkeys(filter(lambda each: each.opcode, users_of(variable))):
        by_function.setdefault(user.function, []).append(user)
    for function, instructions in by_function.items():
        entry = function.blocks()[0].instructions()
        builder.before(next(each for each in entry if each.opcode != Opcode.ALLOCA))
        address = find_address()
        for instruction in instructions:
            for index, operand in enumerate(instruction.operands):
                instruction.set_operand(index, _with_address(builder, operand, variable, address))


def _with_address(builder: Builder, value: Value, variable: Value, address: Value) -> Value:
    """A constant expression of the variable's address becomes instructions."""
    if value.kind != ValueKind.CONSTANT_EXPRESSION:
        return address if value == variable else value
    operands = [_with_address(builder, each, variable, address) for each in value.operands]
    if operands == value.operands:
        return value
    opcode = value.constant_opcode
    if opcode == Opcode.ELEMENT_POINTER:
        return builder.element_pointer(value.indexed_type, operands[0], operands[1:])
    if len(operands) == 1:
        return builder.cast(opcode, operands[0], value.type)
    return builder.binary(opcode, *operands)
