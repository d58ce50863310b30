"""`depend` on data directives and on `taskwait`, which Flang refuses.

An empty task takes the clauses. An undeferred one makes the thread wait for them. If the directive
says `nowait`, its own task then gets the same dependences in the IR.
"""

import contextlib
from collections.abc import Iterator

from tofrom.toolchain.faults import markers, rows, wording
from tofrom.toolchain.faults.wording import Rewrite, omp
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.preprocessed import Preprocessed

_DIRECTIVES = ("target update", "target enter data", "target exit data", "taskwait")
_MARKER = "same_dependences"
_TASK = 2  # the argument of a call that submits one
_ANY_DEVICE = -1


def move_to_tasks(source: Preprocessed) -> Iterator[Rewrite]:
    for directive in source.directives:
        clauses = directive.clauses_named("depend") if directive.name in _DIRECTIVES else []
        if not clauses:
            continue
        is_deferred = bool(directive.clauses_named("nowait"))
        task = omp("task", *wording.texts_of(source, clauses), "if(.false.)" * (not is_deferred))
        if directive.name == "taskwait":
            edits = [wording.replacing(directive, task, omp("end task"))]
        else:
            start = wording.marker(_MARKER) * is_deferred
            edits = [wording.before(directive, *start, task, omp("end task"))]
            edits += map(wording.dropping, clauses)
        yield wording.rewrite(source, directive, "depend-on-data-directive", directive.name, *edits)


def hand_on(module: Module) -> None:
    """The empty task stays, since the dependences hold even if an `if` clause is false."""
    with contextlib.closing(Builder(module)) as builder:
        for marker in markers.calls(module, _MARKER):
            empty = _next_call(marker, "__kmpc_omp_task_with_deps")
            own = _next_call(empty, "__kmpc_omp_task")
            builder.before(own).call(empty.callee, own.arguments + empty.arguments[_TASK + 1 :])
            _allocate_like(builder, empty.operand(_TASK), own.operand(_TASK))
            own.erase()
            markers.erase(marker)


def _next_call(start: Value, name: str) -> Value:
    return next(each for each in rows.onwards(start) if each.is_call and each.callee_name == name)


def _allocate_like(builder: Builder, allocation: Value, model: Value) -> None:
    """The race checks take a host task for a wait, but follow a target task's dependences."""
    arguments = [*allocation.arguments, builder.module.i64(_ANY_DEVICE)]
    allocation.replace_with(builder.before(allocation).call(model.callee, arguments))
    allocation.erase()
