"""Handles to LLVM's values, blocks and types. Each is its address, so null is false."""

import ctypes
import os
from collections.abc import Iterator

from tofrom.toolchain.ir.api import api, pointers
from tofrom.toolchain.ir.enumerations import Opcode, TypeKind, ValueKind

_NO_TAIL_CALL = 3


def attribute_kind(name: str) -> int:
    """Zero if this release has no such attribute."""
    return int(api.GetEnumAttributeKindForName(name.encode(), len(name)))


class Type(int):
    __slots__ = ()

    @property
    def kind(self) -> int:
        return int(api.GetTypeKind(self))

    @property
    def address_space(self) -> int:
        return int(api.GetPointerAddressSpace(self))

    @property
    def bits(self) -> int:
        return int(api.GetIntTypeWidth(self))

    @property
    def fields(self) -> list["Type"]:
        count = api.CountStructElementTypes(self)
        return [Type(api.StructGetTypeAtIndex(self, index)) for index in range(count)]

    @property
    def array_element(self) -> "Type":
        """Null for anything but an array."""
        return Type(api.GetElementType(self) if self.kind == TypeKind.ARRAY else 0)

    @property
    def element(self) -> "Type":
        """Of an array or a vector."""
        return Type(api.GetElementType(self))

    @property
    def array_length(self) -> int:
        """Zero for anything but an array."""
        return int(api.GetArrayLength2(self)) if self.kind == TypeKind.ARRAY else 0

    @property
    def struct_name(self) -> str:
        return os.fsdecode((self.kind == TypeKind.STRUCT and api.GetStructName(self)) or b"")

    @property
    def is_descriptor(self) -> bool:
        """Whether it is one of Flang's."""
        fields = self.fields if self.kind == TypeKind.STRUCT else []
        return [field.kind for field in fields[:7]] == [TypeKind.POINTER] + [TypeKind.INTEGER] * 6

    def constant(self, number: int) -> "Value":
        return Value(api.ConstInt(self, number, number < 0))

    def zeros(self, count: int) -> "Value":
        """An array of this type."""
        return Value(api.ConstNull(api.ArrayType2(self, count)))


class Block(int):
    __slots__ = ()

    @property
    def value(self) -> "Value":
        """The block as a branch's operand."""
        return Value(api.BasicBlockAsValue(self))

    @property
    def first(self) -> "Value":
        return Value(api.GetFirstInstruction(self))

    @property
    def first_after_phis(self) -> "Value":
        instruction = self.first
        while instruction.opcode == Opcode.PHI:
            instruction = instruction.next
        return instruction

    @property
    def terminator(self) -> "Value":
        return Value(api.GetBasicBlockTerminator(self))

    @property
    def successors(self) -> list["Block"]:
        end = api.GetBasicBlockTerminator(self)
        return [Block(api.GetSuccessor(end, index)) for index in range(api.GetNumSuccessors(end))]

    def instructions(self) -> list["Value"]:
        found, advance = [], api.GetNextInstruction
        instruction = api.GetFirstInstruction(self)
        while instruction:
            found.append(Value(instruction))
            instruction = advance(instruction)
        return found

    def move_before(self, other: "Block") -> None:
        api.MoveBasicBlockBefore(self, other)

    def phis(self) -> Iterator["Value"]:
        instruction = self.first
        while instruction.opcode == Opcode.PHI:
            yield instruction
            instruction = instruction.next


