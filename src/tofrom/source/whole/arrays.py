"""A program's arrays, each in the outermost procedure that can say how long it is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.directives import directives_in
from tofrom.source.files import SourceFile
from tofrom.source.syntax import ancestors, descendants, key_of, operands, text_of, words_of
from tofrom.source.whole.allocations import (
    RESULT,
    Allocation,
    allocations_in,
    as_rows,
    declared_length,
    in_elements,
    target_of,
)
from tofrom.source.whole.phrases import (
    Phrase,
    expansions,
    names_of,
    phrase_of,
    spelled,
    substituted,
    writes_to,
)
from tofrom.source.whole.procedures import (
    Name,
    Procedure,
    declaration_around,
    last_identifier,
    specifiers_of,
)
from tofrom.source.whole.program import Program
from tofrom.source.whole.tracing import Effect, Shape, Trace
from tofrom.source.whole.uses import Role, use_at
from tofrom.source.whole.views import View, declaration_of_name, passed_up

_MOST_CALLERS: Final = 4
_SELECTORS: Final = (".", "->", "%")


class Array(NamedTuple):
    """`birth` is in `maker`. That is `home` too, unless the array is a global or a member."""

    home: Procedure
    maker: Procedure
    birth: Node | None
    view: View
    shape: Shape
    is_filled: bool = False  # it may have values from its birth on
    is_lasting: bool = False  # they may be used after `home` returns
    table: View | None = None  # for rows

    @property
    def name(self) -> str:
        return spelled(self.view.base[:-3] if self.view.loop else self.view.base).removesuffix(
            ".data()"
        )


def arrays_in(program: Program) -> list[Array]:
    found: list[Array] = []
    for procedure in program.procedures:
        for allocation in allocations_in(program, procedure):
            found += _homes(program, procedure, allocation, 0)
        for node, _ in (each for declared in procedure.locals.values() for each in declared):
            name = procedure.name_at(node)
            if name not in procedure.parameters and not procedure.kernel_at(node.start_byte):
                found += _declared(procedure, procedure.file, node, name)
    for key, (each, *_) in program.declared.items():
        if program.main and not each.is_member:
            name = Name(key, text=text_of(each.file, each.node))
            found += _declared(program.main, each.file, each.node, name)
    resident = _declared_target(program)
    return [each for each in _with_tables(found) if each.shape.name.key not in resident]


def _declared(home: Procedure, file: SourceFile, node: Node, name: Name) -> Iterator[Array]:
    """An array or a vector that its declaration makes."""
    declaration, declarator = declaration_around(node), node.parent
    words, kind = specifiers_of(file, declaration), declaration.child_by_field_name("type")
    if declarator is None or kind is None or not declaration.type.endswith("declaration"):
        return
    if "parameter" in declaration.type or words & {"parameter", "allocatable", "pointer"}:
        return
    parts = {
        each.type
        for each in ancestors(node)
        if each.end_byte < declaration.end_byte + file.is_fortran
    }
    is_lasting = name.owner is None or bool(words & {"static", "save"})
    is_lasting |= file.is_fortran and "init_declarator" in parts
    is_filled = (
        is_lasting or "init_declarator" in parts or kind.type in ("type_identifier", "derived_type")
    )
    if declarator.type in ("array_declarator", "sized_declarator") or "dimension" in words:
        length = None if file.is_fortran or name.owner is None else declared_length(home, node)
        view = View((name,), length, is_whole=True, element=text_of(file, kind))
    elif _is_vector(file, kind) and not parts & {"pointer_declarator", "reference_declarator"}:
        view = _of_vector(home, name)
        is_filled = True
    else:
        return
    birth = declaration if name.owner and not file.is_fortran else None
    shape = Shape(name, is_value=True, is_table="pointer_declarator" in parts)
    yield Array(home, home, birth, view, shape, is_filled, is_lasting and not home.is_main)


def _of_vector(home: Procedure, name: Name) -> View:
    pointer = f"{name.text}_data"
    while pointer in home.mentions:
        pointer += "_"
    return View((name, ".", "data", "(", ")"), (name, ".", "size", "(", ")"), pointer=pointer)


def _is_vector(file: SourceFile, kind: Node) -> bool:
    words = [each for each in words_of(text_of(file, kind)) if each != "std"]
    return words[:1] == ["vector"] and not {"vector", "bool", "string"} & set(words[1:])


def _homes(program: Program, maker: Procedure, made: Allocation, depth: int) -> Iterator[Array]:
    """It lives on in each caller that is handed it."""
    base = made.view.base
    root = next((each for each in base if isinstance(each, Name)), None)
    if base[:2] == ("this", "->"):
        root = Name(str(base[2]), text=str(base[2]))
        made = made._replace(view=made.view._replace(base=(root, *base[3:])))
    is_returned = base == RESULT or (root is not None and _is_returned(maker, root))
    is_handed_back = root in maker.parameters and (base != (root,) or _is_reference(root))
    is_filled = made.is_filled
    array = _array_of(program, maker, made, root) if root else None
    if array is not None:
        is_lasting = array.is_lasting or is_returned or is_handed_back
        yield array._replace(is_lasting=is_lasting)
    if not (is_returned or is_handed_back) or depth == _MOST_CALLERS:
        return
    if array is not None:
        effect = Trace(program, array.shape, maker).root.effect
        is_filled |= bool(effect & (Effect.HOST_WRITES | Effect.KERNEL_WRITES))
    for call in program.calls_of(maker):
        target = target_of(call.caller, call.node) if is_returned and call.node.children else ()
        if is_returned and (not target or (target == RESULT and len(base) > 1)):
            continue
        result: dict[Phrase, Phrase] = {(root,) if root else RESULT: target} if target else {}
        view = passed_up(made.view, call, result)
        if view.base == RESULT or all(each.owner is not maker for each in names_of(view.base)):
            lifted = Allocation(call.node, view, made.is_in_bytes, is_filled)
            yield from _homes(program, call.caller, as_rows(call.caller, lifted), depth + 1)


def _array_of(program: Program, maker: Procedure, made: Allocation, root: Name) -> Array | None:
    view, file = made.view, maker.file
    members = [
        word for sign, word in zip(view.base, view.base[1:], strict=False) if sign in _SELECTORS
    ]
    name = Name(key_of(file, str(members[-1])), text=str(members[-1])) if members else root
    declared = _declaration_of(program, name)
    stars = 0 if declared is None else _levels_of(declared[1])
    is_row = view.base[-1] == "]"
    if not file.is_fortran and (declared is None or stars <= is_row):
        return None
    kind = declared and declaration_around(declared[1]).child_by_field_name("type")
    if declared and kind:
        view = view._replace(element=text_of(declared[0], kind) + "*" * (stars - 1 - is_row))
    if view.element == "void":
        view = View(view.base)
    elif made.is_in_bytes and view.length:
        view = view._replace(length=in_elements(view.length, view.base, view.element))
    if root.owner is None and view.length:
        view = view._replace(length=_as_kept(maker, view.length))
    home = root.owner or program.main
    shape = Shape(name, is_value=file.is_fortran, is_table=stars > 1 and view.base[0] != "*")
    is_lasting = home is not None and not home.is_main and root.owner is None
    return Array(home, maker, made.node, view, shape, made.is_filled, is_lasting) if home else None


def _as_kept(maker: Procedure, length: Phrase) -> Phrase:
    """With the members and globals in which the maker keeps its arguments, as in `n(size)`."""
    table: dict[Phrase, Phrase] = {}
    for name in maker.parameters:
        for node in [] if writes_to(maker, name) else maker.nodes_of(name):
            use = use_at(maker.file, node)
            if use.role is Role.STORED and use.holder is not None and use.top == node:
                kept = maker.name_at(last_identifier(use.holder))
                is_plain = phrase_of(maker, use.holder) in (
                    (kept,),
                    (kept.key,),
                    ("this", "->", kept.key),
                )
                if is_plain and kept.owner is None:
                    table[(name,)] = (kept,)
    options = [substituted(each, table) for each in expansions(length)]
    return next((e for e in options if all(n.owner is None for n in names_of(e))), length)


def _declaration_of(program: Program, name: Name) -> tuple[SourceFile, Node] | None:
    if name.owner is not None:
        node = declaration_of_name(name)
        return node and (name.owner.file, node)
    return next(((each.file, each.node) for each in program.declared.get(name.key, [])), None)


def _levels_of(name: Node) -> int:
    """How many subscripts lead from it to a pointer's elements. `auto` counts for one."""
    declaration = declaration_around(name)
    kinds = [each.type for each in ancestors(name) if each.end_byte <= declaration.end_byte]
    is_auto = any(each.type == "placeholder_type_specifier" for each in declaration.children)
    pointers = kinds.count("pointer_declarator") or is_auto
    return pointers + (kinds[0] == "array_declarator") * bool(pointers)


