"""Edits that keep data on the device for longer, or copy less of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from tree_sitter import Node

from tofrom.source.declarations import declaration_of
from tofrom.source.directives import Clause, ListItem, WrittenDirective, without_section
from tofrom.source.edits import (
    AddClause,
    Edit,
    InsertDirective,
    MoveItem,
    RemoveItem,
    ReplaceItem,
    map_opening,
    map_type_of,
)
from tofrom.source.files import SourceFile
from tofrom.source.lengths import allocated_section
from tofrom.source.loops import is_loop
from tofrom.source.references import CALLS, Reference, assigned_in, references_in
from tofrom.source.sections import sweep_region, union
from tofrom.source.statements import (
    PROCEDURES,
    may_hold_directives,
    name_of_procedure,
    parameters_of,
    procedure_at,
    region_of,
    regions_around,
    regions_in,
)
from tofrom.source.syntax import ancestors, descendants, holds, key_of, operands, text_of, tree_of
from tofrom.source.tokens import words_in

_LEAVES: Final = ("return_statement", "goto_statement", "throw_statement", "co_return_statement")
_FORTRAN_LEAVES: Final = ("return", "goto", "go")
_FREES: Final = ("free", "std::free")
_MOST_CALLERS: Final = 3


def hoists(file: SourceFile, offset: int, name: str, depth: int = 0) -> Iterator[list[Edit]]:
    """A data region around a loop that leads to the offset. The outermost loop comes first."""
    procedure = procedure_at(file, offset)
    for call, argument in _passed_by(file, procedure, name) if depth < _MOST_CALLERS else ():
        yield from hoists(file, call.start_byte, argument, depth + 1)
    for loop in reversed(_loops_around(file, offset)):
        item = _whole(file, loop.start_byte, name)
        if item and (edits := _region_around(file, loop, f"map(tofrom: {item})")):
            yield edits


def _loops_around(file: SourceFile, offset: int) -> list[Node]:
    """Innermost first."""
    node, procedure = (
        tree_of(file).descendant_for_byte_range(offset, offset),
        procedure_at(file, offset),
    )
    around = (node, *ancestors(node)) if node else ()
    return [
        each
        for each in around
        if is_loop(file, each) and procedure and procedure.start_byte < each.start_byte < offset
    ]


def _passed_by(file: SourceFile, procedure: Node | None, name: str) -> Iterator[tuple[Node, str]]:
    """The file's calls of the procedure, each with its own name for the variable."""
    if procedure is None:
        return
    parameters = parameters_of(file, procedure)
    called, key = name_of_procedure(file, procedure), key_of(file, name)
    for call in descendants(tree_of(file)):
        parts = operands(call) if call.type in CALLS else []
        if len(parts) == 2 and text_of(file, parts[0]).lower() == called:
            arguments = dict(zip(parameters, operands(parts[1]), strict=False))
            if key not in parameters:
                yield call, name
            elif key in arguments and arguments[key].type == "identifier":
                yield call, text_of(file, arguments[key])


def _whole(file: SourceFile, offset: int, name: str) -> str | None:
    """A list item for all of the variable, which is valid at the offset."""
    uses = _uses_in(file, procedure_at(file, offset), name)
    if file.is_fortran:
        declared = declaration_of(file, uses[0].root) if uses else None
        return None if declared and declared.is_assumed_size else name
    declarations = [
        each.node.parent
        for each in (*uses, *_uses_in(file, tree_of(file), name))
        if each.node.parent and each.node.parent.type.endswith(("declarator", "declaration"))
    ]
    if not declarations or declarations[0].start_byte > offset:
        return None
    kinds = {each.type for each in (declarations[0], *ancestors(declarations[0]))}
    if kinds & {"pointer_declarator", "parameter_declaration"}:
        return allocated_section(file, offset, name)
    return name if declarations[0].type == "array_declarator" else None


def _uses_in(file: SourceFile, node: Node | None, name: str) -> list[Reference]:
    key = key_of(file, name)
    return [each for each in references_in(file, node) if each.key == key] if node else []


