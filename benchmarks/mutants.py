"""The ways in which mutations.py breaks a source file, each by one small edit."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from tofrom.source.directives import Clause, WrittenDirective, directives_in
from tofrom.source.edits import MoveItem, RemoveClause, Splice, apply, map_opening, map_type_of
from tofrom.source.files import SourceFile, source_file
from tofrom.source.references import Reference, references_in
from tofrom.source.statements import may_hold_directives, procedure_at, regions_around, regions_in
from tofrom.source.syntax import descendants, holds, key_of, operands, text_of, tree_of

MAPPING_CHANGES = (
    "drop a clause",
    "drop an update",
    "tofrom to to",
    "tofrom to from",
    "shorten a section",
)
_STANDALONE_DATA = ("target update", "target enter data", "target exit data")

_Change = tuple[str, list[Splice]]


class Mutant(NamedTuple):
    source: Path
    line: int
    change: str
    content: bytes

    def __str__(self) -> str:
        return f"{self.source.parent.name}/{self.source.name}:{self.line}, {self.change}"


class _Local(NamedTuple):
    """A variable that a kernel has to itself within `scope`, and the name in its declaration."""

    name: Node
    scope: tuple[Node, ...]


def mutants(source: Path) -> list[Mutant]:
    file = source_file(str(source))
    changes = [each for directive in directives_in(file) for each in _of_directive(file, directive)]
    for local in _locals(file):
        changes += [*_shortened_array(file, local), *_dropped_initialisation(file, local)]
    found = (
        Mutant(source, file.line_at(splices[0].begin), change, apply(file.content, splices))
        for change, splices in changes
    )
    return list({each.content: each for each in found}.values())


def _of_directive(file: SourceFile, directive: WrittenDirective) -> Iterator[_Change]:
    whole = [Splice(directive.begin, directive.end, "")]
    is_in_kernel = directive.name.startswith("target") or _is_device_code(file, directive.begin)
    if directive.name in ("atomic", "taskwait") or (directive.name == "barrier" and is_in_kernel):
        yield f"lose {directive.name}", whole
    for clause in directive.clauses_named("reduction", "private", "depend"):
        yield f"lose {clause.name}", RemoveClause(file, directive, clause).splices()
    for clause in directive.clauses_named("firstprivate") if is_in_kernel else ():
        for item in clause.items:
            edit = MoveItem(file, directive, clause, item, "private(")
            yield "firstprivate to private", edit.splices()
    motions = directive.clauses_named("map", "to", "from")
    for clause in motions:
        is_alone = len(motions) == 1 and directive.name in _STANDALONE_DATA
        change = "drop an update" if directive.name == "target update" else "drop a clause"
        yield change, whole if is_alone else RemoveClause(file, directive, clause).splices()
        yield from _of_motion(file, clause)


def _of_motion(file: SourceFile, clause: Clause) -> Iterator[_Change]:
    if clause.name == "map" and clause.items and map_type_of(clause) == "tofrom":
        for narrower in ("to", "from"):
            opening = Splice(clause.begin, clause.items[0].begin, map_opening(clause, narrower))
            yield f"tofrom to {narrower}", [opening]
    for item in clause.items:
        for end in _section_ends(file, item.begin, item.end):
            yield "shorten a section", [Splice(end, end, " - 1")]


def _section_ends(file: SourceFile, begin: int, end: int) -> Iterator[int]:
    """Where a length ends, or in Fortran the upper bound of the last dimension."""
    depth = colons = colon = 0
    for offset in range(begin, end):
        letter = chr(file.content[offset])
        depth += (letter in "[(") - (letter in "])")
        if depth == 1 and letter == ":":
            colons, colon = colons + 1, offset
        elif depth == 1 and letter == ",":
            colons = 0
        elif depth == 0:
            if colons == 1 and file.content[colon + 1 : offset].strip():
                yield offset
            colons = 0


def _is_device_code(file: SourceFile, offset: int) -> bool:
    """In a kernel, or in a procedure that kernels may call."""
    if any(region.is_kernel for region in regions_around(file, offset)):
        return True
    return procedure_at(file, offset) is not None and not may_hold_directives(file, offset)


def _locals(file: SourceFile) -> Iterator[_Local]:
    """Those that device code declares, and those that a clause in a kernel makes private."""
    declared = list(_declared_names(file))
    for name, block in declared:
        if _is_device_code(file, name.start_byte):
            yield _Local(name, (block,))
    for region in regions_in(file, 0, len(file.content)):
        clauses = region.directive.clauses_named("private")
        if not (clauses and region.statements and _is_device_code(file, region.directive.end)):
            continue
        keys = {key_of(file, item.text) for clause in clauses for item in clause.items}
        for name, block in declared:
            if key_of(file, text_of(file, name)) in keys and holds(block, region.statements[0]):
                yield _Local(name, region.statements)


def _declared_names(file: SourceFile) -> Iterator[tuple[Node, Node]]:
    """Each variable that is no argument, pointer, constant or loop's index, with its block."""
    for statement in descendants(tree_of(file)):
        block = statement.parent
        if statement.type not in ("declaration", "variable_declaration") or block is None:
            continue
        words = {text_of(file, each).lower() for each in statement.children}
        if block.type == "for_statement" or words & {"const", "constexpr", "auto", "parameter"}:
            continue
        arguments = operands(block)[0].child_by_field_name("parameters")
        taken = {text_of(file, each).lower() for each in operands(arguments)} if arguments else ()
        for name in statement.children_by_field_name("declarator"):
            while name.type in ("init_declarator", "array_declarator", "sized_declarator"):
                name = operands(name)[0]
            if name.type == "identifier" and text_of(file, name).lower() not in taken:
                yield name, block


