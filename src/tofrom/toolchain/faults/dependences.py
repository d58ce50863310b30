"""`depend` on data directives and on `taskwait`, which Flang refuses.

An empty task takes the clauses. An undeferred one makes the thread wait for them. If the directive
says `nowait`, its own task then gets the same dependences in the IR.
"""

import contextlib
import itertools
from collections.abc import Iterator

from tofrom.toolchain.faults import markers, rows, wording
from tofrom.toolchain.faults.wording import Rewrite, omp
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.preprocessed import Preprocessed

_DIRECTIVES = ("target update", "target enter data", "target exit data", "taskwait")
_MARKER, _END = "same_dependences", "end_of_dependences"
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
            edits += [wording.after(source, directive.end, *wording.marker(_END))] * is_deferred
        yield wording.rewrite(source, directive, "depend-on-data-directive", directive.name, *edits)


def hand_on(module: Module) -> None:
    """The empty task stays, since the dependences hold even if an `if` clause is false."""
    starts, ends = markers.calls(module, _MARKER), set(markers.calls(module, _END))
    with contextlib.closing(Builder(module)) as builder:
        for start in starts:
            between = itertools.takewhile(lambda each: each not in ends, rows.onwards(start))
            calls = {each.callee_name: each for each in between if each.is_call}
            empty = calls["__kmpc_omp_task_with_deps"]
            _make_target_task(builder, empty.operand(_TASK))
            if own := calls.get("__kmpc_omp_task"):
                builder.before(own).call(empty.callee, own.arguments + empty.arguments[_TASK + 1 :])
                own.erase()
    for marker in (*starts, *ends):
        markers.erase(marker)


def _make_target_task(builder: Builder, allocation: Value) -> None:
    """The race checks take a host task for a wait, but follow a target task's dependences."""
    module = builder.module
    arguments = [*allocation.arguments, module.i64(_ANY_DEVICE)]
    types = [each.type for each in arguments]
    function = module.declare("__kmpc_omp_target_task_alloc", module.pointer_type, types)
    allocation.replace_with(builder.before(allocation).call(function, arguments))
    allocation.erase()
