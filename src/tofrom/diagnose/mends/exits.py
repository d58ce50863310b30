"""`target exit data` directives, for storage that outlives its use or its host's copy."""

from __future__ import annotations

from typing import Final

from tree_sitter import Node

from tofrom.diagnose.mends.choice import references_at
from tofrom.diagnose.mends.places import beside, device_clause
from tofrom.diagnose.stacks import Site
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable
from tofrom.source.edits import Edit
from tofrom.source.files import SourceFile, source_file
from tofrom.source.lengths import mapped_section
from tofrom.source.references import Reference, references_in
from tofrom.source.statements import (
    is_statement,
    name_of_procedure,
    procedure_at,
    statement_around,
)
from tofrom.source.syntax import ancestors, descendants, last_name, operands, text_of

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
    """Is it a C array on the stack, in a function that has no early return?"""
    first = next((each for each in references_in(file, procedure) if each.key == name), None)
    around = list(ancestors(first.node)) if first else []
    kinds = [each.type for each in around[:2]]
    returns = sum(each.type == "return_statement" for each in descendants(procedure))
    is_local = kinds == ["array_declarator", "declaration"] and returns <= 1
    return is_local and all(each.type != "storage_class_specifier" for each in around[1].children)


def exit_at_end(story: Story, variable: Variable, site: Site, references: int) -> Edit | None:
    """For data that the main program enters once, or that ends with its function."""
    if variable.written is None:
        return None
    (file, directive), _, item = variable.written
    procedure = procedure_at(file, directive.begin)
    if procedure is None:
        return None
    is_main = procedure.type == "program" or name_of_procedure(file, procedure) == "main"
    if (
        references > 1
        if is_main
        else not _is_automatic(file, procedure, last_name(file, item.text))
    ):
        return None
    block = procedure.child_by_field_name("body") or procedure
    statements = [each for each in operands(block) if is_statement(file, each)]
    inner = block.descendant_for_byte_range(directive.begin, directive.begin)
    if not statements or inner is None or block in ancestors(inner):
        return None
    device = device_clause(story.scene, [variable.directive], file, directive.begin, site)
    text = f"target exit data map(release: {item.text}){device}"
    is_after = statements[-1].type not in _ENDINGS
    edit = None if device is None else beside(file, statements[-1], text, is_after=is_after)
    return edit if edit and edit.begin > directive.end else None
