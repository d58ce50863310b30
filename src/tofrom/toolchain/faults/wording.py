"""Writing directives and statements into a preprocessed source."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from tofrom.errors import Miscompiled
from tofrom.source.directives import Clause, WrittenDirective, without_section
from tofrom.toolchain.preprocessed import Edit, Preprocessed
from tofrom.toolchain.side import Repair

if TYPE_CHECKING:
    from tofrom.source.declarations import Declared
    from tofrom.source.statements import Region

# Fixed form wants these margins, and free form does not mind them.
_MARGIN = " " * 6
_SENTINEL = "!$omp "


class Rewrite(NamedTuple):
    """`repair` is None where only the IR can show that the edits changed anything."""

    edits: list[Edit]
    repair: Repair | None = None


def rewrite(
    source: Preprocessed, directive: WrittenDirective, fault: str, subject: str, *edits: Edit
) -> Rewrite:
    return Rewrite(list(edits), Repair(fault, subject, *source.place_of(directive.first_line)))


def unrepaired(
    source: Preprocessed, directive: WrittenDirective, fault: str, subject: str
) -> Miscompiled:
    return Miscompiled(fault, subject, *source.place_of(directive.first_line))


def omp(*words: str) -> str:
    """A Fortran directive."""
    return _SENTINEL + " ".join(words)


def lines(*texts: str) -> str:
    """Fortran directives and statements, each on a line of its own."""
    indented = (text if text.startswith(_SENTINEL) else _MARGIN + text for text in texts)
    return "".join(f"\n{text}" for text in (*indented, _MARGIN))


def declares_targets(source: Preprocessed) -> bool:
    return any(each.name.endswith("declare target") for each in source.directives)


def marker(name: str, *arguments: str) -> list[str]:
    """A call that tells our step on the IR something. That step removes it again."""
    values = ", ".join(f"%val(int({each}, 8))" for each in arguments)
    declarations = ["intrinsic :: int, loc, sizeof", f"external :: tofrom_{name}"]
    return ["block", *declarations, f"call tofrom_{name}({values})", "end block"]


def before(directive: WrittenDirective, *texts: str) -> Edit:
    """Flang would take a `block` that comes first in a region for the whole of that region."""
    return Edit(directive.begin, directive.begin, lines("continue", *texts).rstrip(" "))


def after(source: Preprocessed, offset: int, *texts: str) -> Edit:
    """`offset` is the end of a statement or directive, perhaps with its line ending."""
    while source.file.content[offset - 1 : offset] in (b"\n", b";", b" "):
        offset -= 1
    return Edit(offset, offset, lines(*texts))


def replacing(directive: WrittenDirective, *texts: str) -> Edit:
    return Edit(directive.begin, directive.end, lines(*texts))


def adding(directive: WrittenDirective, clause: str) -> Edit:
    return Edit(directive.end, directive.end, f" {clause}")


def dropping(clause: Clause) -> Edit:
    return Edit(clause.begin, clause.end, "")


def texts_of(source: Preprocessed, clauses: Iterable[Clause]) -> list[str]:
    return [source.file.text(each.begin, each.end) for each in clauses]


def names_in(directive: WrittenDirective, *clause_names: str) -> list[str]:
    """The list items of those clauses. In `linear(k: 2)` they stand before the colon."""
    return [
        item.text
        for clause in directive.clauses_named(*clause_names)
        for item in (clause.modifiers if clause.name == "linear" else ()) or clause.items
    ]


def region(source: Preprocessed, directive: WrittenDirective) -> "Region | None":
    from tofrom.source.statements import region_of  # Its parser is slow to import.

    return region_of(source.file, directive)


def declaration_of(
    source: Preprocessed, directive: WrittenDirective, item: str
) -> "Declared | None":
    """None for a component, and if another file declares it."""
    from tofrom.source.declarations import declaration_in  # Its parser is slow to import.
    from tofrom.source.statements import block_at
    from tofrom.source.syntax import ancestors

    block, name = block_at(source.file, directive.begin), without_section(item).lower()
    found = (declaration_in(source.file, each, name) for each in (block, *ancestors(block)))
    return next(filter(None, found), None)


def is_array(source: Preprocessed, directive: WrittenDirective, item: str) -> bool | None:
    """None if another file declares it."""
    declared = declaration_of(source, directive, item)
    return declared.is_array if declared else None


def closing_of(source: Preprocessed, found: "Region") -> WrittenDirective | None:
    """The region's `end` directive, which a loop need not have."""
    ends = (each for each in source.directives if each.name.startswith("end"))
    return next((each for each in ends if each.end == found.end), None)


def renaming(source: Preprocessed, found: "Region", name: str, clauses: list[str]) -> list[Edit]:
    """Make a region that of another directive."""
    edits = [replacing(found.directive, omp(name, *clauses))]
    if closing := closing_of(source, found):
        edits.append(replacing(closing, omp("end", name, *texts_of(source, closing.clauses))))
    return edits