def _region_around(file: SourceFile, loop: Node, clause: str) -> list[Edit]:
    around = regions_around(file, loop.start_byte)
    if not may_hold_directives(file, loop.start_byte) or any("data" not in e.words for e in around):
        return []
    if loop.has_error or any(_leaves(file, each) for each in descendants(loop)):
        return []
    if around and around[-1].statements == (loop,):
        return [AddClause(file, around[-1].directive, clause)]
    span = (loop.start_byte, loop.end_byte)
    edits: list[Edit] = [InsertDirective(file, *span, False, f"target data {clause}")]
    return (
        [*edits, InsertDirective(file, *span, True, "end target data")]
        if file.is_fortran
        else edits
    )


def _leaves(file: SourceFile, node: Node) -> bool:
    if node.type == "keyword_statement" and file.is_fortran:
        return text_of(file, node).lower().startswith(_FORTRAN_LEAVES)
    return node.type in _LEAVES


def _item_for(
    file: SourceFile, directive: WrittenDirective, name: str
) -> tuple[Clause, ListItem] | None:
    found = [
        (clause, item)
        for clause in directive.clauses_named("map", "to", "from")
        for item in clause.items
        if key_of(file, without_section(item.text)) == key_of(file, name)
    ]
    return found[0] if len(found) == 1 else None


def with_map_type(
    file: SourceFile, directive: WrittenDirective, name: str, new: str
) -> Edit | None:
    if found := _item_for(file, directive, name):
        clause, item = found
        is_new = clause.name == "map" and map_type_of(clause) != new
        return MoveItem(file, directive, clause, item, map_opening(clause, new)) if is_new else None
    region = region_of(file, directive)
    is_listed = any(
        key_of(file, name) in words_in(file, each.begin, each.end) for each in directive.clauses
    )
    if region is None or not region.is_kernel or is_listed or not name.isidentifier():
        return None
    return AddClause(file, directive, f"map({new}: {name})")


def present_map_type(file: SourceFile, directive: WrittenDirective, name: str) -> str:
    found = _item_for(file, directive, name)
    return map_type_of(found[0]) if found else "tofrom"


def is_only_read(file: SourceFile, directive: WrittenDirective, name: str) -> bool:
    """No kernel of the construct assigns to it, or hands it to something that might."""
    region = region_of(file, directive)
    if region is None:
        return False
    root = key_of(file, name)
    kernels = [each for each in regions_in(file, directive.begin, region.end) if each.is_kernel]
    for use in (each for node in region.statements for each in references_in(file, node)):
        if not use.key.startswith(root) or key_of(file, text_of(file, use.root)) not in root:
            continue
        is_in_kernel = any(each.holds(use.node.start_byte) for each in kernels)
        is_exposed = use.is_argument or not use.subscripts
        if (use.is_written and is_in_kernel) or (is_exposed and not _is_only_looked_at(use)):
            return False
    return True


def implicit_arrays(file: SourceFile, directive: WrittenDirective) -> list[str]:
    """Those that a kernel uses, and whose names alone stand for all their elements."""
    region = region_of(file, directive)
    statements = region.statements if region and region.is_kernel else ()
    uses = [each for node in statements for each in references_in(file, node)]
    names = dict.fromkeys(
        each.name
        for each in uses
        if each.subscripts and each.array == each.root
        if not file.is_fortran or ((found := declaration_of(file, each.root)) and found.is_array)
    )
    return [name for name in names if _whole(file, directive.begin, name) == name]


def is_overwritten(file: SourceFile, directive: WrittenDirective, name: str) -> bool:
    """The construct is a kernel of one thread, which assigns to this scalar before all else."""
    region = region_of(file, directive)
    if region is None or directive.name != "target":
        return False
    uses = [each for node in region.statements for each in _uses_in(file, node, name)]
    if not uses or uses[0].is_read or uses[0].subscripts or uses[0].node.parent is None:
        return False
    inside = [each for each in ancestors(uses[0].node.parent) if region.holds(each.start_byte)]
    is_read_too = any(holds(uses[0].node.parent, each.node) for each in uses[1:])
    is_certain = all(each.type in ("expression_statement", "compound_statement") for each in inside)
    return is_certain and not is_read_too


