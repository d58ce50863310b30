"""`target exit data` directives, for storage that outlives its use or its host's copy."""

from __future__ import annotations

from typing import Final

from tree_sitter import Node

from tofrom.diagnose.mends.choice import references_at
from tofrom.diagnose.mends.places import beside, device_clause
from tofrom.diagnose.stacks import Site
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable
from tofrom.diagnose.written import Written
from tofrom.source.directives import directives_in
from tofrom.source.edits import Edit
from tofrom.source.files import SourceFile, source_file
from tofrom.source.lengths import mapped_section
from tofrom.source.references import Reference
from tofrom.source.statements import (
    is_jump,
    is_statement,
    name_of_procedure,
    procedure_at,
    statement_around,
)
from tofrom.source.syntax import ancestors, last_name, operands, text_of
from tofrom.source.whole.procedures import Procedure, declaration_around, specifiers_of
from tofrom.source.whole.views import declaration_of_name

_ENDINGS: Final = ("return_statement", "stop_statement")


def exit_before_free(story: Story, variable: Variable, site: Site) -> Edit | None:
    file = source_file(site.location.file)
    freed = [each for each in references_at(site) if _is_freed(each)]
    if len(freed) > 1 or file.is_fortran:
        names = {last_name(file, each) for each in (variable.path(), variable.clause)}
        named = [each for each in freed if each.last_name in names]
        freed = named or ([] if "%" in variable.path() else freed)
    statement = statement_around(file, freed[0].node) if len(freed) == 1 else None
    if statement is None or (
        statement.type == "if_statement" and not _is_guard(freed[0], operands(statement)[0])
    ):
        return None
    name, offset = freed[0].text, statement.start_byte
    item = name if file.is_fortran else mapped_section(file, offset, name) or f"{name}[:0]"
    device = device_clause(story.scene, [variable.directive], file, offset, site)
    text = f"target exit data map(delete: {item}){device}"
    return None if device is None else beside(file, statement, text, is_after=False)


def _is_guard(freed: Reference, condition: Node) -> bool:
    """Does the condition only ask whether there is anything to free?"""
    said = text_of(freed.file, condition).lower().replace(" ", "")
    name = freed.text.lower().replace(" ", "")
    return said in (f"({name})", f"(allocated({name}))", f"(associated({name}))")


def _is_freed(reference: Reference) -> bool:
    parent = reference.node.parent
    if parent is not None and parent.type == "argument_list" and parent.parent is not None:
        return text_of(reference.file, operands(parent.parent)[0]) in ("free", "std::free")
    return parent is not None and parent.type in ("deallocate_statement", "delete_expression")


def _is_automatic(file: SourceFile, procedure: Node, name: str) -> bool:
    """Is it an array that ends with its procedure, which has no early return?"""
    own = Procedure(file, procedure, None)
    variable = own.resolve(name, own.body.end_byte - 1)
    node = declaration_of_name(variable)
    returns = [
        e for e in own.nodes() if is_jump(file, e) and text_of(file, e).lower().startswith("return")
    ]
    if node is None or node.parent is None or variable in own.parameters:
        return False
    is_kept = specifiers_of(file, declaration_around(node)) & {
        "static",
        "save",
        "pointer",
        "allocatable",
    }
    is_array = file.is_fortran or node.parent.type == "array_declarator"
    is_early = any(each != operands(own.body)[-1] for each in returns)
    return (
        is_array
        and not is_kept
        and not is_early
        and (not file.is_fortran or node.parent.type != "init_declarator")
    )


def exit_at_end(story: Story, variable: Variable, site: Site, references: int) -> Edit | None:
    """For data that the main program enters once, or that ends with its function."""
    if variable.written is None:
        return None
    source, _, item = variable.written
    file, directive = source
    procedure = procedure_at(file, directive.begin)
    if procedure is None:
        return None
    is_main = procedure.type == "program" or name_of_procedure(file, procedure) == "main"
    items = [item] if is_main and references <= 1 else []
    if not is_main:
        exits = [
            Written(file, e)
            for e in directives_in(file)
            if "exit" in e.name and e.begin in range(*procedure.byte_range)
        ]
        items = [
            each
            for _, each in source.items("map")
            if _is_automatic(file, procedure, last_name(file, each.text))
            if each == item or not any(later.find(each.text) for later in exits)
        ]
    if item not in items:
        return None
    block = procedure.child_by_field_name("body") or procedure
    statements = [each for each in operands(block) if is_statement(file, each)]
    inner = block.descendant_for_byte_range(directive.begin, directive.begin)
    if not statements or inner is None or block in ancestors(inner):
        return None
    device = device_clause(story.scene, [variable.directive], file, directive.begin, site)
    text = f"target exit data map(release: {', '.join(each.text for each in items)}){device}"
    is_after = statements[-1].type not in _ENDINGS and not is_jump(file, statements[-1])
    edit = None if device is None else beside(file, statements[-1], text, is_after=is_after)
    return edit if edit and edit.begin > directive.end else None
