"""Telling the runtime which data directives belong to a `target data` region.

A region makes the same two calls as `enter data` and `exit data`, but both get the same arrays.
"""

from tofrom.native.layout import MARK_REGION, MARK_STANDALONE
from tofrom.toolchain.ir.enumerations import Linkage, Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_IDENT = 0
_BASES = 3


def mark(module: Module) -> None:
    begins = module.calls_to("__tgt_target_data_begin_mapper")
    ends = module.calls_to("__tgt_target_data_end_mapper")
    shared = set(map(_arrays_of, begins)) & set(map(_arrays_of, ends))
    marked: dict[tuple[Value, int], Value] = {}
    deferred = [
        *module.calls_to("__tgt_target_data_begin_nowait_mapper"),
        *module.calls_to("__tgt_target_data_end_nowait_mapper"),
    ]
    for call in [*begins, *ends, *deferred]:
        ident, arrays = call.operand(_IDENT), _arrays_of(call)
        if arrays not in shared and call in begins and not _may_return(call):
            continue  # it may be a region that the program never leaves; the source will tell
        if ident.is_constant_global and (arrays.opcode == Opcode.ALLOCA or call in deferred):
            key = (ident, MARK_REGION if arrays in shared else MARK_STANDALONE)
            if key not in marked:  # Flang gives many directives one ident
                marked[key] = _with_mark(module, *key)
            call.set_operand(_IDENT, marked[key])


def _arrays_of(call: Value) -> Value:
    return call.operand(_BASES).base


def _may_return(call: Value) -> bool:
    seen, waiting = {call.block}, [call.block]
    while waiting:
        block = waiting.pop()
        if block.terminator.opcode == Opcode.RETURN:
            return True
        waiting += set(block.successors) - seen
        seen.update(block.successors)
    return False


def _with_mark(module: Module, ident: Value, value: int) -> Value:
    rest = [ident.initializer.element(index) for index in range(1, len(ident.value_type.fields))]
    return module.add_global(
        "tofrom.ident", module.struct([module.i32(value), *rest]), Linkage.PRIVATE
    )
