"""One translation unit's IR."""

import contextlib
import ctypes
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tofrom.errors import TofromError
from tofrom.toolchain.ir.api import api, pointers
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.values import Type, Value, attribute_kind

_RETURN_STATUS = 2
_DECLARES = 1  # the kind of debug record that gives a variable's address


class Declared(NamedTuple):
    name: str
    line: int
    location: int = 0


class Module:
    def __init__(self, context: int, handle: int) -> None:
        self.context = context
        self.handle = handle
        self._layout = api.GetModuleDataLayout(handle)
        self.pointer_type = Type(api.PointerTypeInContext(context, 0))
        self.void_type = Type(api.VoidTypeInContext(context))
        self.size_type = self.integer_type(64)
        self.null = Value(api.ConstNull(self.pointer_type))

    def globals(self) -> Iterator[Value]:
        variable = api.GetFirstGlobal(self.handle)
        while variable:
            yield Value(variable)
            variable = api.GetNextGlobal(variable)

    def functions(self) -> Iterator[Value]:
        function = api.GetFirstFunction(self.handle)
        while function:
            yield Value(function)
            function = api.GetNextFunction(function)

    def function(self, name: str) -> Value:
        """Null if there is none."""
        return Value(api.GetNamedFunction(self.handle, os.fsencode(name)))

    def variable(self, name: str) -> Value:
        """Null if there is none."""
        return Value(api.GetNamedGlobal(self.handle, os.fsencode(name)))

    def definitions(self) -> list[Value]:
        return [function for function in self.functions() if not function.is_declaration]

    def calls_to(self, name: str) -> list[Value]:
        function = self.function(name)
        return function.calls() if function else []

    def declare(self, name: str, result: Type, parameters: Sequence[Type]) -> Value:
        """The function of this name, which is added if the module lacks it."""
        if function := self.function(name):
            return function
        signature = api.FunctionType(result, pointers(parameters), len(parameters), False)
        return Value(api.AddFunction(self.handle, os.fsencode(name), signature))

    def add_attribute(
        self, function: Value, name: str, number: int = 0, *, parameter: int | None = None
    ) -> None:
        attribute = api.CreateEnumAttribute(self.context, attribute_kind(name), number)
        api.AddAttributeAtIndex(function, -1 if parameter is None else parameter + 1, attribute)

    def promise_no_capture(self, function: Value) -> None:
        """Tell the optimiser that the function keeps none of the pointers that it is given."""
        name = "captures" if attribute_kind("captures") else "nocapture"  # renamed in release 21
        for index, parameter in enumerate(function.parameters):
            if parameter.type == self.pointer_type:
                self.add_attribute(function, name, parameter=index)

    def bytes_accessed(self, type_: Type) -> int:
        """What a load or store of this type touches: 10 bytes for a `long double`."""
        return int(api.StoreSizeOfType(self._layout, type_))

    def size_of(self, type_: Type) -> int:
        """The distance between array elements of this type."""
        return int(api.ABISizeOfType(self._layout, type_))

    def offset_of(self, struct: Type, field: int) -> int:
        return int(api.OffsetOfElement(self._layout, struct, field))

    def integer_type(self, bits: int) -> Type:
        return Type(api.IntTypeInContext(self.context, bits))

    def i32(self, number: int) -> Value:
        return self.integer_type(32).constant(number)

    def i64(self, number: int) -> Value:
        return self.size_type.constant(number)

    def struct(self, fields: Sequence[Value]) -> Value:
        return Value(api.ConstStructInContext(self.context, pointers(fields), len(fields), False))

    def array(self, elements: Sequence[Value]) -> Value:
        return Value(api.ConstArray2(elements[0].type, pointers(elements), len(elements)))

    def string(self, text: str) -> Value:
        """The address of a new C string."""
        encoded = os.fsencode(text)
        characters = Value(api.ConstStringInContext(self.context, encoded, len(encoded), False))
        return self.add_constant("tofrom.string", characters)

    def add_constant(self, name: str, initializer: Value) -> Value:
        variable = self.add_global(name, initializer, Linkage.PRIVATE)
        api.SetGlobalConstant(variable, True)
        return variable

    def add_global(self, name: str, initializer: Value, linkage: int) -> Value:
        variable = Value(api.AddGlobal(self.handle, initializer.type, os.fsencode(name)))
        api.SetInitializer(variable, initializer)
        variable.set_linkage(linkage)
        return variable

    def declare_weakly(self, name: str) -> Value:
        """A variable whose address is null if no file defines it."""
        variable = Value(api.AddGlobal(self.handle, self.size_type, os.fsencode(name)))
        variable.set_linkage(Linkage.EXTERNAL_WEAK)
        return variable

    def with_initializer(self, variable: Value, initializer: Value) -> Value:
        """The variable, or another in its place if the value has a type of its own."""
        if initializer.type == variable.value_type:
            api.SetInitializer(variable, initializer)
            return variable
        name = variable.name
        replacement = self.add_global("", initializer, variable.linkage)
        api.SetAlignment(replacement, variable.alignment)
        api.SetVisibility(replacement, api.GetVisibility(variable))
        api.SetGlobalConstant(replacement, variable.is_constant_global)
        for expression in self._debug_expressions(variable)[:1]:
            api.GlobalSetMetadata(replacement, self.metadata_kind("dbg"), expression)
        variable.replace_with(replacement)
        variable.delete_variable()
        replacement.rename(name)
        return replacement

    def move_to_address_space(self, variable: Value, space: int) -> None:
        """It loses its initial value."""
        name, type_ = variable.name, variable.value_type
        moved = Value(api.AddGlobalInAddressSpace(self.handle, type_, b"", space))
        api.SetInitializer(moved, api.GetPoison(type_))
        api.SetAlignment(moved, variable.alignment)
        moved.set_linkage(variable.linkage)
        variable.replace_with(Value(api.ConstAddrSpaceCast(moved, variable.type)))
        variable.delete_variable()
        moved.rename(name)

    def set_element(self, variable: Value, index: int, value: Value) -> None:
        """Change the initial value of one element of a global array."""
        count = api.GetArrayLength2(variable.value_type)
        elements = [variable.initializer.element(at) for at in range(count)]
        elements[index] = value
        api.SetInitializer(variable, self.array(elements))

    def metadata_kind(self, name: str) -> int:
        return int(api.GetMDKindIDInContext(self.context, name.encode(), len(name)))

    def tag(self, instructions: Iterable[Value], name: str) -> None:
        """Attach empty metadata, which follows an instruction when it is inlined."""
        kind, empty = self.metadata_kind(name), api.MDNodeInContext(self.context, None, 0)
        for instruction in instructions:
            api.SetMetadata(instruction, kind, empty)

    def untag(self, instructions: Iterable[Value], name: str) -> None:
        kind = self.metadata_kind(name)
        for instruction in instructions:
            api.SetMetadata(instruction, kind, None)

    def debug_name(self, variable: Value) -> str:
        return self.debug_place(variable)[0]

    def debug_place(self, variable: Value) -> tuple[str, int]:
        """A global's name and line in the source, or "" and 0 without debug information."""
        expressions = self._debug_expressions(variable)
        if len(expressions) != 1:  # a common block has one for each member
            return "", 0
        described = Value(api.MetadataAsValue(self.context, expressions[0])).operand(0)
        return _name_and_line(described)

    def _debug_expressions(self, variable: Value) -> list[int]:
        count = ctypes.c_size_t()
        entries = api.GlobalCopyAllMetadata(variable, ctypes.byref(count))
        expressions = [
            api.ValueMetadataEntriesGetMetadata(entries, index)
            for index in range(count.value)
            if api.ValueMetadataEntriesGetKind(entries, index) == self.metadata_kind("dbg")
        ]
        api.DisposeValueMetadataEntries(entries)
        return expressions

    def declared_before(self, instructions: Iterable[Value]) -> dict[Value, Declared]:
        """By address, the local variables whose debug records stand among these instructions.

        Releases before 22 cannot tell.
        """
        found: dict[Value, Declared] = {}
        for instruction in instructions if api.offers("DbgVariableRecordGetVariable") else ():
            record = api.GetFirstDbgRecord(instruction)
            while record:
                if api.DbgRecordGetKind(record) == _DECLARES:
                    variable = api.DbgVariableRecordGetVariable(record)
                    place = _name_and_line(Value(api.MetadataAsValue(self.context, variable)))
                    declared = Declared(*place, api.DbgRecordGetDebugLoc(record))
                    found.setdefault(Value(api.DbgVariableRecordGetValue(record, 0)), declared)
                record = api.GetNextDbgRecord(record)
        return found

    def link_text(self, text: str) -> None:
        """Add definitions written in LLVM's assembly language."""
        layout, triple = api.GetDataLayoutStr(self.handle), api.GetTarget(self.handle)
        source = b'target datalayout = "%s"\ntarget triple = "%s"\n' % (layout, triple)
        source += text.encode()
        buffer = api.CreateMemoryBufferWithMemoryRangeCopy(source, len(source), b"tofrom")
        self.link(Module(self.context, _parse(self.context, buffer)))

    def read_beside(self, path: str) -> "Module":
        """Another file's IR, which can share constants with this one and lasts as long."""
        return Module(self.context, _parse(self.context, _read(path)))

    def link(self, other: "Module") -> None:
        """This uses the other up."""
        if api.LinkModules2(self.handle, other.handle):
            raise TofromError("LLVM could not link tofrom's helpers into the program")

    def run_passes(self, pipeline: str) -> None:
        options = api.CreatePassBuilderOptions()
        error = api.RunPasses(self.handle, pipeline.encode(), None, options)
        api.DisposePassBuilderOptions(options)
        if error:
            raise TofromError(f"LLVM refused a pass: {os.fsdecode(api.GetErrorMessage(error))}")

    def first_defect(self) -> str | None:
        """What LLVM's verifier objects to."""
        message = ctypes.c_char_p()
        if not api.VerifyModule(self.handle, _RETURN_STATUS, ctypes.byref(message)):
            return None
        return os.fsdecode(message.value or b"").partition("\n")[0]


