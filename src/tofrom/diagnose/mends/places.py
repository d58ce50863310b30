"""Where a new directive may stand, and which device it must name there."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Final

from tree_sitter import Node

from tofrom.debuginfo.variables import find_shape
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import Site
from tofrom.diagnose.written import Written, written
from tofrom.mapping.items import Directive
from tofrom.source.directives import directives_in, without_section
from tofrom.source.edits import AddItem, Edit, InsertDirective
from tofrom.source.files import SourceFile
from tofrom.source.references import CALLS, Reference, references_in
from tofrom.source.statements import (
    Region,
    block_at,
    is_jump,
    is_statement,
    may_hold_directives,
    procedure_at,
    region_of,
    regions_around,
)
from tofrom.source.syntax import descendants, operands, text_of, tree_of

_ONE_THREAD: Final = ("single", "master", "masked", "task", "section", "sections")


def updating(edit: InsertDirective | None, motion: str, item: str, device: str) -> Edit | None:
    """Fill in an edit's directive. Flang refuses a member of an element or of a pointer there."""
    if edit is None:
        return None
    name = without_section(item).replace(" ", "")
    if edit.file.is_fortran and (")%" in name or name.count("%") > 1):
        edit, item = replace(edit, association=f"part => {item}"), "part"
    return replace(edit, text=f"target update {motion}({item}){device}")


def joined_to_neighbour(edit: Edit) -> Edit | None:
    """The same item in an update of the same direction, if only simple statements part the two."""
    if not isinstance(edit, InsertDirective) or edit.association or edit.others:
        return None
    file, clause = edit.file, edit.text.removeprefix("target update ")
    motion, _, rest = clause.partition("(")
    directives = directives_in(file)
    later = (each for each in directives if each.begin >= edit.end)
    earlier = (each for each in reversed(directives) if each.end <= edit.begin)
    other = next(later if edit.is_after else earlier, None)
    if other is None or other.name != "target update" or " device(" in clause:
        return None
    begin, end = (edit.end, other.begin) if edit.is_after else (other.end, edit.begin)
    block = block_at(file, other.begin)
    if block != block_at(file, edit.begin - 1) or {e.name for e in other.clauses} != {motion}:
        return None
    item = rest.removesuffix(")")
    if Written(file, other).find(item):  # Clang refuses two sections of one array
        return None
    between = [each for each in operands(block) if begin <= each.start_byte < end]
    if not all(_is_like(file, each, edit) for each in between):
        return None
    return AddItem(file, other, other.clauses[-1], item)


def _is_like(file: SourceFile, statement: Node, edit: InsertDirective) -> bool:
    """Whether it calls only what the statement beside the edit does, and so launches no kernel."""
    own = tree_of(file).descendant_for_byte_range(edit.begin, edit.end)

    def called(node: Node) -> set[str]:
        calls = (each for each in descendants(node) if each.type in CALLS)
        kind = "subroutine_call" if file.is_fortran else "call_expression"
        return {text_of(file, operands(each)[0]).lower() for each in calls if each.type == kind}

    has_jump = any(is_jump(file, each) for each in descendants(statement))
    return own is not None and not has_jump and called(statement) <= called(own)


def beside(
    file: SourceFile, statement: Node, text: str, *, is_after: bool
) -> InsertDirective | None:
    """Outside the directives that belong to the statement itself, such as a loop's."""
    begin, end = statement.start_byte, statement.end_byte
    enclosing = []
    for region in regions_around(file, begin):
        is_block = file.is_fortran and (region.words[-1] == "data" or len(region.statements) > 1)
        maps = region.words[-1] == "data" and region.directive.clauses_named("map")
        if region.statements[:1] != (statement,) or is_block:
            enclosing.append(region)
        elif maps:  # which would need braces to hold one more line
            return None
        else:
            begin, end = min(begin, region.directive.begin), max(end, region.end)
    threads = [each.words[-1] for each in enclosing if each.words[-1] != "data"]
    if statement.has_error or (threads and threads[-1] not in _ONE_THREAD):
        return None
    if not is_statement(file, statement) or not may_hold_directives(file, begin):
        return None
    return InsertDirective(file, begin, end, is_after, text)


def beside_kernel(kernel: Written, text: str, *, is_after: bool) -> InsertDirective | None:
    """A directive beside a `nowait` kernel would race with it."""
    file, region = kernel.file, region_of(*kernel)
    if region is None or not region.statements or kernel.directive.clauses_named("nowait"):
        return None
    around = regions_around(file, kernel.directive.begin)
    is_lone_body = any(each.statements == region.statements for each in around)
    if not is_statement(file, region.statements[0]) or (is_lone_body and not file.is_fortran):
        return None
    return InsertDirective(file, kernel.directive.begin, region.end, is_after, text)


def references_of(kernel: Written) -> tuple[Region, list[Reference]] | None:
    region = region_of(*kernel)
    if region is None or any(each.has_error for each in region.statements):
        return None
    return region, [each for node in region.statements for each in references_in(kernel.file, node)]


def device_clause(
    scene: Scene, directives: Iterable[Directive | None], file: SourceFile, offset: int, site: Site
) -> str | None:
    """The clause that the data's other directives have, with a space before it.

    Empty if they use the default device, and None if theirs cannot be written at the offset.
    """
    sources = filter(None, (written(scene, each) for each in directives if each is not None))
    is_needed = False
    for source in sources:
        for _, item in source.items("device"):
            is_needed = True
            is_near = source.file is file and procedure_at(file, offset) == procedure_at(
                file, source.directive.begin
            )
            is_global = find_shape(site.code.path, 0, item.text, 0) and not file.is_fortran
            if (
                item.text.isdigit()
                or (is_near and find_shape(*site.code, item.text, 0))
                or is_global
            ):
                return f" device({item.text})"
    return None if is_needed else ""