def _is_only_looked_at(use: Reference, depth: int = 0) -> bool:
    """By the procedure that it is passed to, which must be in the same file."""
    file, arguments = use.file, use.node.parent
    call = arguments.parent if arguments and arguments.type == "argument_list" else None
    if call is None or arguments is None or _is_inquiry(use) or depth > _MOST_CALLERS:
        return _is_inquiry(use)
    called, position = text_of(file, operands(call)[0]).lower(), operands(arguments).index(use.node)
    procedures = [
        each for each in descendants(tree_of(file)) if each.type in PROCEDURES and each.is_named
    ]
    callees = [each for each in procedures if name_of_procedure(file, each) == called]
    if len(callees) != 1 or position >= len(parameters := parameters_of(file, callees[0])):
        return False
    return all(
        not each.is_written
        and ((each.subscripts and not each.is_argument) or _is_only_looked_at(each, depth + 1))
        for each in _uses_in(file, callees[0], parameters[position])
        if not any("declaration" in a.type or a.type == "parameters" for a in ancestors(each.node))
        or (each.node.parent and each.node.parent.type == "init_declarator")
    )


def _is_inquiry(use: Reference) -> bool:
    arguments = use.node.parent
    call = arguments.parent if arguments and arguments.type == "argument_list" else None
    called = text_of(use.file, operands(call)[0]).lower() if call else ""
    return called in ("size", "lbound", "ubound", "abs", "fabs", "sqrt", "min", "max")


def is_scratch(file: SourceFile, directive: WrittenDirective, name: str) -> bool:
    """It is the procedure's own, and only this construct's kernels touch its elements."""
    region, procedure = region_of(file, directive), procedure_at(file, directive.begin)
    uses = _uses_in(file, procedure, name)
    if (
        region is None
        or not uses
        or not name.isidentifier()
        or _loops_around(file, directive.begin)
    ):
        return False
    kinds = [{each.type for each in ancestors(use.node)} for use in uses]
    if kinds[0] & {"parameters", "parameter_list"} or not kinds[0] & {
        "declaration",
        "variable_declaration",
    }:
        return False
    kernels = [each for each in regions_in(file, directive.begin, region.end) if each.is_kernel]
    return all(
        any(each.holds(use.node.start_byte) for each in kernels)
        or (around & {"declaration", "variable_declaration"} and use is uses[0])
        or around
        & {"allocate_statement", "deallocate_statement", "delete_expression", "sizeof_expression"}
        or _is_freed(use)
        for use, around in zip(uses, kinds, strict=True)
    )


def _is_freed(use: Reference) -> bool:
    call = use.node.parent and use.node.parent.parent
    return (
        call is not None and call.type in CALLS and text_of(use.file, operands(call)[0]) in _FREES
    )


def shortened_to_use(file: SourceFile, directive: WrittenDirective, name: str) -> Edit | None:
    """The section that the kernel's own loops and subscripts give."""
    found, region = _item_for(file, directive, name), region_of(file, directive)
    if found is None or region is None or not region.is_kernel:
        return None
    uses = [each for node in region.statements for each in _uses_in(file, node, name)]
    is_plain = all(
        len(each.subscripts) == 1 or (file.is_fortran and each.subscripts) for each in uses
    )
    section = union(sweep_region(each, region) for each in uses) if uses and is_plain else None
    text = section.item() if section and section.is_certain else None
    return ReplaceItem(file, directive, found[1], text) if text else None


def fewer_updates(file: SourceFile, directive: WrittenDirective, name: str) -> Iterator[list[Edit]]:
    """Drop the item from an update, or else move it out of its loops, the outermost first."""
    found = _item_for(file, directive, name)
    if found is None or any(each.name not in ("to", "from") for each in directive.clauses):
        return
    clause, item = found
    removal = RemoveItem(file, directive, clause, item)
    yield [removal]
    for loop in reversed(_loops_around(file, directive.begin)):
        in_section = words_in(file, item.begin, item.end) - {key_of(file, name)}
        is_governed = any(
            each.statements[:1] == (loop,) for each in regions_around(file, loop.start_byte)
        )
        if not in_section & assigned_in(file, loop) and (file.is_fortran or not is_governed):
            text = f"target update {clause.name}({item.text})"
            span = (loop.start_byte, loop.end_byte)
            yield [removal, InsertDirective(file, *span, clause.name == "from", text)]