class Value(int):
    """A constant, global, function, argument or instruction."""

    __slots__ = ()

    @property
    def name(self) -> str:
        return str(api.GetValueName(self), "utf-8", "surrogateescape")

    def rename(self, name: str) -> None:
        encoded = name.encode("utf-8", "surrogateescape")
        api.SetValueName2(self, encoded, len(encoded))

    @property
    def kind(self) -> int:
        return int(api.GetValueKind(self))

    @property
    def type(self) -> Type:
        return Type(api.TypeOf(self))

    def operand(self, index: int) -> "Value":
        return Value(api.GetOperand(self, index))

    def set_operand(self, index: int, value: "Value") -> None:
        api.SetOperand(self, index, value)

    @property
    def operands(self) -> list["Value"]:
        return [Value(api.GetOperand(self, index)) for index in range(api.GetNumOperands(self))]

    def users(self) -> Iterator["Value"]:
        use = api.GetFirstUse(self)
        while use:
            yield Value(api.GetUser(use))
            use = api.GetNextUse(use)

    def replace_with(self, other: "Value") -> None:
        api.ReplaceAllUsesWith(self, other)

    @property
    def integer(self) -> int | None:
        """The signed value of an integer constant."""
        return api.ConstIntGetSExtValue(self) if api.IsAConstantInt(self) else None

    @property
    def is_zero(self) -> bool:
        """Of a constant."""
        return bool(api.IsNull(self))

    @property
    def base(self) -> "Value":
        """The object that this address was computed from by offsets alone."""
        address = self
        while address.opcode == Opcode.ELEMENT_POINTER or (
            address.kind == ValueKind.CONSTANT_EXPRESSION
        ):
            address = address.operand(0)
        return address

    @property
    def constant_opcode(self) -> int:
        """Of a constant expression."""
        return int(api.GetConstOpcode(self))

    # Instructions

    @property
    def opcode(self) -> int:
        """Zero for anything but an instruction."""
        opcode: int = api.GetInstructionOpcode(self)
        return opcode

    @property
    def block(self) -> Block:
        return Block(api.GetInstructionParent(self))

    @property
    def function(self) -> "Value":
        return Value(api.GetBasicBlockParent(api.GetInstructionParent(self)))

    @property
    def next(self) -> "Value":
        return Value(api.GetNextInstruction(self))

    @property
    def previous(self) -> "Value":
        return Value(api.GetPreviousInstruction(self))

    @property
    def location(self) -> int:
        return int(api.InstructionGetDebugLoc(self))

    @property
    def line(self) -> int:
        return int(api.GetDebugLocLine(self))

    @property
    def file(self) -> str:
        """Empty without debug information."""
        length = ctypes.c_uint()
        parts = [
            ctypes.string_at(text, length.value)
            if (text := get(self, ctypes.byref(length)))
            else b""
            for get in (api.GetDebugLocDirectory, api.GetDebugLocFilename)
        ]
        return os.fsdecode(os.path.join(*parts))

    def has_metadata(self, kind: int) -> bool:
        return bool(api.GetMetadata(self, kind))

    def erase(self) -> None:
        if api.GetFirstUse(self):
            self.replace_with(Value(api.GetPoison(self.type)))
        api.InstructionEraseFromParent(self)

    @property
    def alignment(self) -> int:
        return int(api.GetAlignment(self))

    def align(self, alignment: int) -> None:
        api.SetAlignment(self, alignment)

    @property
    def is_atomic_or_volatile(self) -> bool:
        """For a load or a store."""
        return bool(api.GetVolatile(self) or api.GetOrdering(self))

    @property
    def ordering(self) -> int:
        """Of a load, a store or an atomic instruction."""
        is_exchange = self.opcode == Opcode.COMPARE_EXCHANGE
        return int((api.GetCmpXchgSuccessOrdering if is_exchange else api.GetOrdering)(self))

    @property
    def is_call(self) -> bool:
        return self.opcode in Opcode.CALLS

    @property
    def allocated_type(self) -> Type:
        return Type(api.GetAllocatedType(self))

    @property
    def indexed_type(self) -> Type:
        return Type(api.GetGEPSourceElementType(self))

    @property
    def is_disjoint(self) -> bool:
        """Whether an `or` is really an addition."""
        return bool(api.GetIsDisjoint(self))

    @property
    def predicate(self) -> int:
        return int(api.GetICmpPredicate(self))

    @property
    def condition(self) -> "Value":
        return Value(api.GetCondition(self))

    def set_condition(self, condition: "Value") -> None:
        api.SetCondition(self, condition)

    @property
    def incoming(self) -> dict[Block, "Value"]:
        return dict(self.incoming_edges())

    def incoming_edges(self) -> Iterator[tuple[Block, "Value"]]:
        """A switch can bring several from one block."""
        for index in range(api.CountIncoming(self)):
            yield Block(api.GetIncomingBlock(self, index)), Value(api.GetIncomingValue(self, index))

    def add_incoming(self, block: Block, value: "Value") -> None:
        api.AddIncoming(self, pointers([value]), pointers([block]), 1)

    # Calls

    @property
    def callee(self) -> "Value":
        return Value(api.GetCalledValue(self))

    @property
    def callee_name(self) -> str:
        """Empty for an indirect call."""
        callee = self.callee
        return callee.name if callee.kind == ValueKind.FUNCTION else ""

    @property
    def arguments(self) -> list["Value"]:
        return [self.operand(index) for index in range(api.GetNumArgOperands(self))]

    def forbid_tail_call(self) -> "Value":
        api.SetTailCallKind(self, _NO_TAIL_CALL)
        return self

    def argument_has(self, index: int, attribute: str) -> bool:
        return bool(api.GetCallSiteEnumAttribute(self, index + 1, attribute_kind(attribute)))

    @property
    def must_be_tail_call(self) -> bool:
        return self.opcode == Opcode.CALL and api.GetTailCallKind(self) == 2

    # Functions

    def blocks(self) -> list[Block]:
        found = []
        block = api.GetFirstBasicBlock(self)
        while block:
            found.append(Block(block))
            block = api.GetNextBasicBlock(block)
        return found

    def instructions(self) -> list["Value"]:
        return [instruction for block in self.blocks() for instruction in block.instructions()]

    @property
    def parameters(self) -> list["Value"]:
        return [Value(api.GetParam(self, index)) for index in range(api.CountParams(self))]

    @property
    def owner(self) -> "Value":
        """A parameter's function."""
        return Value(api.GetParamParent(self))

    def calls(self) -> list["Value"]:
        users = dict.fromkeys(self.users())
        return [user for user in users if user.opcode in Opcode.CALLS and user.callee == self]

    def has_attribute(self, name: str) -> bool:
        return bool(api.GetEnumAttributeAtIndex(self, -1, attribute_kind(name)))

    def remove_attribute(self, name: str, parameter: int | None = None) -> None:
        index = -1 if parameter is None else parameter + 1
        api.RemoveEnumAttributeAtIndex(self, index, attribute_kind(name))

    def delete_variable(self) -> None:
        api.DeleteGlobal(self)

    def delete_function(self) -> None:
        api.DeleteFunction(self)

    # Globals and functions

    @property
    def value_type(self) -> Type:
        return Type(api.GlobalGetValueType(self))

    @property
    def initializer(self) -> "Value":
        return Value(api.GetInitializer(self))

    @property
    def is_constant_global(self) -> bool:
        return self.kind == ValueKind.GLOBAL and bool(api.IsGlobalConstant(self))

    def element(self, index: int) -> "Value":
        """Part of a constant array or struct."""
        return Value(api.GetAggregateElement(self, index))

    @property
    def is_declaration(self) -> bool:
        return bool(api.IsDeclaration(self))

    @property
    def is_thread_local(self) -> bool:
        return bool(api.IsThreadLocal(self))

    @property
    def section(self) -> str:
        return os.fsdecode(api.GetSection(self) or b"")

    def put_in_section(self, name: str, alignment: int) -> None:
        api.SetSection(self, name.encode())
        api.SetAlignment(self, alignment)

    @property
    def linkage(self) -> int:
        return int(api.GetLinkage(self))

    def define_as_zeros(self, linkage: int) -> None:
        api.SetInitializer(self, api.ConstNull(self.value_type))
        self.set_linkage(linkage)

    def set_linkage(self, linkage: int) -> None:
        api.SetLinkage(self, linkage)
