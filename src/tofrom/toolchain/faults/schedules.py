"""`ordered` and the chunk sizes of a loop in a kernel, of which Flang tells the runtime nothing.

On the device's side each such loop's body begins with a call that has the clauses' values. We move
their computation out of the body, into the arguments that the runtime has for them.
"""

import contextlib
from collections.abc import Iterator

from tofrom.errors import Miscompiled
from tofrom.source.directives import WrittenDirective
from tofrom.toolchain.faults import markers, wording
from tofrom.toolchain.faults.loop_nests import controls_of
from tofrom.toolchain.faults.wording import Rewrite
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.preprocessed import Preprocessed
from tofrom.toolchain.side import DeviceNotes, Repair
from tofrom.toolchain.thread_uses import ThreadUse, ThreadUses

_MARKER = "schedule"
_ONE_BLOCK_EACH, _ONE_BLOCK_A_TEAM = -1, -2
_CAPTURED, _COUNT, _THREADS = 2, 3, 4
# The arguments that take a team's and a thread's chunk size.
_CHUNKS = {
    "__kmpc_for_static_loop": (None, 5),
    "__kmpc_distribute_static_loop": (4, None),
    "__kmpc_distribute_for_static_loop": (5, 6),
}
_PURE = (
    Opcode.ARITHMETIC
    | Opcode.CASTS
    | {*(Opcode.LOAD, Opcode.ELEMENT_POINTER, Opcode.SELECT, Opcode.COMPARE_INTEGERS)}
)


def mark_loops(source: Preprocessed) -> Iterator[Rewrite]:
    for directive in source.directives:
        values = _values_of(directive) if {"do", "distribute"} & set(directive.name.split()) else []
        if set(values) - {"0"} and (controls := controls_of(source, directive)):
            yield Rewrite(
                [wording.after(source, controls[-1].end, *wording.marker(_MARKER, *values))]
            )


def _values_of(directive: WrittenDirective) -> list[str]:
    """A team's chunk size, a thread's, and whether the loop is ordered. 0 is for no clause."""
    of_teams, of_threads = (
        wording.names_in(directive, each) for each in ("dist_schedule", "schedule")
    )
    if [each.lower() for each in of_threads] == ["static"] and "distribute" not in directive.name:
        of_threads.append(str(_ONE_BLOCK_EACH))
    if [each.lower() for each in of_teams] == ["static"]:
        of_teams.append(str(_ONE_BLOCK_A_TEAM))
    chunks = ["".join(each[1:]) or "0" for each in (of_teams, of_threads)]
    return [*chunks, str(len(directive.clauses_named("ordered")))]


def pass_to_runtime(module: Module, notes: DeviceNotes) -> None:
    found = [(each, _loop_of(each.function)) for each in markers.calls(module, _MARKER)]
    values = [(marker.arguments, loop) for marker, loop in found if loop]
    for marker, _ in found:
        markers.erase(marker)
    uses = ThreadUses()
    asks_for_team = any(each.name.startswith("omp_get_team_num") for each in module.functions())
    with contextlib.closing(Builder(module)) as builder:
        for (of_team, of_thread, is_ordered), loop in values:
            place = (loop.file, loop.line)
            team_at, thread_at = _CHUNKS[loop.callee_name.rpartition("_")[0]]
            builder.before(loop)
            # A loop that cannot tell who runs it is better left to the runtime.
            is_told_apart = uses.of(loop.function) is not ThreadUse.NONE
            is_told = is_told_apart and of_thread.integer != 0
            if team_at and of_team.integer != 0 and (asks_for_team or is_told_apart):
                _pass_chunk(builder, loop, team_at, of_team, notes)
            if thread_at and is_ordered.integer:
                loop.set_operand(thread_at, loop.operand(_COUNT))  # One thread needs no turns.
                notes.repairs.append(Repair("ignored-ordered", "", *place))
                if is_told and uses.of(loop.function) is ThreadUse.ASKS:
                    notes.warnings.append(Miscompiled("ignored-chunk", "", *place))
            elif thread_at and is_told:
                _pass_chunk(builder, loop, thread_at, of_thread, notes)


def _loop_of(body: Value) -> Value | None:
    """None if the compiler has given the runtime a loop of another kind, which needs no repair."""
    calls = (each for each in body.users() if each.is_call)
    return next((each for each in calls if each.callee_name.rpartition("_")[0] in _CHUNKS), None)


def _pass_chunk(builder: Builder, loop: Value, at: int, chunk: Value, notes: DeviceNotes) -> None:
    count = loop.operand(_COUNT)
    if chunk.integer in (_ONE_BLOCK_EACH, _ONE_BLOCK_A_TEAM):
        is_team = chunk.integer == _ONE_BLOCK_A_TEAM
        takers = _team_count(builder) if is_team else loop.operand(_THREADS)
        takers = builder.resize(takers, count.type)
        rounded_up = builder.subtract(builder.add(count, takers), count.type.constant(1))
        value: Value | None = builder.binary(Opcode.DIVIDE_UNSIGNED, rounded_up, takers)
    else:
        value = _computed_outside(builder, chunk, loop)
    if value is None:
        notes.warnings.append(Miscompiled("ignored-chunk", "", loop.file, loop.line))
        return
    loop.set_operand(at, builder.resize(value, count.type))
    # On a GPU, LLVM's runtime deals out single iterations anyway, unless it has both levels.
    if chunk.integer != 1 or "distribute_for" in loop.callee_name:
        notes.repairs.append(Repair("ignored-chunk", "", loop.file, loop.line))


def _team_count(builder: Builder) -> Value:
    module = builder.module
    return builder.call(module.declare("omp_get_num_teams", module.i32(0).type, []), [])


def _computed_outside(builder: Builder, value: Value, loop: Value) -> Value | None:
    """The same computation before the loop, if it takes only what the body is handed."""
    if value.kind == ValueKind.ARGUMENT:
        return loop.operand(_CAPTURED) if value == value.owner.parameters[-1] else None
    if not value.opcode:
        return value
    if value.opcode not in _PURE:
        return None
    operands = [_computed_outside(builder, each, loop) for each in value.operands]
    if None in operands:
        return None
    copy = builder.clone(value, loop.location)
    for index, operand in enumerate(filter(None, operands)):
        copy.set_operand(index, operand)
    return copy
