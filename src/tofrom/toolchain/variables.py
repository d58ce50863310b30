"""The record by which a finding names a kernel's variable: struct tofrom_variable in C."""

import os

from tofrom.toolchain.ir.enumerations import TypeKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Type, Value


def describe(module: Module, name: str, line: int, element: Type | None) -> Value:
    """`element` is the type of an array's elements, which may be arrays themselves."""
    while element and element.kind == TypeKind.ARRAY:
        element = element.array_element
    size = module.size_of(element) if element else 0
    is_floating = bool(element and element.kind in TypeKind.FLOATS and size in (4, 8))
    numbers = [len(os.fsencode(name)), line, size, is_floating]
    fields = [module.string(name), *map(module.i64, numbers)]
    return module.add_constant("tofrom.variable", module.struct(fields))


def describe_global(module: Module, variable: Value) -> Value:
    name, line = module.debug_place(variable)
    return describe(module, name or variable.name, line, variable.value_type.array_element)
