"""Structs that were copied into registers, or passed by value, and whose members are then used.

To copy a struct is no read, since some members may be stale or undefined and never be used. So a
*piece* of one is checked where it is used, against the address that it was copied from. That counts
only if those bytes were bad at the time of the copy too. native/shadow/arguments.c tells a function
where its arguments were copied from.
"""

from collections.abc import Iterator

from tofrom.native.layout import BAD_ARGUMENTS_FLAG
from tofrom.toolchain.instrument.ledgers import offset_of, uses_of
from tofrom.toolchain.instrument.markers import LARGEST_TESTED_ANYWHERE, LOAD_MASK, Markers
from tofrom.toolchain.instrument.reads import PIECE_TAG, READ_TAG
from tofrom.toolchain.instrument.stack import Frame, after_allocas
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, TypeKind, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.queries import is_copy, type_passed_by_value, types_passed_by_value
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import Side

_COMPUTING = Opcode.ARITHMETIC | {
    *(Opcode.COMPARE_INTEGERS, Opcode.COMPARE_FLOATS, Opcode.ELEMENT_POINTER, Opcode.SWITCH),
    *(Opcode.SIGN_EXTEND, *Opcode.NUMERIC_CASTS),
}
_HOOKS = """
declare void @__tofrom_copied_load(ptr, i64) nounwind nomerge cold
declare void @__tofrom_pass(ptr, i64, ptr, i64) nounwind nomerge
declare ptr @__tofrom_passed_from(ptr, i64) nounwind cold
"""
_HELPERS = {
    "tofrom.use_piece": """
define void @tofrom.use_piece(i1 %was_clean, ptr %source, i64 %size) alwaysinline {
  br i1 %was_clean, label %done, label %check
check:
  notail call void @__tofrom_copied_load(ptr %source, i64 %size)
  br label %done
done:
  ret void
}""",
    "tofrom.pass_piece": """
define void @tofrom.pass_piece(
    i1 %is_clean, ptr %callee, i64 %position, ptr %source, i64 %size) alwaysinline {
  br i1 %is_clean, label %done, label %tell
tell:
  call void @__tofrom_pass(ptr %callee, i64 %position, ptr %source, i64 %size)
  br label %done
done:
  ret void
}""",
    "tofrom.source_of": f"""
define ptr @tofrom.source_of(ptr %function, i64 %position) alwaysinline {{
  %flag = load i8, ptr inttoptr (i64 {BAD_ARGUMENTS_FLAG} to ptr)
  %has_any = icmp ne i8 %flag, 0
  br i1 %has_any, label %ask, label %none
ask:
  %source = call ptr @__tofrom_passed_from(ptr %function, i64 %position)
  ret ptr %source
none:
  ret ptr null
}}""",
}


def define_helpers(module: Module) -> None:
    """Until now they were only declared, so that they kept their places while loops were tidied."""
    if used := [name for name in _HELPERS if module.function(name)]:
        module.link_text("\n".join([_HOOKS, *(_HELPERS[name] for name in used)]))
    for name in used:
        module.function(name).set_linkage(Linkage.INTERNAL)


