"""Which of a statement's references is the object that a finding is about."""

from __future__ import annotations

from collections.abc import Collection

from tree_sitter import Node

from tofrom.debuginfo.layouts import Array, Pointer
from tofrom.debuginfo.lines import Code
from tofrom.debuginfo.variables import Shape, find_shape
from tofrom.diagnose.stacks import Site
from tofrom.source.declarations import declaration_of
from tofrom.source.files import SourceFile, source_file
from tofrom.source.references import CALLS, Reference, reference_of, references_in
from tofrom.source.statements import procedure_at, statement_around, statements_on
from tofrom.source.syntax import ancestors, holds


def references_at(site: Site) -> list[Reference]:
    """Those of the statements on the line, without the bodies of loops and branches."""
    file, line = source_file(site.location.file), site.location.line
    found = [
        each
        for statement in statements_on(file, line)
        if not statement.has_error
        for each in references_in(file, statement)
        if statement_around(file, each.node) == statement
    ]
    is_compound = any(
        statement_around(file, each.node) != statement_around(file, found[0].node) for each in found
    )
    on_line = [each for each in found if file.line_at(each.node.start_byte) == line]
    return on_line if is_compound else found


def accessed_at(
    site: Site, names: Collection[str], *, writes: bool, is_array: bool
) -> list[Reference]:
    """The references to the object, in the statement that itself read or wrote it."""
    references = references_at(site)
    found = [each for each in references if (each.is_written if writes else each.is_read)]
    if not found:
        return []
    file = found[0].file
    offset = file.start_of(site.location.line) + site.location.column - 1
    if not file.is_fortran:
        # Clang points at the reference that it reads, and at the operator of one that it writes.
        at = [each for each in found if each.node.start_byte <= offset < each.node.end_byte]
        if at and at[-1].node.parent is not None and at[-1].node.parent.type in CALLS:
            return []  # a library reads one of its arguments
        targets = [(each, each.node.parent) for each in found if each.is_written]
        updates = [
            each
            for each, node in targets
            if node and node.start_byte <= offset < node.end_byte
            if each.last_name in names or not _is_in_call(node, offset)
        ]
        # In `kept[count++]`, the operator lies inside another reference.
        inner = [each for each in updates if at and each.node.start_byte > at[-1].node.start_byte]
        return _like((inner or at or updates)[-1:], references, writes=writes)
    named = [each for each in found if each.last_name in names]
    # In `status = receive(buffer)`, it is the function that wrote the object.
    if not named and not (writes and passed_at(site, names)):
        is_target = writes and not any(each.is_argument for each in references)
        named = [
            each
            for each in found
            if is_target or (_may_be_array(each, site.code) if is_array else writes)
        ]
    return named if len({each.key for each in named}) == 1 else []


def _is_in_call(assignment: Node, offset: int) -> bool:
    """In `status = receive(buffer)`, a write at the call is the function's and not `status`'s."""
    inner = assignment.descendant_for_byte_range(offset, offset + 1)
    around = ancestors(inner) if inner else ()
    return any(each.type in CALLS and holds(assignment, each) for each in around)


def _like(chosen: list[Reference], others: list[Reference], *, writes: bool) -> list[Reference]:
    return [
        each
        for each in others
        if chosen and each.key == chosen[0].key and (each.is_written if writes else each.is_read)
        if len(each.subscripts) == len(chosen[0].subscripts)
    ]


def passed_at(site: Site, names: Collection[str]) -> list[Reference]:
    """The argument through which a call hands the object on."""
    found = [each for each in references_at(site) if each.is_argument and each.last_name in names]
    return found if len({each.text for each in found}) == 1 else []


def lent_before(site: Site, names: Collection[str]) -> Reference | None:
    """The whole object, if just one earlier call in the statement's own block is given it.

    With several calls, or one in an inner loop, other parts of it may still be on their way.
    """
    file = source_file(site.location.file)
    statements = statements_on(file, site.location.line)
    block = statements[0].parent if len(statements) == 1 else None
    found = [
        each
        for each in (references_in(file, block) if block else ())
        if each.is_argument and each.last_name in names
        if each.node.end_byte <= statements[0].start_byte
    ]
    if len(found) != 1 or found[0].subscripts:
        return None
    lending = statement_around(file, found[0].node)
    return found[0] if lending and lending.parent == block else None


