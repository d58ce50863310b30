"""A list item for all that a C pointer leads to, from its allocation, wherever that is."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from tofrom.source.files import SourceFile
from tofrom.source.syntax import key_of, operands
from tofrom.source.whole.arrays import Array, arrays_in
from tofrom.source.whole.lengths import why_unsteady
from tofrom.source.whole.phrases import phrase_of, spelled, writes_to
from tofrom.source.whole.program import Program
from tofrom.source.whole.tracing import Scope, Trace
from tofrom.source.whole.views import View, passed_down


def allocated_section(
    file: SourceFile, offset: int, name: str, program: Program | None = None
) -> str | None:
    """If all the allocations that may reach it there give the same one. By default, the file's."""
    items = set()
    for array, trace in [] if file.is_fortran else _traces_of(program or _program_of(file)):
        wanted = trace.scopes_knowing(file, offset, name)
        is_later = (
            trace.root in wanted
            and array.maker is array.home
            and array.birth is not None
            and array.birth.start_byte > offset
        )
        for scope, view in _views(trace.root, array.view, ()) if wanted and not is_later else ():
            if scope in wanted:
                is_steady = not why_unsteady(array, trace, array.view)
                items.add(_item_at(scope, view, offset, name) if is_steady else None)
    return items.pop() if len(items) == 1 else None


@functools.lru_cache(maxsize=4)
def _program_of(file: SourceFile) -> Program:
    return Program([file])


@functools.lru_cache(maxsize=4)
def _traces_of(program: Program) -> list[tuple[Array, Trace]]:
    arrays = (each for each in arrays_in(program) if not each.view.loop)
    return [(each, Trace(program, each.shape, each.home)) for each in arrays]


def _views(scope: Scope, view: View, callers: tuple[Scope, ...]) -> Iterator[tuple[Scope, View]]:
    yield scope, view
    for touch in scope.touches:
        if touch.call and touch.inner and touch.inner not in callers:
            yield from _views(touch.inner, passed_down(view, touch.call), (*callers, scope))


def _item_at(scope: Scope, view: View, offset: int, name: str) -> str | None:
    """The name must be the array's own, or that of a variable that only ever holds it."""
    procedure, file = scope.procedure, scope.procedure.file
    variable = procedure.name_in(name, offset)
    values = [phrase_of(procedure, operands(each)[-1]) for each in writes_to(procedure, variable)]
    if values == [view.base] and name.isidentifier():
        view = view._replace(base=(variable,), is_whole=False)
    elif len(values) > 1 or key_of(file, spelled(view.base)) != key_of(file, name):
        return None
    seen = view.at(scope.trace.program, procedure, offset)
    return seen and seen.item
