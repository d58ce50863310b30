"""Adding instructions."""

from collections.abc import Sequence

from tofrom.toolchain.ir.api import api, pointers
from tofrom.toolchain.ir.enumerations import Opcode, Predicate, TypeKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Block, Type, Value


class Builder:
    """New instructions carry no `nsw` or `inbounds`, so they are safe to run speculatively."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._handle = api.CreateBuilderInContext(module.context)

    def close(self) -> None:
        api.DisposeBuilder(self._handle)

    def before(self, instruction: Value) -> "Builder":
        api.PositionBuilderBefore(self._handle, instruction)
        return self.located(instruction.location)

    def after(self, instruction: Value) -> "Builder":
        """For an invoke, where it returns to; the front end gives each a block of its own."""
        invokes = instruction.opcode == Opcode.INVOKE
        following = instruction.block.successors[0].first if invokes else instruction.next
        api.PositionBuilderBefore(self._handle, following)
        return self.located(instruction.location)

    def at_start(self, block: Block) -> "Builder":
        """Ahead of the debug records there too, as a phi must be."""
        api.PositionBuilderBeforeInstrAndDbgRecords(self._handle, block.first)
        return self

    def at_end(self, block: Block) -> "Builder":
        api.PositionBuilderAtEnd(self._handle, block)
        return self

    def located(self, location: int) -> "Builder":
        api.SetCurrentDebugLocation2(self._handle, location)
        return self

    def new_block(self, function: Value) -> Block:
        return Block(api.AppendBasicBlockInContext(self.module.context, function, b""))

    def split_before(self, instruction: Value) -> Block:
        """Move what comes before it to a new block, which jumps to its own. Returns the new one."""
        old = instruction.block
        new = self.new_block(instruction.function)
        new.move_before(old)
        for user in list(old.value.users()):
            for index, operand in enumerate(user.operands):
                if operand == old.value:
                    user.set_operand(index, new.value)
        self.at_end(new)
        while old.first != instruction:
            self.move_here(old.first)
        self.located(instruction.location).jump(old)
        return new

    def call(self, function: Value, arguments: Sequence[Value]) -> Value:
        """Never a tail call: a hook finds the source line from its return address."""
        array, count = pointers(arguments), len(arguments)
        call = api.BuildCall2(self._handle, function.value_type, function, array, count, b"")
        return Value(call).forbid_tail_call()

    def clone(self, instruction: Value, location: int | None = None) -> Value:
        """A copy for another function needs a location there."""
        copy = Value(api.InstructionClone(instruction))
        location = instruction.location if location is None else location
        api.InstructionSetDebugLoc(copy, location)
        self.located(location)
        api.InsertIntoBuilder(self._handle, copy)
        return copy

    def move_here(self, instruction: Value) -> None:
        name = api.GetValueName(instruction)
        api.InstructionRemoveFromParent(instruction)
        self.located(instruction.location)
        api.InsertIntoBuilderWithName(self._handle, instruction, name)

    def binary(self, opcode: int, left: Value, right: Value) -> Value:
        return Value(api.BuildBinOp(self._handle, opcode, left, right, b""))

    def add(self, left: Value, right: Value) -> Value:
        return self.binary(Opcode.ADD, left, right)

    def subtract(self, left: Value, right: Value) -> Value:
        return self.binary(Opcode.SUBTRACT, left, right)

    def multiply(self, left: Value, right: Value) -> Value:
        return self.binary(Opcode.MULTIPLY, left, right)

    def compare(self, predicate: int, left: Value, right: Value) -> Value:
        return Value(api.BuildICmp(self._handle, predicate, left, right, b""))

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return Value(api.BuildSelect(self._handle, condition, if_true, if_false, b""))

    def smaller(self, left: Value, right: Value) -> Value:
        """Of two unsigned numbers."""
        return self.select(self.compare(Predicate.BELOW, left, right), left, right)

    def freeze(self, value: Value) -> Value:
        return Value(api.BuildFreeze(self._handle, value, b""))

    def cast(self, opcode: int, value: Value, type_: Type) -> Value:
        return Value(api.BuildCast(self._handle, opcode, value, type_, b""))

    def resize(self, value: Value, type_: Type, *, signed: bool = True) -> Value:
        """An integer or a pointer as an integer of this type."""
        if value.type.kind == TypeKind.POINTER:
            return self.cast(Opcode.POINTER_TO_INTEGER, value, type_)
        return Value(api.BuildIntCast2(self._handle, value, type_, signed, b""))

    def to_size(self, value: Value, *, signed: bool = True) -> Value:
        return self.resize(value, self.module.size_type, signed=signed)

    def element_pointer(self, type_: Type, address: Value, indices: Sequence[Value]) -> Value:
        array = pointers(indices)
        return Value(api.BuildGEP2(self._handle, type_, address, array, len(indices), b""))

    def alloca(self, type_: Type, count: int, name: str) -> Value:
        size = self.module.i32(count)
        return Value(api.BuildArrayAlloca(self._handle, type_, size, name.encode()))

    def load(self, type_: Type, address: Value) -> Value:
        return Value(api.BuildLoad2(self._handle, type_, address, b""))

    def load_unaligned(self, type_: Type, address: Value) -> Value:
        load = self.load(type_, address)
        api.SetAlignment(load, 1)
        return load

    def store(self, value: Value, address: Value) -> None:
        api.BuildStore(self._handle, value, address)

    def store_unaligned(self, value: Value, address: Value) -> None:
        api.SetAlignment(api.BuildStore(self._handle, value, address), 1)

    def fill(self, address: Value, byte: int, size: Value) -> None:
        api.BuildMemSet(self._handle, address, self.module.integer_type(8).constant(byte), size, 1)

    def move(self, destination: Value, source: Value, size: Value) -> None:
        api.BuildMemMove(self._handle, destination, 1, source, 1, size)

    def offset(self, address: Value, bytes_: Value) -> Value:
        return self.element_pointer(self.module.integer_type(8), address, [bytes_])

    def phi(self, type_: Type) -> Value:
        return Value(api.BuildPhi(self._handle, type_, b""))

    def return_nothing(self) -> None:
        api.BuildRetVoid(self._handle)

    def jump(self, target: Block) -> None:
        api.BuildBr(self._handle, target)

    def branch(self, condition: Value, if_true: Block, if_false: Block) -> None:
        api.BuildCondBr(self._handle, condition, if_true, if_false)