def _is_returned(procedure: Procedure, name: Name) -> bool:
    casts = ("cast_expression", "parenthesized_expression", "argument_list", "call_expression")
    return name.owner is procedure and any(
        next(each for each in ancestors(node) if each.type not in casts).type == "return_statement"
        for node in procedure.nodes_of(name)
    )


def _is_reference(parameter: Name) -> bool:
    node = declaration_of_name(parameter)
    is_fortran = parameter.owner is not None and parameter.owner.file.is_fortran
    return is_fortran or bool(node and node.parent and node.parent.type == "reference_declarator")


def _with_tables(arrays: list[Array]) -> Iterator[Array]:
    """A table of pointers is mapped with its rows, and never by itself."""
    tables = {(each.home, each.view.base): each.view for each in arrays}
    for each in arrays:
        if each.view.loop:
            yield each._replace(table=tables.get((each.home, each.view.base[:-3])))
        elif not each.shape.is_table or each.view.base[-1] == "]":
            yield each


def _declared_target(program: Program) -> set[str]:
    """The globals that are on the device anyway, and what a common block may share storage with."""
    found: set[str] = set()
    for file in program.files:
        opened = None
        for directive in (each for each in directives_in(file) if "declare target" in each.name):
            items = [item.text for clause in directive.clauses for item in clause.items]
            found |= {key_of(file, each) for each in items}
            if directive.name.startswith("end") and opened is not None:
                inside = range(opened, directive.begin)
                found |= {
                    key
                    for key, declared in program.declared.items()
                    for each in declared
                    if each.file is file and each.node.start_byte in inside and not each.is_member
                }
            opened = directive.end
    for procedure in (each for each in program.procedures if each.file.is_fortran):
        for statement in operands(procedure.node):
            if statement.type in ("common_statement", "equivalence_statement"):
                names = (each for each in descendants(statement) if each.type == "identifier")
                found |= {key_of(procedure.file, text_of(procedure.file, each)) for each in names}
    return found
