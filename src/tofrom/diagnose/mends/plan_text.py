"""Turning a plan's items into as few directives as can hold them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Final

from tofrom.diagnose.mends.upkeep import Mark
from tofrom.source.directives import without_last_section
from tofrom.source.edits import Edit, Enclose, InsertDirective
from tofrom.source.whole.steps import Block

# In one gap, directives stand in this order.
_ORDER: Final = (
    "end target data",
    "taskwait",
    "target exit data",
    "target enter data",
    "target update",
    "target data",
)


def clauses_of(items: Iterable[tuple[str, str]]) -> str:
    """Each item comes with the start of its clause, such as `from` or `map(to`."""
    by_clause: dict[str, dict[str, None]] = {}
    for clause, item in items:
        by_clause.setdefault(clause, {})[item] = None
    ranked = sorted(filter(None, by_clause), key=lambda each: not each.endswith("to"))
    return " ".join(f"{e}{': ' if '(' in e else '('}{', '.join(by_clause[e])})" for e in ranked)


def directives_of(marks: list[Mark]) -> list[Edit]:
    """Inner blocks come first, since their edits may be at the same byte as those around them."""
    by_block: dict[Block, list[Mark]] = {}
    for mark in marks:
        by_block.setdefault(mark.block, []).append(mark)
    edits: list[Edit] = []
    for block in sorted(by_block, key=lambda each: (each.procedure.file.path, -each.offset_of(0))):
        edits += map(_directive_for, _grouped(by_block[block]))
        if block.needs_braces:
            edits.append(Enclose(block.procedure.file, block.header_end, block.steps[0].end))
    return edits


def _rank_of(mark: Mark) -> tuple[int, int, bool, str, bool]:
    """A table is on the device for as long as its rows are. What was written is sent first."""
    is_inner = bool(mark.loop) != (mark.directive == "target exit data")
    return mark.gap, _ORDER.index(mark.directive), is_inner, mark.loop, mark.clause == "from"


def _grouped(marks: list[Mark]) -> Iterator[list[Mark]]:
    """Clang refuses two sections of one array in a directive."""
    groups: dict[object, list[list[Mark]]] = {}
    for mark in sorted(marks, key=_rank_of):
        alike, array = groups.setdefault(_rank_of(mark), []), without_last_section(mark.item)
        for group in alike:
            if all(e.item == mark.item or without_last_section(e.item) != array for e in group):
                group.append(mark)
                break
        else:
            alike.append([mark])
    return (group for alike in groups.values() for group in alike)


def _directive_for(group: list[Mark]) -> InsertDirective:
    block, gap, directive = group[0][:3]
    text = f"{directive} {clauses_of((each.clause, each.item) for each in group)}".rstrip()
    edit = block.insertion(gap, text)
    if directive.endswith("target data"):  # which must be next to its statement
        is_end = directive.startswith("end")
        step = block.steps[gap - is_end]
        edit = InsertDirective(block.procedure.file, step.begin, step.end, is_end, text)
    declarations = tuple(each.declaration for each in group if each.declaration)
    return replace(edit, loop=group[0].loop, declarations=declarations)
