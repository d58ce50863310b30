"""The little code behind the interfaces of fortran_mpi.py, so that they need no library."""

import contextlib

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, Predicate
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

# How the name of each operator's function for a type of handles begins.
COMPARISONS = {"==": "tofrom_same_", "/=": "tofrom_other_"}
_PREDICATES = {"==": Predicate.EQUAL, "/=": Predicate.NOT_EQUAL}


def complete(module: Module) -> None:
    with contextlib.closing(Builder(module)) as builder:
        for function in [each for each in module.functions() if each.is_declaration]:
            name = function.name
            for operator, prefix in COMPARISONS.items():
                for call in function.calls() if name.startswith(prefix) else []:
                    _compare(builder, call, _PREDICATES[operator])
            for call in function.calls() if name.startswith("mpi_") and name.endswith("_") else []:
                _supply_error_code(builder, call)


def _compare(builder: Builder, call: Value, predicate: int) -> None:
    builder.before(call)
    left, right = (builder.load(builder.module.integer_type(32), each) for each in call.arguments)
    call.replace_with(
        builder.resize(builder.compare(predicate, left, right), call.type, signed=False)
    )
    call.erase()


def _supply_error_code(builder: Builder, call: Value) -> None:
    """In `mpi_f08` it is optional. It comes last, but for the lengths of strings."""
    module = builder.module
    pointers = [at for at, each in enumerate(call.arguments) if each.type == module.pointer_type]
    if not pointers or call.type != module.void_type:
        return
    code = call.operand(pointers[-1])
    if code.opcode != Opcode.ALLOCA:
        entry = call.function.blocks()[0].first
        spare = builder.before(entry).alloca(module.integer_type(32), 1, "tofrom.ierror")
        is_absent = builder.before(call).compare(Predicate.EQUAL, code, module.null)
        call.set_operand(pointers[-1], builder.select(is_absent, spare, code))