def _shortened_array(file: SourceFile, local: _Local) -> Iterator[_Change]:
    bound = _last_bound(file, local.name)
    if bound is not None and (text := text_of(file, bound)) not in ("1", ":", "*"):
        yield "shorten a local array", [Splice(bound.start_byte, bound.end_byte, f"({text}) - 1")]


def _last_bound(file: SourceFile, name: Node) -> Node | None:
    """Of the dimension whose elements lie furthest apart."""
    parent = name.parent
    if not file.is_fortran:
        return parent.child_by_field_name("size") if parent.type == "array_declarator" else None
    shapes = [operands(parent)[-1]] if parent.type == "sized_declarator" else []
    for qualifier in parent.children_by_field_name("attribute"):
        if text_of(file, qualifier).lower().startswith("dimension"):
            shapes += operands(qualifier)
    extent = operands(shapes[0])[-1] if shapes else None
    if extent is not None and extent.type == "extent_specifier":
        return operands(extent)[1] if len(operands(extent)) == 2 else None
    return extent


def _dropped_initialisation(file: SourceFile, local: _Local) -> Iterator[_Change]:
    """The first value that it gets, if that is a constant or a later statement updates it."""
    key = key_of(file, text_of(file, local.name))
    uses = [
        use
        for node in local.scope
        for use in references_in(file, node)
        if use.key == key and use.node.start_byte > local.name.start_byte
    ]
    declarator = local.name
    while declarator.parent.type == "array_declarator":
        declarator = declarator.parent
    is_declared_inside = holds(local.scope[0], local.name)
    if is_declared_inside and declarator.parent.type == "init_declarator" and not file.is_fortran:
        first, later = declarator.parent, uses
        splice = Splice(declarator.end_byte, first.end_byte, "")
    elif uses and _is_assignment_statement(uses[0]):
        first, later = uses[0].node.parent, uses[1:]
        splice = Splice(first.start_byte, first.end_byte, "continue" if file.is_fortran else "")
    else:
        return
    is_constant = not any(references_in(file, operands(first)[-1]))
    if later and (is_constant or any(use.is_written for use in later)):
        yield "drop an initialisation", [splice]


def _is_assignment_statement(use: Reference) -> bool:
    assignment = use.node.parent
    is_statement = "assignment_statement" in assignment.type or (
        assignment.parent.type == "expression_statement"
    )
    return use.is_written and not use.is_read and is_statement
