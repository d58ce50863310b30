"""Single characters that Flang's inline code looks at, as in a comparison or `len_trim`."""

import contextlib

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, TypeKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value


def load_as_numbers(module: Module) -> None:
    """Flang loads a character as an array of one element, which would pass for a copy."""
    loads = [
        each
        for function in module.definitions()
        for each in function.instructions()
        if each.opcode == Opcode.LOAD and _is_examined_character(module, each)
    ]
    with contextlib.closing(Builder(module)) as builder:
        for load in loads:
            code = builder.before(load).load_unaligned(load.type.array_element, load.operand(0))
            for extraction in list(load.users()):
                extraction.replace_with(code)
                extraction.erase()
            load.erase()


def _is_examined_character(module: Module, load: Value) -> bool:
    element = load.type.array_element
    return (
        bool(element)
        and element.kind == TypeKind.INTEGER
        and module.size_of(load.type) == module.size_of(element)
        and {user.opcode for user in load.users()} == {Opcode.EXTRACT_VALUE}
        and not load.is_atomic_or_volatile
    )
