"""One call to a library that was built without checks."""

from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.ir.enumerations import TypeKind
from tofrom.toolchain.ir.values import Value


class OtherFunctionError(Exception):
    """The function has a name that we know, but other parameters."""


class Site:
    def __init__(self, hooks: Hooks, call: Value) -> None:
        self.hooks = hooks
        self.builder = hooks.builder
        self.module = hooks.module
        self.call = call
        self.arguments = call.arguments

    def before(self) -> "Site":
        self.builder.before(self.call)
        return self

    def after(self) -> "Site":
        if self.call.must_be_tail_call:
            raise OtherFunctionError
        self.builder.after(self.call)
        return self

    def is_pointer(self, index: int) -> bool:
        return index < len(self.arguments) and self.arguments[index].type.kind == TypeKind.POINTER

    def pointer(self, index: int) -> Value:
        if not self.is_pointer(index):
            raise OtherFunctionError
        return self.arguments[index]

    def number(self, index: int) -> Value:
        """An integer or a handle, as 64 bits."""
        if index >= len(self.arguments):
            raise OtherFunctionError
        return self._widened(self.arguments[index])

    def result(self) -> Value:
        return self._widened(self.call)

    def hook(self, name: str, *arguments: Value) -> None:
        self.hooks.call(name, *arguments)

    def _widened(self, value: Value) -> Value:
        if value.type.kind == TypeKind.POINTER:
            return self.builder.to_size(value)
        if value.type.kind != TypeKind.INTEGER:
            raise OtherFunctionError
        return self.builder.to_size(value, signed=value.type.bits > 1)