def as_item(reference: Reference, code: Code) -> Reference | None:
    """With just the subscripts that a section may range over. None if no clause can name it."""
    rank = len(reference.subscripts)
    if reference.file.is_fortran:
        return reference
    shape = _shape_of(reference.file, reference.name + "[0]" * rank, code)
    if shape is None:  # such as a container, whose subscript is a call
        return None
    if not rank and isinstance(shape.layout, Pointer):  # as in `*p`
        return None
    fixed = shape.variable.count("[") - reference.name.count("[")
    return reference.with_rank(rank - fixed) if rank else reference


def has_known_size(reference: Reference, code: Code) -> bool:
    """Could its name alone stand in a clause for all of its elements?"""
    if reference.file.is_fortran:
        is_plain = reference.array == reference.root
        declared = declaration_of(reference.file, reference.root) if is_plain else None
        return declared is None or not declared.is_assumed_size
    shape = _shape_of(reference.file, reference.name, code)
    return shape is not None and isinstance(shape.layout, Array) and shape.layout.data_size > 0


def is_pointer(reference: Reference, code: Code) -> bool:
    """In C. An optimiser may have removed the variable, so its declaration counts too."""
    file = reference.file
    shape = None if file.is_fortran else _shape_of(file, reference.name, code)
    procedure = procedure_at(file, reference.node.start_byte)
    return (shape is not None and isinstance(shape.layout, Pointer)) or any(
        each.key == reference.key and each.node.parent.type == "pointer_declarator"
        for each in (references_in(file, procedure) if procedure else ())
        if each.node.parent
    )


def _may_be_array(reference: Reference, code: Code) -> bool:
    if reference.array == reference.root:
        if declared := declaration_of(reference.file, reference.root):
            return declared.is_array
        if reference.is_argument and _is_subscript(reference):
            return False
    shape = _shape_of(reference.file, reference.name, code)
    if shape is None:  # a function, or a name that the debug information lacks
        return not reference.subscripts or "%" in reference.name
    return isinstance(shape.layout, Array)


def _is_subscript(reference: Reference) -> bool:
    arguments = reference.node.parent
    outer = (
        reference_of(reference.file, arguments.parent) if arguments and arguments.parent else None
    )
    declared = outer and declaration_of(outer.file, outer.root)
    return bool(declared and declared.is_array)


def _shape_of(file: SourceFile, expression: str, code: Code) -> Shape | None:
    if file.is_fortran:
        return find_shape(*code, expression.lower().replace(" ", ""), 0)
    return find_shape(*code, expression, 0) or find_shape(*code, f"this->{expression}", 0)


def copied_for_call(site: Site) -> Reference | None:
    """A section with gaps that a Fortran call here passes. Its callee may get a temporary."""
    passed = (each for each in references_at(site) if each.is_argument_of_subroutine)
    return next(filter(_has_gaps, passed), None)


def _has_gaps(reference: Reference) -> bool:
    ranges = [each.type == "extent_specifier" for each in reference.subscripts]
    is_whole = [
        each.type == "extent_specifier" and not each.named_children for each in reference.subscripts
    ]
    has_stride = any(
        sum(child.type == ":" for child in each.children) > 1 for each in reference.subscripts
    )
    return has_stride or any(
        is_range and not all(is_whole[:at]) for at, is_range in enumerate(ranges)
    )


def called_member(site: Site) -> str:
    """Such as `gas%pressure`, if the statement calls just one member."""
    called = {
        each.name
        for each in references_at(site)
        if each.array != each.root and _is_called(each, site.code)
    }
    return called.pop() if len(called) == 1 else ""


def _is_called(reference: Reference, code: Code) -> bool:
    parent = reference.node.parent
    if parent is not None and parent.type in CALLS:
        return True
    is_applied = reference.file.is_fortran and reference.node != reference.array
    return is_applied and _shape_of(reference.file, reference.name, code) is None
