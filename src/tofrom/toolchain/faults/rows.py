"""The rows that a front end emitted for each directive, and for each mapper."""

from collections.abc import Iterator

from tofrom.abi.names import fields_of, parse_name
from tofrom.debuginfo.lines import kernel_origin
from tofrom.toolchain.instrument.launches import LAUNCH, element_stores, kernel_of
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.queries import constant_string
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import Repair

TO = 0x1
FROM = 0x2
POINTER_AND_OBJECT = 0x10
PARAMETER = 0x20
RETURNED = 0x40
PRIVATE = 0x80
LITERAL = 0x100
IMPLICIT = 0x200
ATTACH = 0x4000
STRIDED = 1 << 44
MEMBER_SHIFT = 48

MAPPER_PREFIX = ".omp_mapper."
PUSH = "__tgt_push_mapper_component"
UPDATES = ("__tgt_target_data_update_mapper", "__tgt_target_data_update_nowait_mapper")

_TASKS = ("__kmpc_omp_target_task_alloc", "__kmpc_omp_task_alloc")
_ENDS_OF_TASKS = ("__kmpc_omp_task", "__kmpc_omp_task_with_deps", "__kmpc_omp_task_complete_if0")
_NULL = Value(0)


class Row:
    """`mapper` and `name` may be null."""

    def __init__(self, base: Value, begin: Value, bits: int, name: Value, mapper: Value) -> None:
        self.base = base
        self.begin = begin
        self.bits = bits
        self.name = name
        self.mapper = mapper if mapper and mapper.kind == ValueKind.FUNCTION else _NULL

    @property
    def text(self) -> str:
        string = self.name and constant_string(self.name)
        return parse_name(string.decode(errors="surrogateescape")).text if string else ""

    def set_name(self, name: Value) -> None:
        raise NotImplementedError

    def rename(self, module: Module, text: str) -> None:
        """Of Flang's rows, whose names start with the file."""
        name = parse_name((constant_string(self.name) or b"").decode(errors="surrogateescape"))
        self.set_name(module.string(f";{name.file};{text};{name.line};{name.column};;"))

    def drop_mapper(self) -> None:
        raise NotImplementedError


class DirectiveRow(Row):
    def __init__(self, arrays: "Arrays", index: int) -> None:
        self.arrays = arrays
        self.index = index
        self.base_store, self.begin_store, self._mapper_store = (
            stores.get(index, _NULL) for stores in arrays.stores
        )
        base, begin, mapper = (
            store and store.operand(0)
            for store in (self.base_store, self.begin_store, self._mapper_store)
        )
        bits = arrays.types.initializer.element(index).integer or 0
        name = arrays.names and arrays.names.initializer.element(index)
        super().__init__(base, begin, bits, name, mapper)

    def set_name(self, name: Value) -> None:
        if self.arrays.names:
            self.arrays.module.set_element(self.arrays.names, self.index, name)

    @property
    def constant_size(self) -> int:
        """0 if it is computed."""
        sizes = self.arrays.sizes
        return (sizes and sizes.initializer.element(self.index).integer) or 0

    def size_store(self, builder: Builder) -> Value:
        """The store of the row's size. A size that was constant is given one."""
        module, sizes = self.arrays.module, self.arrays.variable_sizes(builder)
        if store := element_stores(sizes).get(self.index):
            return store
        index = [module.i32(self.index)]
        slot = builder.after(self.begin_store).element_pointer(module.size_type, sizes, index)
        builder.store(builder.load(module.size_type, slot), slot)
        return element_stores(sizes)[self.index]

    def set_bits(self, bits: int) -> None:
        module = self.arrays.module
        module.set_element(self.arrays.types, self.index, module.i64(bits))

    def drop_mapper(self) -> None:
        self._mapper_store.set_operand(0, self.arrays.module.null)


class MapperRow(Row):
    """A call that pushes a component, or that hands it to a nested mapper."""

    def __init__(self, module: Module, call: Value) -> None:
        self._module = module
        self._call = call
        _, base, begin, _, map_type, name = call.arguments
        # The last choice of the map type is the row's own, plus a count of components.
        bits = map_type.operands[-1].operand(0).integer or 0
        super().__init__(
            base, begin, bits, name, _NULL if call.callee_name == PUSH else call.callee
        )

    def set_name(self, name: Value) -> None:
        self._call.set_operand(5, name)

    def drop_mapper(self) -> None:
        self._call.set_operand(6, self._module.function(PUSH))