def _name_and_line(variable: Value) -> tuple[str, int]:
    """The C API has no accessor, but the name is the second operand of a DIVariable."""
    if not (name := variable.operand(1)):
        return "", 0
    length = ctypes.c_uint()
    text = api.GetMDString(name, ctypes.byref(length))
    line = api.DIVariableGetLine(api.ValueAsMetadata(variable))
    return os.fsdecode(ctypes.string_at(text, length.value)), line


@contextlib.contextmanager
def edit_module(library: str, path: str) -> Iterator[Module]:
    """Read a bitcode file, and write it back if the block succeeds."""
    api.load(library)
    context = api.ContextCreate()
    try:
        module = Module(context, _parse(context, _read(path)))
        yield module
        if api.WriteBitcodeToFile(module.handle, os.fsencode(path)):
            raise TofromError(f"cannot write {path}")
    finally:
        api.ContextDispose(context)


def _read(path: str) -> int:
    buffer, message = ctypes.c_void_p(), ctypes.c_char_p()
    name = os.fsencode(path)
    if api.CreateMemoryBufferWithContentsOfFile(name, ctypes.byref(buffer), ctypes.byref(message)):
        raise TofromError(f"cannot read {path}: {os.fsdecode(message.value or b'')}")
    return buffer.value or 0


def _parse(context: int, buffer: int) -> int:
    handle, message = ctypes.c_void_p(), ctypes.c_char_p()
    if api.ParseIRInContext(context, buffer, ctypes.byref(handle), ctypes.byref(message)):
        raise TofromError(f"LLVM could not read IR: {os.fsdecode(message.value or b'')}")
    return handle.value or 0
