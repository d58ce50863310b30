"""Telling the kernel runtime how it may divide each loop. native/kernel/loops.c does that.

A parallel region that is only a loop, and cannot tell its threads apart, may run as a few long
blocks. Any other loop may be dealt in turn, as on a GPU. For a CPU, Clang asks for one block of
iterations and runs it, so we make it come back for more.
"""

import contextlib
import re
from collections.abc import Iterator

from tofrom.native import layout
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.queries import constant_string
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.thread_uses import ThreadUse, ThreadUses

_BEGIN = "__kmpc_for_static_init_"
_END = "__kmpc_for_static_fini"
_KIND, _BOUNDS = 2, slice(3, 7)
_DISTRIBUTE_KINDS = (91, 92)
_BODY_OF_FORK = {"__kmpc_fork_call": 2, "__kmpc_parallel_60": 5, "__kmpc_parallel_51": 5}
_LOOP = re.compile(r"__kmpc_(for_static_init|dispatch_init|(distribute_)?for_static_loop)_")
_OUTLINED = re.compile(r"\.omp_outlined|\.\.omp_par")


def announce(module: Module, front_end: FrontEnd) -> None:
    uses, reducing = ThreadUses(), _functions_that_reduce(module)
    with contextlib.closing(Builder(module)) as builder:
        hooks = Hooks(builder)
        _announce_regions(hooks, uses, reducing)
        if front_end.job.is_flang:
            _announce_flang_loops(hooks, uses, reducing)
        else:
            _announce_static_loops(hooks, uses, reducing, front_end)


def _functions_that_reduce(module: Module) -> set[Value]:
    """With the other parts of their regions, which the compilers may have outlined once more."""
    calls = module.calls_to("__kmpc_reduce") + module.calls_to("__kmpc_reduce_nowait")
    found = {call.function for call in calls}
    for function in list(found):
        found.update(call.function for call in function.calls() if _OUTLINED.search(function.name))
        found.update(_parts_of(function))
    return found


def _parts_of(function: Value) -> Iterator[Value]:
    yield function
    for call in function.instructions():
        if call.is_call and _OUTLINED.search(call.callee_name):
            yield from _parts_of(call.callee)


def _announce_regions(hooks: Hooks, uses: ThreadUses, reducing: set[Value]) -> None:
    for name, position in _BODY_OF_FORK.items():
        for fork in hooks.module.calls_to(name):
            body = fork.operand(position)
            if body.kind == ValueKind.FUNCTION and _is_one_loop(fork, body):
                is_blind = uses.of(body) is ThreadUse.NONE
                traits = layout.LOOP_IS_WHOLE_REGION | layout.LOOP_IS_BLIND * is_blind
                traits |= layout.LOOP_REDUCES * (body in reducing)
                hooks.builder.before(fork)
                hooks.call("announce_region", hooks.module.i32(traits))


def _is_one_loop(fork: Value, body: Value) -> bool:
    """Whether the region and its loop come from one combined directive."""
    calls = (each for part in _parts_of(body) for each in part.instructions() if each.is_call)
    loops = [each for each in calls if _LOOP.match(each.callee_name)]
    if len(loops) != 1:
        return False
    is_composite = "distribute_for" in loops[0].callee_name or any(
        each.name == ".previous.lb." for each in body.parameters
    )
    return is_composite or 0 != fork.line == loops[0].line


def _announce_flang_loops(hooks: Hooks, uses: ThreadUses, reducing: set[Value]) -> None:
    module = hooks.module
    for function in [each for each in module.functions() if "_static_loop_" in each.name]:
        for loop in function.calls():
            if traits := _traits_of(loop.function, uses, reducing):
                hooks.builder.before(loop)
                hooks.call("announce_loop", module.i32(traits), module.null)


def _traits_of(function: Value, uses: ThreadUses, reducing: set[Value]) -> int:
    """Those that all of a function's loops have."""
    asks = uses.of(function) is ThreadUse.ASKS
    return layout.LOOP_ASKS_THREAD * asks | layout.LOOP_REDUCES * (function in reducing)


def _announce_static_loops(
    hooks: Hooks, uses: ThreadUses, reducing: set[Value], front_end: FrontEnd
) -> None:
    ends = hooks.module.calls_to(_END)
    known_ends = set(ends)
    for function in dict.fromkeys(end.function for end in ends):
        calls = [
            each
            for each in function.instructions()
            if each in known_ends or (each.is_call and each.callee_name.startswith(_BEGIN))
        ]
        # A loop that can be cancelled has a second end.
        if [each in known_ends for each in calls] == [False, True] * (len(calls) // 2):
            common = _traits_of(function, uses, reducing)
            for begin, end in zip(calls[::2], calls[1::2], strict=True):
                traits = (
                    layout.LOOP_MAY_BE_DEALT * _may_deal(begin, front_end)
                    | layout.LOOP_FEEDS_THREADS * _feeds_parallel_loop(begin)
                    | common
                )
                _come_back_for_more(hooks, begin, end, traits)


def _feeds_parallel_loop(begin: Value) -> bool:
    return begin.arguments[_BOUNDS][1].name.startswith(".omp.comb.")


def _may_deal(begin: Value, front_end: FrontEnd) -> bool:
    """`schedule(static)` promises each thread one block, but is compiled like no clause at all."""
    ident = begin.operand(0)
    text = constant_string(ident.initializer.operands[-1]) if ident.is_constant_global else None
    fields = (text or b"").decode(errors="surrogateescape").split(";")
    is_known = len(fields) > 3 and fields[3].isdigit()
    found = front_end.source.directives_at(fields[1], int(fields[3])) if is_known else []
    clause = "dist_schedule" if begin.operand(_KIND).integer in _DISTRIBUTE_KINDS else "schedule"
    return bool(found) and not any(each.clauses_named(clause) for each in found)


def _come_back_for_more(hooks: Hooks, begin: Value, end: Value, traits: int) -> None:
    builder, module = hooks.builder, hooks.module
    builder.before(begin.function.blocks()[0].first)
    share = builder.alloca(module.size_type, layout.SHARE_WORDS, ".omp.share")
    builder.before(begin)
    hooks.call("announce_loop", module.i32(traits), share)
    first = begin.next
    builder.split_before(first)
    last_block = builder.split_before(end)
    jump = last_block.terminator
    builder.before(jump)
    arguments = [share, *begin.arguments[_BOUNDS]]
    has_more = hooks.call("next_chunk", *arguments, result=module.integer_type(1))
    module.promise_no_capture(has_more.callee)
    builder.branch(has_more, first.block, end.block)
    jump.erase()
