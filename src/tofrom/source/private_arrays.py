"""Arrays of which a kernel fills private copies, where it seems to mean the mapped array.

A private array is usually scratch space: the kernel writes it, and computes its results from that.
Two things tell an array of results from scratch space. Either nothing uses what the kernel wrote,
or a clause copies the array back and each iteration writes the element that has its own index.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.declarations import declaration_in, declaration_of
from tofrom.source.directives import Clause, ListItem, without_section
from tofrom.source.edits import map_type_of
from tofrom.source.files import SourceFile
from tofrom.source.loops import counters_of, is_loop
from tofrom.source.macros import macros_in
from tofrom.source.references import Reference, references_in
from tofrom.source.statements import Region, regions_around, regions_in
from tofrom.source.syntax import (
    ancestors,
    holds,
    key_of,
    operands,
    text_of,
    tree_of,
)

PRIVATE_CLAUSES: Final = ("private", "firstprivate")
_KEEPS_RESULTS: Final = ("lastprivate", "reduction", "in_reduction")
_LOOP_WORDS: Final = {"distribute", "for", "do", "loop", "taskloop", "simd"}


class Privatizer(NamedTuple):
    """A clause that makes an array private. A `default` clause has no `item` for it."""

    region: Region
    clause: Clause
    item: ListItem | None


class PrivateArray(NamedTuple):
    """Without `has_one_writer`, several threads may write one element."""

    key: str
    writes: list[Reference]
    privatizers: list[Privatizer]
    has_one_writer: bool


def private_results(file: SourceFile, region: Region) -> Iterator[PrivateArray]:
    """In a kernel, or in the kernels of a `target data` region. In C, some may be pointers."""
    for kernel in regions_in(file, region.directive.begin, region.end):
        if not kernel.is_kernel or any(each.has_error for each in kernel.statements):
            continue
        regions = list(regions_in(file, kernel.directive.begin, kernel.end))
        uses: dict[str, list[Reference]] = {}
        for statement in kernel.statements:
            for use in references_in(file, statement):
                uses.setdefault(key_of(file, text_of(file, use.root)), []).append(use)
        for key, references in uses.items():
            if found := _as_results(file, regions, key, references):
                yield found


def _as_results(
    file: SourceFile, regions: list[Region], key: str, uses: list[Reference]
) -> PrivateArray | None:
    writes = [use for use in uses if use.is_written]
    privatizers = [
        found
        for region in regions
        if any(region.holds(write.node.start_byte) for write in writes)
        if (found := _privatizer(file, region, key))
    ]

    def is_private(use: Reference) -> bool:
        return any(each.region.holds(use.node.start_byte) for each in privatizers)

    if not writes or not all(is_private(each) and _is_plain_write(each) for each in writes):
        return None
    private_uses = list(filter(is_private, uses))
    has_one_writer = _has_own_elements(file, regions, private_uses)
    if all(_only_updates(use, writes) for use in private_uses):
        is_result = has_one_writer or not all(map(_stores_constant, writes))
    else:
        is_result = has_one_writer and _is_copied_back(file, regions[0], key)
    if not is_result or _is_in_macro(file, key):
        return None
    return PrivateArray(key, writes, privatizers, has_one_writer)


def _privatizer(file: SourceFile, region: Region, key: str) -> Privatizer | None:
    def listed(*names: str) -> list[Privatizer]:
        return [
            Privatizer(region, clause, item)
            for clause in region.directive.clauses_named(*names)
            for item in clause.items
            if key_of(file, without_section(item.text)) == key
        ]

    if listed("shared", *_KEEPS_RESULTS):
        return None
    defaults = [
        Privatizer(region, clause, None)
        for clause in region.directive.clauses_named("default")
        if clause.items and clause.items[0].text.lower() in PRIVATE_CLAUSES
    ]
    return next(iter(listed(*PRIVATE_CLAUSES) + defaults), None)


def _is_plain_write(write: Reference) -> bool:
    """Whether it is a statement of its own. In Fortran a component may be a pointer."""
    assignment = write.node.parent
    if assignment is None or assignment.parent is None:
        return False
    if write.file.is_fortran:
        return assignment.type == "assignment_statement" and write.array == write.root
    outer = next(each for each in ancestors(assignment) if each.type != "comma_expression")
    return outer.type == "expression_statement"


def _stores_constant(write: Reference) -> bool:
    """That computes nothing. A program may do it to show that the original stays as it was."""
    assignment = write.node.parent
    assert assignment is not None
    return not write.is_read and not any(references_in(write.file, operands(assignment)[-1]))


def _only_updates(use: Reference, writes: list[Reference]) -> bool:
    """Whether what it reads goes nowhere but into the same array, as in `y[i] = y[i] + x[i]`."""
    is_handed_on = use.is_argument and not use.subscripts
    assignments = filter(None, (write.node.parent for write in writes))
    return not is_handed_on and any(holds(each, use.node) for each in assignments)


def _has_own_elements(file: SourceFile, regions: list[Region], uses: list[Reference]) -> bool:
    """Whether all the uses have, at the same places, the indices of the loops that are divided."""
    places = set()
    for use in uses:
        around = [each for each in regions if each.holds(use.node.start_byte)]
        indices = [index for each in around for index in _divided_indices(file, each, use.node)]
        subscripts = [key_of(file, text_of(file, each)) for each in use.subscripts]
        if not indices or not set(indices) <= set(subscripts) or not _all_divide(around):
            return False
        places.add(tuple(map(subscripts.index, indices)))
    return len(places) == 1


def _all_divide(regions: list[Region]) -> bool:
    """Whether no teams or threads repeat each other's iterations."""
    words = {word for each in regions for word in each.words}
    return ("teams" not in words or bool(words & {"distribute", "loop"})) and (
        "parallel" not in words or bool(words & {"for", "do", "loop"})
    )


def _divided_indices(file: SourceFile, region: Region, use: Node) -> list[str]:
    """An empty name stands for an index that is not known."""
    if not _LOOP_WORDS & set(region.words):
        return []
    counts = [
        item.text for each in region.directive.clauses_named("collapse") for item in each.items
    ]
    if counts and not counts[0].isdigit():
        return [""]
    loops = [
        each for each in ancestors(use) if is_loop(file, each) and region.holds(each.start_byte)
    ]
    divided = loops[::-1][: int(counts[0]) if counts else 1]
    counters = [counters_of(file, loop, {}) for loop in divided]
    return [found[0].variable if found else "" for found in counters]


def _is_copied_back(file: SourceFile, kernel: Region, key: str) -> bool:
    """Whether a clause of the kernel, or of a data region around it, says `from` or `tofrom`."""
    return any(
        key_of(file, without_section(item.text)) == key
        for region in (kernel, *regions_around(file, kernel.directive.begin))
        for clause in region.directive.clauses_named("map")
        if map_type_of(clause).endswith("from")
        for item in clause.items
    )


def _is_in_macro(file: SourceFile, key: str) -> bool:
    """A macro may use the array where we cannot see it."""
    return any(key in each.words for each in macros_in(file))


def is_declared_array(file: SourceFile, array: PrivateArray) -> bool:
    """Whether a Fortran file declares it as an array that is no pointer."""
    declared = declaration_of(file, array.writes[0].root)
    modules = [] if declared else operands(tree_of(file))
    found = [declaration_in(file, each, array.key) for each in modules if each.type == "module"]
    known = list(filter(None, [declared, *found]))
    return bool(known) and all(each.is_array and "pointer" not in each.words for each in known)
