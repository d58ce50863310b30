"""The clauses that bring a scalar or a private array back from a kernel, without making a race."""

from __future__ import annotations

from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.diagnose.mends.choice import references_at
from tofrom.diagnose.mends.places import references_of
from tofrom.diagnose.stacks import Site
from tofrom.diagnose.written import Written
from tofrom.source.edits import AddClause, AddLocality, Edit, MoveItem, RemoveClause, RemoveItem
from tofrom.source.files import SourceFile
from tofrom.source.loops import head_of
from tofrom.source.private_arrays import PrivateArray
from tofrom.source.reductions import reduction_operator
from tofrom.source.references import Reference, references_in
from tofrom.source.statements import Region, regions_around
from tofrom.source.syntax import key_of, text_of

_SHARING_WORDS: Final = {"teams", "parallel", "loop", "simd", "taskloop"}
TAKES_REDUCTION: Final = {*_SHARING_WORDS, "for", "do"}
_ONE_THREAD: Final = ("atomic", "single", "master", "masked")


class ScalarMend(NamedTuple):
    edits: list[Edit]
    is_shared: bool = False  # several threads write it, with nothing to order them


def unlisted_uses(kernel: Written) -> list[Reference]:
    """The kernel's references to what none of its clauses names."""
    body, clauses = references_of(kernel), kernel.directive.clauses
    listed = {key_of(kernel.file, item.text) for each in clauses for item in each.items}
    return [each for each in body[1] if each.key not in listed] if body else []


def scalar_read_at(uses: list[Reference], site: Site) -> str:
    """The one scalar that a kernel with these references assigns, and the statement there reads."""
    assigned = {each.key for each in uses if each.is_written and not each.subscripts}
    read = {each.name for each in references_at(site) if each.key in assigned}
    return read.pop() if len(read) == 1 else ""


def concurrent_reduction(file: SourceFile, loop: Node, name: str) -> Edit | None:
    uses = [each for each in references_in(file, loop) if each.key == key_of(file, name)]
    operator = None if any(each.subscripts for each in uses) else reduction_operator(uses)
    clause = f"reduce({operator}: {name})"
    return AddLocality(file, head_of(loop).end_byte, clause) if operator else None


def scalar_mend(kernel: Written, name: str) -> ScalarMend:
    body, file = references_of(kernel), kernel.file
    uses = [each for each in body[1] if each.key == key_of(file, name)] if body else []
    writes = [each for each in uses if each.is_written]
    if not writes:  # a procedure writes it, and we cannot see how
        return ScalarMend([], bool(_SHARING_WORDS & set(kernel.directive.name.split())))
    name = writes[0].name
    lacking: dict[int, Region] = {}
    for write in writes:
        regions = regions_around(file, write.node.start_byte)
        regions = [each for each in regions if each.directive.begin >= kernel.directive.begin]
        if not _is_ordered(kernel, regions, name):
            lacking |= {
                each.directive.begin: each
                for each in regions
                if _needs_reduction(kernel, each, name)
            }
    mapped = AddClause(*kernel, f"map(tofrom: {name})")
    if not any(_SHARING_WORDS & set(each.words) for each in lacking.values()):
        return ScalarMend([mapped])
    operator = reduction_operator(uses)
    if operator is None:
        return ScalarMend([], is_shared=True)
    clause = f"reduction({operator}: {name})"
    edits: list[Edit] = [AddClause(file, each.directive, clause) for each in lacking.values()]
    # A reduction on a combined construct implies the map.
    is_mapped = kernel.directive.begin in lacking or kernel.lists(name, "map")
    return ScalarMend(edits if is_mapped else [mapped, *edits], True)


def _is_ordered(kernel: Written, regions: list[Region], name: str) -> bool:
    has_teams = any("teams" in each.words for each in regions)
    last = regions[-1].words[0] if regions else ""
    is_last = any(
        Written(kernel.file, each.directive).lists(name, "lastprivate") for each in regions
    )
    return is_last or last == "atomic" or (last in _ONE_THREAD and not has_teams)


def _needs_reduction(kernel: Written, region: Region, name: str) -> bool:
    is_reduced = Written(kernel.file, region.directive).lists(name, "reduction")
    return bool(TAKES_REDUCTION & set(region.words)) and not is_reduced


def sharing_edits(file: SourceFile, array: PrivateArray) -> list[Edit]:
    """None where sharing the array might make a race."""
    edits: list[Edit] = []
    for region, clause, item in array.privatizers if array.has_one_writer else ():
        directive = region.directive
        if item is None:
            name = text_of(file, array.writes[0].root)
            edits.append(AddClause(file, directive, f"shared({name})"))
        elif directive.clauses_named("default"):
            edits.append(MoveItem(file, directive, clause, item, "shared("))
        elif len(clause.items) == 1:
            edits.append(RemoveClause(file, directive, clause))
        else:
            edits.append(RemoveItem(file, directive, clause, item))
    return edits
