"""Clang's description of a strided section does not say reliably where it starts or ends.

It drops leading subscripts, counts offsets in rows of unknown size, and may not give the number
of dimensions. But it first stores the address of the section's first element, and then overwrites
it with that of the description. We pass both, in a record that abi/strides.py reads.
"""

from tofrom.native.layout import STRIDED_RECORD_MARK
from tofrom.toolchain.faults import notes
from tofrom.toolchain.faults.rows import UPDATES
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, Predicate
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import Repair

_DIMENSION_SIZE = 24
_DIMENSION_TYPE = "struct.descriptor_dim"


def repair(module: Module) -> None:
    if not any(module.calls_to(name) for name in UPDATES):
        return
    builder = Builder(module)
    for function in module.definitions():
        for variable in function.blocks()[0].instructions():
            if variable.opcode == Opcode.ALLOCA and _is_description(variable):
                for store in list(variable.users()):
                    if store.opcode == Opcode.STORE and store.operand(0) == variable:
                        _pass_record(module, builder, variable, store)
    builder.close()


def _is_description(variable: Value) -> bool:
    element = variable.allocated_type.array_element
    return bool(element) and element.struct_name.startswith(_DIMENSION_TYPE)


def _pass_record(module: Module, builder: Builder, description: Value, store: Value) -> None:
    first = _value_stored_before(store, store.operand(1).base.name)
    if first is None:
        return
    count = module.size_of(description.allocated_type) // _DIMENSION_SIZE
    fields = [module.i64(STRIDED_RECORD_MARK), module.i64(count), first, description]
    record = builder.before(description).alloca(module.size_type, len(fields), "tofrom.section")
    builder.before(store)
    for index, field in enumerate(fields):
        builder.store(field, builder.element_pointer(module.size_type, record, [module.i32(index)]))
    store.set_operand(0, record)
    base = _value_stored_before(store, ".offload_baseptrs") or first
    is_offset = builder.compare(Predicate.NOT_EQUAL, first, base)
    notes.add_if(builder, Repair("lost-start", "", store.file, store.line), is_offset)


def _value_stored_before(store: Value, array: str) -> Value | None:
    """In the same element of the array whose name begins so."""
    slot = store.operand(1)
    earlier = store.previous
    while earlier:
        other = earlier.operand(1) if earlier.opcode == Opcode.STORE else None
        if other and other.base.name.startswith(array) and other.operands[1:] == slot.operands[1:]:
            return earlier.operand(0)
        earlier = earlier.previous
    return None
