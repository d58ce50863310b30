"""`private` and `firstprivate` on `target`, which Flang refuses.

We have it map each such variable, and then give the rows the bit that asks for a private copy.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tofrom.abi import marks
from tofrom.debuginfo.lines import kernel_origin
from tofrom.errors import Miscompiled
from tofrom.source.directives import Clause, WrittenDirective
from tofrom.toolchain.faults import combined, rows, wording
from tofrom.toolchain.faults.wording import Rewrite
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.preprocessed import Edit, Preprocessed
from tofrom.toolchain.side import Repair

if TYPE_CHECKING:
    from tofrom.source.statements import Region

FAULT = "private-on-target"
_MAP_TYPES = {"firstprivate": "to", "private": "alloc"}


def share_optionals(source: Preprocessed) -> Iterator[Rewrite]:
    """A thread's copy of an absent argument would be read through null, and then seem present.

    A scalar that the kernel only reads needs no such copy, and is passed by value anyway.
    """
    for directive in source.directives if b"optional" in source.file.content.lower() else ():
        for clause in directive.clauses_named("firstprivate"):
            names = [each.text for each in clause.items]
            kept = [each for each in names if not _is_optional_input(source, directive, each)]
            if kept != names and not directive.clauses_named("default", "defaultmap"):
                text = f"firstprivate({', '.join(kept)})" * bool(kept)
                yield Rewrite([Edit(clause.begin, clause.end, text)])


def _is_optional_input(source: Preprocessed, directive: WrittenDirective, name: str) -> bool:
    from tofrom.source.references import assigned_in, references_in  # Its parser is slow to import.
    from tofrom.source.statements import regions_around

    declared = wording.declaration_of(source, directive, name)
    if declared is None or declared.is_array or "optional" not in declared.words:
        return False
    regions = [wording.region(source, directive), *regions_around(source.file, directive.begin)]
    kernel = next((each for each in regions if each and each.is_kernel), None)
    if kernel is None or declared.words & {"allocatable", "pointer", "derived_type"}:
        return False
    file, key = source.file, name.lower()
    is_assigned = any(key in assigned_in(file, each) for each in kernel.statements)
    is_passed = any(
        each.key == key and each.is_argument_of_subroutine
        for statement in kernel.statements
        for each in references_in(file, statement)
    )
    return declared.words & {"in", "out"} == {"in"} or not (is_assigned or is_passed)


def separate_targets(source: Preprocessed) -> Iterator[Rewrite]:
    """Flang takes a `linear` variable for a firstprivate one."""
    for directive in filter(combined.is_combined, source.directives):
        if directive.clauses_named("firstprivate", "linear"):
            yield Rewrite(combined.split(source, directive))


def map_instead(source: Preprocessed) -> Iterator[Rewrite]:
    """Not if the region may run on the host, where nothing else would make the copy."""
    for directive, following in zip(source.directives, source.directives[1:], strict=False):
        clauses = directive.clauses_named(*_MAP_TYPES) if directive.name == "target" else []
        copied_inside = wording.names_in(following, "firstprivate")
        for clause in clauses:
            names = [each.text for each in clause.items]
            if directive.clauses_named("if") and not set(names) <= set(copied_inside):
                continue
            text = f"map({_MAP_TYPES[clause.name]}: {', '.join(names)})"
            yield Rewrite([Edit(clause.begin, clause.end, text)])
            yield from (wording.rewrite(source, directive, FAULT, name) for name in names)


def associate(source: Preprocessed, refusal: Repair) -> Iterator[Rewrite]:
    """Flang will not map what a construct around makes private, but it maps an associate name.

    That name cannot be allocatable, a pointer, optional or private. What is firstprivate in the
    rest of a combined construct needs no `map(to:)`, since nothing writes the kernel's own copy.
    """
    name, directives = refusal.subject, source.directives_at(refusal.file, refusal.line)
    opening = f"associate({name} => {name})"
    for directive in filter(combined.is_kernel, directives):
        found = wording.region(source, directive)
        if found is None:
            continue
        if _lists(directives, name, "firstprivate") and not directive.clauses_named("defaultmap"):
            own = [e for e in directive.clauses if _is_only_to(source, e, name)]
            yield Rewrite(list(map(wording.dropping, own)), refusal)
            continue
        declared = wording.declaration_of(source, directive, name)
        is_plain = declared and not declared.words & {"allocatable", "pointer", "optional"}
        inner = [each for each in source.directives if found.holds(each.begin)]
        is_private = _lists(inner, name, "private", "firstprivate", "lastprivate")
        if is_plain and not is_private and not _is_in_associate(source, found, opening):
            closing = wording.after(source, found.end, "end associate")
            yield Rewrite([wording.before(directive, opening), closing], refusal)


def _lists(directives: list[WrittenDirective], name: str, *clauses: str) -> bool:
    return any(name == e.lower() for each in directives for e in wording.names_in(each, *clauses))


def _is_only_to(source: Preprocessed, clause: Clause, name: str) -> bool:
    return source.file.text(clause.begin, clause.end).lower() == f"map(to: {name})"


def _is_in_associate(source: Preprocessed, found: "Region", opening: str) -> bool:
    from tofrom.source.syntax import ancestors  # Its parser is slow to import.

    starts = (each.start_byte for each in ancestors(found.statements[0]))
    return any(source.file.text(start, start + len(opening)) == opening for start in starts)


def make_private(module: Module, repairs: Sequence[Repair]) -> None:
    wanted = {(each.line, each.subject.lower()): each for each in repairs if each.fault == FAULT}
    for arrays in rows.directives(module) if wanted else []:
        origin, listed = kernel_origin(arrays.kernel), arrays.rows()
        for row in arrays.parameters() if origin else []:
            if origin and (repair := wanted.get((origin[1], row.text.lower()))):
                members = [
                    each for each in listed if each.bits >> rows.MEMBER_SHIFT == row.index + 1
                ]
                if any(each.mapper for each in (row, *members)):
                    raise Miscompiled(*repair)
                _copy(row, members)


def _copy(row: rows.DirectiveRow, members: list[rows.DirectiveRow]) -> None:
    """The row of an array with a descriptor has members, of which one is for the elements."""
    elements = next((each for each in members if each.bits & rows.POINTER_AND_OBJECT), None)
    if elements is None:
        row.set_bits(row.bits & (rows.TO | rows.PARAMETER) | rows.PRIVATE)
        return
    row.set_bits(rows.PARAMETER | rows.PRIVATE | rows.TO)
    for each in members:
        is_elements = each is elements
        each.set_bits(
            each.bits & rows.TO | rows.PRIVATE | marks.DESCRIBED if is_elements else rows.LITERAL
        )
