"""Letting --races deal a static loop's iterations in turn, as a GPU does.

For a CPU, Clang asks for one block of iterations and runs it. We make it come back for more.
Without --races there never is more.
"""

from tofrom.source.directives import directive_at
from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.ir.values import Value

_BEGIN = "__kmpc_for_static_init_"
_END = "__kmpc_for_static_fini"
_BOUNDS = slice(3, 6)


def come_back_for_more(hooks: Hooks) -> None:
    ends = hooks.module.calls_to(_END)
    for function in dict.fromkeys(end.function for end in ends):
        calls = [
            each
            for each in function.instructions()
            if each in ends or (each.is_call and each.callee_name.startswith(_BEGIN))
        ]
        # A loop that can be cancelled has a second end.
        if [each in ends for each in calls] == [False, True] * (len(calls) // 2):
            for begin, end in zip(calls[::2], calls[1::2], strict=True):
                if not _feeds_parallel_loop(begin):
                    _repeat(hooks, begin, end)


def _feeds_parallel_loop(begin: Value) -> bool:
    """Then a team keeps its block, which its threads share out."""
    return begin.arguments[_BOUNDS][1].name.startswith(".omp.comb.")


def _may_deal(begin: Value) -> bool:
    """`schedule(static)` promises each thread one block, but is compiled like no clause at all."""
    ident = begin.operand(0)
    text = ident.initializer.operands[-1].constant_string if ident.is_constant_global else None
    fields = (text or b"").decode(errors="surrogateescape").split(";")
    is_known = len(fields) > 3 and fields[3].isdigit()
    directive = directive_at(fields[1], int(fields[3])) if is_known else None
    if directive is None:
        return False
    is_distribute = not {"for", "sections"} & set(directive.name.split())
    return not directive.clauses_named("dist_schedule" if is_distribute else "schedule")


def _repeat(hooks: Hooks, begin: Value, end: Value) -> None:
    builder, truth = hooks.builder, hooks.module.integer_type(1)
    builder.before(begin)
    hooks.call("announce_loop", hooks.module.i32(_may_deal(begin)))
    first = begin.next
    builder.split_before(first)
    last_block = builder.split_before(end)
    jump = last_block.terminator
    builder.before(jump)
    has_more = hooks.call("next_chunk", *begin.arguments[_BOUNDS], result=truth)
    hooks.module.promise_no_capture(has_more.callee)
    builder.branch(has_more, first.block, end.block)
    jump.erase()
