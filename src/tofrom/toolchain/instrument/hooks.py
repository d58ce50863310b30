"""Calls into the runtime."""

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.values import Type, Value

# Values of LLVM's `memory` attribute.
_TOUCHES_HIDDEN_STATE = 0b1100
_READS_ARGUMENTS = 0b0001


class Hooks:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.module = builder.module

    def call(self, name: str, *arguments: Value, result: Type | None = None) -> Value:
        """Call `__tofrom_NAME` at the builder's position."""
        function = self.module.function(f"__tofrom_{name}")
        if not function:
            types = [argument.type for argument in arguments]
            function = self.declare(f"__tofrom_{name}", types, result)
        return self.builder.call(function, arguments)

    def declare(self, name: str, parameters: list[Type], result: Type | None = None) -> Value:
        function = self.module.declare(name, result or self.module.void_type, parameters)
        self.module.add_attribute(function, "nounwind")
        self.module.add_attribute(function, "nomerge")  # each call keeps its own source line
        return function

    def declare_placeholder(
        self, name: str, parameters: list[Type], result: Type | None = None, *, reads: bool = False
    ) -> Value:
        """A function whose calls keep their places while the optimiser works, and get a body later.

        It stops no load from moving. If it `reads` through its pointers, stores stay ahead of it.
        """
        function = self.declare(name, parameters, result)
        effects = _TOUCHES_HIDDEN_STATE | _READS_ARGUMENTS * reads
        self.module.add_attribute(function, "memory", effects)
        self.module.add_attribute(function, "willreturn")
        return function
