"""Handles to LLVM's values and types. Each is its address, so null is false."""

import os
from typing import Final

from tofrom.toolchain.ir.api import api


class Linkage:
    EXTERNAL: Final = 0
    AVAILABLE_EXTERNALLY: Final = 1
    WEAK_ODR: Final = 6
    APPENDING: Final = 7
    INTERNAL: Final = 8
    PRIVATE: Final = 9


class Type(int):
    __slots__ = ()

    @property
    def address_space(self) -> int:
        return int(api.GetPointerAddressSpace(self))


class Value(int):
    """A constant, global, function, argument or instruction."""

    __slots__ = ()

    @property
    def name(self) -> str:
        return os.fsdecode(api.GetValueName(self))

    def rename(self, name: str) -> None:
        encoded = os.fsencode(name)
        api.SetValueName2(self, encoded, len(encoded))

    @property
    def type(self) -> Type:
        return Type(api.TypeOf(self))

    def operand(self, index: int) -> "Value":
        return Value(api.GetOperand(self, index))

    @property
    def operands(self) -> list["Value"]:
        return [Value(api.GetOperand(self, index)) for index in range(api.GetNumOperands(self))]

    @property
    def integer(self) -> int | None:
        """The value of an integer constant."""
        return api.ConstIntGetZExtValue(self) if api.IsAConstantInt(self) else None

    # Globals and functions

    @property
    def value_type(self) -> Type:
        return Type(api.GlobalGetValueType(self))

    @property
    def initializer(self) -> "Value":
        return Value(api.GetInitializer(self))

    @property
    def is_declaration(self) -> bool:
        return bool(api.IsDeclaration(self))

    @property
    def is_thread_local(self) -> bool:
        return bool(api.IsThreadLocal(self))

    @property
    def section(self) -> str:
        return os.fsdecode(api.GetSection(self) or b"")

    @property
    def linkage(self) -> int:
        return int(api.GetLinkage(self))

    def set_linkage(self, linkage: int) -> None:
        api.SetLinkage(self, linkage)
