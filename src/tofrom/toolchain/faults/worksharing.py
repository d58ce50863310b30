"""In a kernel, Flang leaves out the barrier that ends a `do` construct, and ignores `ordered`."""

import contextlib
import os

from tofrom.source.directives import WrittenDirective, directives_in
from tofrom.source.files import SourceFile, source_file
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_LOOP = "__kmpc_for_static_loop_"
_ORDERED = ("__kmpc_ordered", "__kmpc_end_ordered")
_BODY, _COUNT, _CHUNK = 1, 3, 5


def repair(module: Module, path: str) -> None:
    loops = [
        call for each in module.functions() if each.name.startswith(_LOOP) for call in each.calls()
    ]
    with contextlib.closing(Builder(module)) as builder:
        for loop in loops:
            _keep_order(module, loop)
            if _has_more_to_do(loop) and not _says_nowait(source_file(os.path.abspath(path)), loop):
                _add_barrier(builder, loop)


def _keep_order(module: Module, loop: Value) -> None:
    """One thread takes all the iterations, and so needs no turns."""
    body = loop.operand(_BODY)
    calls = [call for name in _ORDERED for call in module.calls_to(name) if call.function == body]
    if calls and body.kind == ValueKind.FUNCTION:
        loop.set_operand(_CHUNK, loop.operand(_COUNT))
        for call in calls:
            call.erase()


def _has_more_to_do(loop: Value) -> bool:
    """Not if a barrier comes next, or the end of a parallel region, which is one."""
    instruction = loop.next
    while not instruction.next and len(instruction.block.successors) == 1:
        instruction = instruction.block.successors[0].first
    if instruction.opcode == Opcode.RETURN:
        return "omp_par" not in loop.function.name
    return not (instruction.is_call and instruction.callee_name == "__kmpc_barrier")


def _says_nowait(file: SourceFile, loop: Value) -> bool:
    directives = directives_in(file)
    opening = next((each for each in directives if each.first_line == loop.line), None)
    return opening is not None and any(
        each.clauses_named("nowait") for each in (opening, *_end_of(file, opening))
    )


def _end_of(file: SourceFile, opening: WrittenDirective) -> list[WrittenDirective]:
    ends = [
        each
        for each in directives_in(file)
        if each.name.startswith("end") and each.clauses_named("nowait")
    ]
    if not ends:
        return []
    from tofrom.source.statements import region_of  # its parser is slow to import

    region = region_of(file, opening)
    return [each for each in ends if region and each.end == region.end]


def _add_barrier(builder: Builder, loop: Value) -> None:
    module, number = builder.module, builder.module.integer_type(32)
    ask = module.declare("__kmpc_global_thread_num", number, [module.pointer_type])
    barrier = module.declare("__kmpc_barrier", module.void_type, [module.pointer_type, number])
    module.add_attribute(barrier, "convergent")
    ident = loop.operand(0)
    builder.after(loop).call(barrier, [ident, builder.call(ask, [ident])])
