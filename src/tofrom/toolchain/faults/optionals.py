"""Optional arguments in Flang's kernels.

A scalar is passed by value. So the host reads an absent one through its null address, and the
kernel finds its own copy present. We pass a value that stands for absence, and give the kernel a
null address wherever it asks `present` or hands the argument on.

For an argument with a descriptor, Flang maps a local copy of that, which it leaves undefined
if the argument is absent. We pass a null address then, as Flang does for other arrays.
"""

import contextlib

from tofrom.abi.derived_types import LARGEST_DESCRIPTOR
from tofrom.toolchain.faults import notes, rows
from tofrom.toolchain.instrument.launches import LAUNCH, stores_through
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, Predicate, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.queries import is_copy
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX, Repair

_ABSENT = 0x7FF4_AB5E_7F03_0C1D  # as a real, a signalling NaN that no arithmetic gives
_NULL = Value(0)


def pass_absence(module: Module) -> None:
    _pass_absent_scalars(module)
    with contextlib.closing(Builder(module)) as builder:
        _pass_absent_arrays(builder)


def _pass_absent_arrays(builder: Builder) -> None:
    uses: dict[Value, list[tuple[Value, int]]] = {}
    returning: dict[rows.Arrays, list[Value]] = {}
    for arrays in rows.directives(builder.module):
        for row in arrays.rows():
            local = row.base.base
            if row.bits & rows.RETURNED:
                returning.setdefault(arrays, []).append(local)
            if local.opcode == Opcode.ALLOCA and local.allocated_type.is_descriptor:
                uses.setdefault(local, []).extend([(row.base_store, 0), (row.begin_store, 0)])
    optional: set[Value] = set()
    for local, operands in uses.items():
        for call in local.users():  # the host's version of the kernel
            if call.opcode == Opcode.CALL and call.callee_name.startswith(KERNEL_PREFIX):
                operands.append((call, call.arguments.index(local)))
        if guards := list(filter(None, (_guard_of_copy(user, local) for user in local.users()))):
            _null_unless_copied(builder, local, guards, operands)
            optional.add(local)
    for arrays, descriptors in returning.items():
        if optional.intersection(descriptors):
            _read_no_absent_bounds(builder, arrays)


def _guard_of_copy(copy: Value, local: Value) -> Value:
    """The branch that skips a copy into `local` if its source is null."""
    branches = list(copy.block.value.users()) if _is_copy_into(copy, local) else []
    if len(branches) != 1 or len(branches[0].block.successors) != 2:
        return _NULL
    test = branches[0].condition
    is_test = test.opcode == Opcode.COMPARE_INTEGERS and test.predicate == Predicate.NOT_EQUAL
    is_presence = is_test and test.operand(0).opcode == Opcode.POINTER_TO_INTEGER
    # The descriptor of an allocatable or a pointer comes by way of a second copy.
    first = copy.previous if _is_copy_into(copy.previous, copy.operand(1)) else copy
    return branches[0] if is_presence and test.operand(0).operand(0) == first.operand(1) else _NULL


def _is_copy_into(copy: Value, target: Value) -> bool:
    return bool(copy) and is_copy(copy) and copy.operand(0) == target


def _null_unless_copied(
    builder: Builder, local: Value, guards: list[Value], operands: list[tuple[Value, int]]
) -> None:
    module = builder.module
    boolean = module.integer_type(1)
    flag = builder.before(local).alloca(boolean, 1, "tofrom.present")
    builder.store(boolean.constant(1), flag)
    for guard in guards:
        builder.before(guard).store(guard.condition, flag)
    for user, index in operands:
        is_present = builder.before(user).load(boolean, flag)
        user.set_operand(index, builder.select(is_present, user.operand(index), module.null))
        _note(builder, user, builder.compare(Predicate.EQUAL, is_present, boolean.constant(0)))


