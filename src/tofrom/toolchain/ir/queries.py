"""Questions about values that take more than one call of LLVM's API to answer."""

import ctypes
from collections.abc import Iterator

from tofrom.toolchain.ir.api import api
from tofrom.toolchain.ir.enumerations import Opcode, TypeKind
from tofrom.toolchain.ir.values import Type, Value, attribute_kind


def addressed_type(element_pointer: Value) -> Type:
    """What it points at."""
    type_ = element_pointer.indexed_type
    for index in element_pointer.operands[2:]:
        is_struct = type_.kind == TypeKind.STRUCT
        type_ = type_.fields[index.integer or 0] if is_struct else type_.array_element
    return type_


def is_copy(instruction: Value) -> bool:
    is_call = instruction.opcode == Opcode.CALL
    return is_call and instruction.callee_name.startswith(("llvm.memcpy", "llvm.memmove"))


def constant_string(value: Value) -> bytes | None:
    """The text of a string literal."""
    if not (value.is_constant_global and (text := value.initializer)):
        return None
    if not (api.IsAConstantDataSequential(text) and api.IsConstantString(text)):
        return None
    length = ctypes.c_size_t()
    characters = api.GetAsString(text, ctypes.byref(length))
    return ctypes.string_at(characters, length.value).partition(b"\0")[0]


def type_passed_by_value(function: Value, parameter: int) -> Type:
    """Null unless the parameter points at a copy that the caller put on the stack."""
    attribute = api.GetEnumAttributeAtIndex(function, parameter + 1, attribute_kind("byval"))
    return Type(attribute and api.GetTypeAttributeValue(attribute))


def types_passed_by_value(call: Value) -> Iterator[tuple[int, Type]]:
    """The arguments that point at a struct to be copied to the stack, by their positions."""
    kind = attribute_kind("byval")
    for index in range(api.GetNumArgOperands(call)):
        if attribute := api.GetCallSiteEnumAttribute(call, index + 1, kind):
            yield index, Type(api.GetTypeAttributeValue(attribute))
