"""In a kernel, Flang leaves out the barrier that ends a `do` construct."""

import contextlib
from collections.abc import Iterator

from tofrom.toolchain.faults import wording
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.preprocessed import Preprocessed
from tofrom.toolchain.side import Repair

_LOOP = "__kmpc_for_static_loop_"


def add_barriers(module: Module, front_end: FrontEnd) -> Iterator[Repair]:
    loops = [
        call for each in module.functions() if each.name.startswith(_LOOP) for call in each.calls()
    ]
    with contextlib.closing(Builder(module)) as builder:
        for loop in loops:
            if _has_more_to_do(loop) and not _says_nowait(front_end.source, loop):
                _add_barrier(builder, loop)
                if not _is_whole_region(front_end.source, loop):
                    yield Repair("missing-barrier", "", loop.file, loop.line)


def _has_more_to_do(loop: Value) -> bool:
    """Not if a barrier comes next, or the end of a parallel region, which is one."""
    instruction = loop.next
    while not instruction.next and len(instruction.block.successors) == 1:
        instruction = instruction.block.successors[0].first
    if instruction.opcode == Opcode.RETURN:
        return "omp_par" not in loop.function.name
    return not (instruction.is_call and instruction.callee_name == "__kmpc_barrier")


def _is_whole_region(source: Preprocessed, loop: Value) -> bool:
    """Then all that follows the loop is the compiler's own code, such as that of a reduction."""
    return any("parallel" in each.name for each in source.directives_at(loop.file, loop.line))


def _says_nowait(source: Preprocessed, loop: Value) -> bool:
    ends = [each for each in source.directives if each.name.startswith("end")]
    may_end_so = any(each.clauses_named("nowait") for each in ends)
    for directive in source.directives_at(loop.file, loop.line):
        found = wording.region(source, directive) if may_end_so else None
        closing = wording.closing_of(source, found) if found else None
        if any(each and each.clauses_named("nowait") for each in (directive, closing)):
            return "parallel" not in directive.name and not directive.name.startswith("target")
    return False


def _add_barrier(builder: Builder, loop: Value) -> None:
    module, number = builder.module, builder.module.integer_type(32)
    ask = module.declare("__kmpc_global_thread_num", number, [module.pointer_type])
    barrier = module.declare("__kmpc_barrier", module.void_type, [module.pointer_type, number])
    module.add_attribute(barrier, "convergent")
    ident = loop.operand(0)
    builder.after(loop).call(barrier, [ident, builder.call(ask, [ident])])