def _read_no_absent_bounds(builder: Builder, arrays: rows.Arrays) -> None:
    """For `use_device_addr`, the directive's own code reads the descriptor without a test."""
    module, line = builder.module, arrays.line
    words = module.array([module.i64(0)] * (LARGEST_DESCRIPTOR // 8))
    empty = module.add_global("tofrom.absent", words, Linkage.PRIVATE)
    for reader in [each for each in arrays.call.function.instructions() if each.line == line]:
        is_field = reader.opcode == Opcode.ELEMENT_POINTER and reader.indexed_type.is_descriptor
        if not is_field and not is_copy(reader):
            continue
        index = 0 if is_field else 1
        source = reader.operand(index)
        if source.kind == ValueKind.ARGUMENT or source.opcode == Opcode.PHI:
            is_absent = builder.before(reader).compare(Predicate.EQUAL, source, module.null)
            reader.set_operand(index, builder.select(is_absent, empty, source))


def _note(builder: Builder, user: Value, is_absent: Value) -> None:
    """It goes to the directive whose call of the runtime comes next."""
    calls = (
        each
        for each in rows.onwards(user)
        if each.is_call and each.callee_name.startswith("__tgt_")
    )
    if call := next(calls, None):
        line = call.line if call.callee_name == LAUNCH else rows.line_of(call)
        notes.add_if(builder, Repair("absent-optional", "", call.file, line), is_absent)


def _pass_absent_scalars(module: Module) -> None:
    """The IR does not say which arguments are optional, so this treats them all."""
    captures = [
        store
        for function in module.definitions()
        for slot in function.instructions()
        if slot.opcode == Opcode.ALLOCA and slot.name.startswith(".casted")
        for store in slot.users()
        if store.opcode == Opcode.STORE and _may_be_null(store.operand(0))
    ]
    if not captures:
        return
    placeholder = module.add_global("tofrom.absent", module.i64(_ABSENT), Linkage.PRIVATE)
    with contextlib.closing(Builder(module)) as builder:
        for store in captures:
            load, slot = store.operands
            address = load.operand(0)
            is_absent = builder.before(load).compare(Predicate.EQUAL, address, module.null)
            load.set_operand(0, builder.select(is_absent, placeholder, address))
            _note(builder, load, is_absent)
            # A short value leaves the rest of its slot as it was.
            builder.before(store)
            builder.store(builder.select(is_absent, module.i64(_ABSENT), module.i64(0)), slot)


def _may_be_null(value: Value) -> bool:
    """A dummy argument, which a parallel region or an internal procedure gets through memory."""
    address = value.operand(0) if value.opcode == Opcode.LOAD else _NULL
    return bool(address) and (address.kind == ValueKind.ARGUMENT or address.opcode == Opcode.LOAD)


def restore_absence(module: Module) -> None:
    with contextlib.closing(Builder(module)) as builder:
        for function in module.definitions():
            if function.name.startswith(KERNEL_PREFIX):  # its parallel regions' names do too
                for instruction in function.instructions():
                    for index in _operands_that_may_be_absent(instruction):
                        _null_if_absent(builder, instruction, index)


def _operands_that_may_be_absent(instruction: Value) -> range:
    if instruction.opcode == Opcode.POINTER_TO_INTEGER:
        return range(any(user.opcode == Opcode.COMPARE_INTEGERS for user in instruction.users()))
    return range(len(instruction.arguments) if calls_users_procedure(instruction) else 0)


def calls_users_procedure(instruction: Value) -> bool:
    name = instruction.callee_name if instruction.opcode == Opcode.CALL else ""
    return name.startswith("_Q") or name.endswith("_")


def _null_if_absent(builder: Builder, instruction: Value, index: int) -> None:
    module, address = builder.module, instruction.operand(index)
    if _is_copy_of_parameter(origin(address)):
        value = builder.before(instruction).load(module.size_type, address)
        is_absent = builder.compare(Predicate.EQUAL, value, module.i64(_ABSENT))
        instruction.set_operand(index, builder.select(is_absent, module.null, address))


def _is_copy_of_parameter(address: Value) -> bool:
    return address.opcode == Opcode.ALLOCA and any(
        user.opcode == Opcode.STORE
        and user.operand(0).kind == ValueKind.ARGUMENT
        and user.operand(0).type == address.type
        and user.operand(1) == address
        for user in address.users()
    )


def origin(address: Value) -> Value:
    """Follow an address back through the structs in which regions hand variables down."""
    while address.opcode == Opcode.LOAD and address.name.startswith("loadgep_"):
        field = address.operand(0)
        number = field.operands[-1].integer if field.opcode == Opcode.ELEMENT_POINTER else 0
        store = stores_through(_struct_for(address.function)).get(number or 0)
        if store is None:
            break
        address = store.operand(0)
    return address


def _struct_for(region: Value) -> Value:
    """The argument of the call that runs an outlined region, or that has the runtime run it."""
    for call in region.users():
        for argument in call.arguments if call.opcode == Opcode.CALL else []:
            source = origin(argument)  # a loop's body is handed its structs in turn
            if source.opcode == Opcode.ALLOCA and source.allocated_type.array_element:
                first = stores_through(argument).get(0)
                argument = first.operand(0) if first else argument
            if origin(argument).name.startswith("structArg"):
                return argument
    return region
