"""How a directive can name all of an array in one procedure, and so in its callers and callees."""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Node

from tofrom.source.syntax import descendants
from tofrom.source.whole.phrases import (
    Phrase,
    bare,
    enclosed,
    expansions,
    names_of,
    phrase_of,
    spelled,
    substituted,
    writes_to,
)
from tofrom.source.whole.procedures import Name, Procedure, declaration_around
from tofrom.source.whole.program import Call, Program


class View(NamedTuple):
    """`length` is None where the base says it, as in Fortran, or where nothing does.

    The rows of a table have the header of a `loop` over them.
    """

    base: Phrase
    length: Phrase | None = None
    is_whole: bool = False  # the base alone stands for all the elements
    loop: Phrase = ()
    element: str = ""  # their type, where it is known
    pointer: str = ""  # a new variable for the base, since a clause cannot have `v.data()`

    @property
    def names(self) -> set[Name]:
        return names_of((*self.base, *(() if self.is_whole else self.length or ()), *self.loop))

    @property
    def item(self) -> str:
        base = self.pointer or spelled(self.base)
        return base if self.is_whole else f"{base}[0:{spelled(bare(self.length or ()))}]"

    def at(self, program: Program, procedure: Procedure, offset: int) -> View | None:
        """Itself, or the same in other words, if it can be written at that place."""
        for length in (
            [self.length] if self.is_whole or not self.length else expansions(self.length)
        ):
            view = self._replace(length=length)
            is_known = view.is_whole or (
                length is not None and bool(view.pointer or view.base[-1] != ")")
            )
            if is_known and all(program.is_visible(procedure, e, offset) for e in view.names):
                return view
        return None


def passed_down(view: View, call: Call) -> View:
    """In the callee's words, as far as it has any."""
    table: dict[Phrase, Phrase] = {}
    for parameter, argument in call.arguments.items():
        given = phrase_of(call.caller, argument)
        if writes_to(call.callee, parameter) and not call.callee.file.is_fortran:
            continue
        if not _lacks_extent(call.callee, parameter):
            table.setdefault(given, (parameter,))
        if given[:1] == ("&",):
            table.setdefault((*given[1:], "."), (parameter, "->"))
    base = substituted(view.base, table)
    is_whole = view.is_whole and (call.callee.file.is_fortran or base == view.base)
    length = _translated(view.length, table, call.caller)
    return View(base, length, is_whole, substituted(view.loop, table), view.element)


def passed_up(view: View, call: Call, result: dict[Phrase, Phrase]) -> View:
    """In the caller's words. `result` says what becomes of the variable that the callee returns."""
    table = dict(result)
    for parameter, argument in call.arguments.items():
        given = phrase_of(call.caller, argument)
        is_array = parameter in view.base or call.callee.file.is_fortran
        if is_array or not writes_to(call.callee, parameter):
            table[(parameter,)] = enclosed(given)
        if given[:1] == ("&",):
            table[(parameter, "->")] = (*given[1:], ".")
            table[("*", parameter)] = given[1:]
    length = _translated(view.length, table, call.callee)
    base, loop = bare(substituted(view.base, table)), substituted(view.loop, table)
    return View(base, length, view.is_whole, loop)


def _translated(
    length: Phrase | None, table: dict[Phrase, Phrase], source: Procedure
) -> Phrase | None:
    options = (substituted(each, table) for each in (expansions(length) if length else ()))
    is_kept = source.has_internal_procedures
    return next(
        (e for e in options if is_kept or all(n.owner is not source for n in names_of(e))), None
    )


def declaration_of_name(name: Name) -> Node | None:
    """The name in a local variable's last declaration."""
    declared = name.owner.locals.get(name.key, []) if name.owner else []
    return next((node for node, _ in declared if node.start_byte == name.declared), None)


def _lacks_extent(callee: Procedure, parameter: Name) -> bool:
    """An assumed-size dummy, or a pointer to `void`, cannot stand in a clause."""
    node = declaration_of_name(parameter)
    if node is None or node.parent is None:
        return True
    if callee.file.is_fortran:
        shapes = [node.parent, *declaration_around(node).children_by_field_name("attribute")]
        sized = (each for each in shapes if each.type != "variable_declaration")
        return any(part.type == "assumed_size" for each in sized for part in descendants(each))
    kind = declaration_around(node).child_by_field_name("type")
    return kind is not None and kind.text == b"void"
