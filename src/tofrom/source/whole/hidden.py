"""Uses of an array that do not name it: in a macro, or through the whole object that holds it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple

from tofrom.source.macros import Macro
from tofrom.source.syntax import ancestors, holds, key_of, operands, text_of, words_of
from tofrom.source.whole.libraries import role_in
from tofrom.source.whole.procedures import Name, Procedure, declaration_around, last_identifier
from tofrom.source.whole.program import Program, invocation_at
from tofrom.source.whole.uses import ArrayUse, Role, use_at

_DEEPEST: Final = 4
_PLAIN: Final = (Role.NOTHING, Role.READS, Role.WRITES)


class Hidden(NamedTuple):
    """With `is_result`, the macro stands for an element, and what is around it decides."""

    role: Role
    parameter: Name | None = None  # of a procedure that the macro hands the array to
    is_result: bool = False


def macros_naming(program: Program, key: str) -> list[str]:
    """Also those that name it through other macros."""
    found = {key}
    while (
        more := {n for n, macros in program.macros.items() if any(e.words & found for e in macros)}
        - found
    ):
        found |= more
    return sorted(found - {key})


def uses_in_macro(
    program: Program, macro: Macro, word: str, *, is_element: bool, depth: int = 0
) -> Iterator[Hidden]:
    """`word` is the array's name, or the macro's parameter for it."""
    mentions = macro.mentions(word)
    if not mentions and word not in macro.parameters:  # another macro names it
        yield Hidden(Role.UPDATES)
    for file, node in mentions:
        use = use_at(file, node, is_element=is_element)
        invocation = invocation_at(use.holder) if use.role is Role.ARGUMENT and use.holder else None
        if invocation is None:
            is_result = (
                use.is_element
                and use.top.parent is not None
                and use.top.parent.type == "expression_statement"
            )
            role = (
                Role.READS
                if use.role in (Role.STORED, Role.RETURNED) and use.is_element
                else use.role
            )
            yield Hidden(role if role in _PLAIN else Role.UPDATES, None, is_result)
            continue
        function = text_of(file, last_identifier(invocation[0]))
        position = next(at for at, each in enumerate(invocation[1]) if holds(each, use.top))
        callees = [] if use.is_element else program.procedures_named(function)
        yield from (
            Hidden(Role.NOTHING, e) for c in callees for e in c.parameters[position : position + 1]
        )
        inner = program.macros.get(function, []) if depth < _DEEPEST else []
        for each in inner:
            for parameter in each.parameters[position : position + 1]:
                yield from uses_in_macro(
                    program, each, parameter, is_element=use.is_element, depth=depth + 1
                )
        if not callees and not inner:
            yield Hidden(role_in(function, position, is_value=use.is_element))


def uses_of_holders(program: Program, procedure: Procedure, member: Name) -> Iterator[ArrayUse]:
    """A library that gets the object may follow the member, and Fortran's assignment copies it."""
    file, types = procedure.file, _types_with(program, member)
    known = {each.node for each in program.calls_in(procedure)} if types else set()
    for node, _ in (each for declared in procedure.locals.values() for each in declared if types):
        kind = declaration_around(node).child_by_field_name("type")
        if kind is None or types.isdisjoint(
            words_of(key_of(file, text_of(file, kind).replace(" ", ",")))
        ):
            continue
        for use in (use_at(file, each) for each in procedure.nodes_of(procedure.name_at(node))):
            invocation = (
                invocation_at(use.holder) if use.role is Role.ARGUMENT and use.holder else None
            )
            if use.is_element or "%" in text_of(file, use.top) or use.holder in known:
                continue
            role = use.role
            if invocation is not None:
                role = role_in(text_of(file, last_identifier(invocation[0])), 0, is_value=False)
            if role in (Role.READS, Role.WRITES, Role.UPDATES) and (file.is_fortran or invocation):
                yield from [ArrayUse(Role.ENDED, use.top)] * (
                    use.role is Role.WRITES
                )  # reallocated
                yield ArrayUse(Role.READS if role is Role.READS else Role.UPDATES, use.top, True)


def _types_with(program: Program, member: Name) -> set[str]:
    """The names of the types that declare it, with that of a `typedef` around them."""
    found = set()
    for declared in program.declared.get(member.key, []) if member.owner is None else ():
        for outer in ancestors(declared.node) if declared.is_member else ():
            head = operands(outer)[0] if outer.type == "derived_type_definition" else outer
            is_type = outer.type.endswith(("_specifier", "type_definition"))
            names = (
                each for each in head.children if each.type in ("type_identifier", "type_name")
            )
            found |= {
                key_of(declared.file, text_of(declared.file, each)) for each in names if is_type
            }
    return found