class Pieces:
    def __init__(self, markers: Markers, side: Side) -> None:
        self._markers = markers
        self._builder = markers.hooks.builder
        self._module = module = markers.hooks.module
        self._fortran = side.fortran
        self._piece_tag, self._read_tag = map(module.metadata_kind, (PIECE_TAG, READ_TAG))

    def check(self, function: Value, frame: Frame) -> None:
        """This must come before the accesses are marked, since it makes some loads reads."""
        for instruction, opcode in frame.instructions:
            if opcode == Opcode.LOAD:
                if self._is_piece(instruction) and not frame.is_private(instruction.operand(0)):
                    self._check_load(instruction)
            elif opcode in Opcode.CALLS and not self._fortran:
                self._pass_from_memory(instruction, frame)
        for position, parameter in enumerate([] if self._fortran else function.parameters):
            if type_passed_by_value(function, position):
                self._check_variable(function, position, parameter, frame)
            elif ".coerce" in parameter.name:
                self._check_parameter(function, position, parameter, frame)

    def _is_piece(self, load: Value) -> bool:
        """SROA splits a struct's copy into loads. Flang copies descriptors in that way too."""
        is_split = not self._fortran and ".copyload" in load.name
        return is_split or load.has_metadata(self._piece_tag)

    def _check_load(self, load: Value) -> None:
        source, size = load.operand(0), self._module.bytes_accessed(load.type)
        uses = list(self._uses(load, 0))
        if any(user.block == load.block and used == size for user, _, used in uses):
            self._module.tag([load], READ_TAG)
            return
        self._check_uses(load, source, uses)
        for call in [each for each in load.users() if each.is_call and not self._fortran]:
            for position, argument in enumerate(call.arguments):
                if argument == load and not call.argument_has(position, "noundef"):
                    self._pass(call, position, source, size, tested_at=load)

    def _uses(self, value: Value, offset: int) -> Iterator[tuple[Value, int, int]]:
        """Each instruction that computes with a member, with the member's offset and size."""
        size = self._module.bytes_accessed(value.type)
        for user in dict.fromkeys(value.users()):
            opcode = user.opcode
            if opcode in _COMPUTING or (user.is_call and _takes_scalar(user, value)):
                yield user, offset, size
            elif opcode in (Opcode.TRUNCATE, Opcode.BIT_CAST):
                yield from self._uses(user, offset)
            elif opcode == Opcode.EXTRACT_ELEMENT and user.operand(1).integer is not None:
                lane = (user.operand(1).integer or 0) * self._module.bytes_accessed(user.type)
                yield from self._uses(user, offset + lane)
            elif opcode == Opcode.SHIFT_RIGHT and ".extract.shift" in user.name:
                for part in user.users():
                    if part.opcode == Opcode.TRUNCATE:
                        yield from self._uses(part, offset + (user.operand(1).integer or 0) // 8)

    def _check_uses(self, copy: Value, source: Value, uses: list[tuple[Value, int, int]]) -> None:
        """`copy` is the instruction before which the source is tested."""
        members: dict[tuple[int, int], tuple[Value, Value]] = {}
        for user, offset, size in uses:
            if size > LARGEST_TESTED_ANYWHERE:
                continue
            if (offset, size) not in members:
                member = self._builder.before(copy).offset(source, self._module.i64(offset))
                members[offset, size] = (self._markers.has_no(member, size, LOAD_MASK), member)
            self._builder.before(user)
            self._call("use_piece", *members[offset, size], self._module.i64(size))

    def _pass_from_memory(self, call: Value, frame: Frame) -> None:
        for position, type_ in types_passed_by_value(call):
            if not frame.is_private(source := call.operand(position)):
                self._pass(call, position, source, self._module.size_of(type_), tested_at=call)

    def _pass(self, call: Value, position: int, source: Value, size: int, tested_at: Value) -> None:
        if call.callee_name.startswith("llvm.") or call.callee.kind == ValueKind.ASSEMBLY:
            return
        self._builder.before(tested_at)
        is_clean = self._module.integer_type(1).constant(0)
        if size <= LARGEST_TESTED_ANYWHERE:
            is_clean = self._markers.has_no(source, size, LOAD_MASK)
        numbers = [self._module.i64(each) for each in (position, size)]
        self._builder.before(call)
        self._call("pass_piece", is_clean, call.callee, numbers[0], source, numbers[1])

    def _check_parameter(self, function: Value, position: int, piece: Value, frame: Frame) -> None:
        """Without optimisation, the pieces are only stored in the parameter's variable."""
        self._check_received(function, position, list(self._uses(piece, 0)))
        for store in [each for each in piece.users() if each.opcode == Opcode.STORE]:
            variable = store.operand(1).base
            if variable.opcode == Opcode.ALLOCA and store.block == function.blocks()[0]:
                start = offset_of(self._builder.before(store), store.operand(1)).integer or 0
                own = range(start, start + self._module.bytes_accessed(piece.type))
                self._check_variable(function, position, variable, frame, own)

    def _check_variable(
        self,
        function: Value,
        position: int,
        variable: Value,
        frame: Frame,
        own: range | None = None,
    ) -> None:
        """`own` are the bytes that came as this argument, if not all did."""
        uses = list(uses_of(variable))
        is_changed = any(
            ".coerce" not in each.operand(0).name
            if each.opcode == Opcode.STORE
            else each.is_call and not (is_copy(each) and each.operand(0).base != variable)
            for each in uses
        )
        if is_changed or not frame.is_private(variable):
            return
        reads = []
        for load in uses:
            if load.opcode == Opcode.LOAD and load.has_metadata(self._read_tag):
                offset = offset_of(self._builder.before(load), load.operand(0)).integer
                if offset is not None and (own is None or offset in own):
                    size = self._module.bytes_accessed(load.type)
                    reads.append((load, offset - (own.start if own else 0), size))
        self._check_received(function, position, reads)

    def _check_received(
        self, function: Value, position: int, uses: list[tuple[Value, int, int]]
    ) -> None:
        """The source is null if it was clean, and the shadow of low addresses is clean too."""
        if uses:
            start = after_allocas(function.blocks()[0].first)
            self._builder.before(start).located(uses[0][0].location)
            source = self._call("source_of", function, self._module.i64(position))
            self._check_uses(start, source, uses)

    def _call(self, name: str, *arguments: Value) -> Value:
        module = self._module
        if not (function := module.function(f"tofrom.{name}")):
            result = module.pointer_type if name == "source_of" else None
            types = [each.type for each in arguments]
            function = self._markers.hooks.declare_placeholder(f"tofrom.{name}", types, result)
        return self._builder.call(function, arguments)


def _takes_scalar(call: Value, value: Value) -> bool:
    """Clang marks scalar arguments `noundef`, and no piece of a struct."""
    if call.callee_name.startswith("llvm."):
        return value.type.kind in TypeKind.FLOATS
    return any(
        each == value and call.argument_has(at, "noundef") for at, each in enumerate(call.arguments)
    )
