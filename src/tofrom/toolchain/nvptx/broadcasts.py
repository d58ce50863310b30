"""`copyprivate`, whose variables lie on stacks that a GPU's other threads cannot reach.

The compiler passes a function that copies them. If that only moves bytes, we read the sizes from
it, and have the runtime pass each variable through the team's memory.
"""

from tofrom.toolchain.instrument.launches import element_stores
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.queries import is_copy
from tofrom.toolchain.ir.values import Value


def replace_calls(builder: Builder) -> None:
    """What is left is refused when the image is linked."""
    module = builder.module
    for call in module.calls_to("__kmpc_copyprivate"):
        *_, listed, copier, is_source = call.arguments
        sizes = _sizes_copied(module, copier) if copier.kind == ValueKind.FUNCTION else []
        # Clang passes a list of addresses, and Flang the address of one variable.
        stores = element_stores(listed.base) if "cpr_list" in listed.base.name else {}
        addresses = [stores[at].operand(0) for at in sorted(stores)] or [listed]
        if len(sizes) == len(addresses):
            for address, size in zip(addresses, sizes, strict=True):
                broadcast(builder.before(call), address, module.i64(size), is_source)
            call.erase()


def broadcast(builder: Builder, address: Value, size: Value, is_source: Value) -> None:
    module = builder.module
    arguments = [address, size, builder.to_size(is_source)]
    hook = module.declare("__tofrom_broadcast", module.void_type, [each.type for each in arguments])
    module.add_attribute(hook, "convergent")
    builder.call(hook, arguments)


def _sizes_copied(module: Module, copier: Value) -> list[int]:
    """There are none if it has a loop, or calls anything."""
    sizes = []
    for each in copier.instructions() if len(copier.blocks()) == 1 else ():
        if is_copy(each):
            goal, size = each.operand(0), each.operand(2).integer or 0
        elif each.opcode == Opcode.STORE:
            goal, size = each.operand(1), module.bytes_accessed(each.operand(0).type)
        elif each.is_call:
            return []
        else:
            continue
        if goal.base.opcode != Opcode.ALLOCA:
            sizes.append(size)
    return sizes