class Arrays:
    """One directive's arguments. `call` is the one that passes them to the runtime."""

    def __init__(self, module: Module, begins: Value, call: Value, constants: list[Value]) -> None:
        self.module = module
        self.call = call
        self.types, self.names, self.sizes = (
            next((each for each in constants if each.name.startswith(prefix)), _NULL)
            for prefix in (".offload_maptypes", ".offload_mapnames", ".offload_sizes")
        )
        self._begins = begins
        self.stores = [element_stores(each) for each in (begins.previous, begins, begins.next)]

    @property
    def is_update(self) -> bool:
        return self.call.callee_name in UPDATES

    @property
    def line(self) -> int:
        return line_of(self.call)

    def repair(self, fault: str, subject: str) -> Repair:
        origin = kernel_origin(self.kernel)
        return Repair(fault, subject, self.call.file, origin[1] if origin else self.line)

    @property
    def kernel(self) -> str:
        """Its symbol. Empty for a data directive."""
        return kernel_of(self.call) if self.call.callee_name == LAUNCH else ""

    def variable_sizes(self, builder: Builder) -> Value:
        """The local array of the rows' sizes. If all were constant, it replaces their global."""
        mappers, constants = self._begins.next, self.sizes
        if not mappers.next.name.startswith(".offload_sizes"):
            local = builder.after(mappers).alloca(constants.initializer.type, 1, ".offload_sizes")
            for user in [each for each in constants.users() if each.function == local.function]:
                user.set_operand(user.operands.index(constants), local)
            builder.store(constants.initializer, local)
        return mappers.next

    def rows(self) -> list[DirectiveRow]:
        return [DirectiveRow(self, index) for index in sorted(self.stores[1])]

    def parameters(self) -> list[DirectiveRow]:
        return [row for row in self.rows() if row.bits & PARAMETER]

    def last_call(self) -> Value:
        """In the function that has the directive: `call`, or the one that hands over its task."""
        stores = self.stores[1]
        for each in onwards(stores[max(stores)]):
            if each == self.call or (each.is_call and each.callee_name in _ENDS_OF_TASKS):
                return each
        return _NULL


def line_of(call: Value) -> int:
    """Flang's call may carry the line of another statement, but its ident is right."""
    ident = call.operand(0)
    text = ident.kind == ValueKind.GLOBAL and constant_string(ident.initializer.element(4))
    return fields_of(text.decode(errors="replace"))[2] if text else call.line


def directives(module: Module) -> Iterator[Arrays]:
    if not any(function.name.startswith("__tgt_target") for function in module.functions()):
        return
    for function in module.definitions():
        for begins in function.instructions():
            if begins.opcode == Opcode.ALLOCA and begins.name.startswith(".offload_ptrs"):
                stores = element_stores(begins)
                constants: list[Value] = []
                call = _runtime_call(stores[max(stores)], constants) if stores else _NULL
                if call and (arrays := Arrays(module, begins, call, constants)).types:
                    yield arrays


def _runtime_call(start: Value, constants: list[Value]) -> Value:
    """The next one from here, which may be in a task. Adds the globals that are used on the way."""
    for instruction in onwards(start):
        operands = instruction.operands
        constants += [each for each in operands if each.kind == ValueKind.GLOBAL]
        if instruction.opcode in Opcode.CALLS:
            if instruction.callee_name.startswith("__tgt_target"):
                return instruction
            inner = operands[5] if instruction.callee_name in _TASKS else instruction.callee
            is_outlined = inner.kind == ValueKind.FUNCTION and ".omp" in inner.name
            blocks = inner.blocks() if is_outlined else []
            if blocks and (call := _runtime_call(blocks[0].first, constants)):
                return call
    return _NULL


def onwards(instruction: Value) -> Iterator[Value]:
    """Along one path, which takes the first new block at each branch."""
    seen = {instruction.block}
    while instruction:
        yield instruction
        following = instruction.next
        if not following and (blocks := [b for b in instruction.block.successors if b not in seen]):
            seen.add(blocks[0])
            following = blocks[0].first
        instruction = following


def mapper_rows(module: Module, mapper: Value) -> list[MapperRow]:
    """Those of one element, without the row that spans an array of them."""
    return [
        MapperRow(module, call)
        for call in mapper.instructions()
        if call.opcode == Opcode.CALL
        and (call.callee_name == PUSH or call.callee_name.startswith(MAPPER_PREFIX))
        and call.operand(4).opcode == Opcode.PHI
    ]
