"""Turning the typed edits of diagnose/mends into OpenACC. One that it cannot express is dropped."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from tofrom.diagnose.openacc.words import DATA_CLAUSES
from tofrom.mapping.items import Directive
from tofrom.report.finding import Location
from tofrom.source import openacc
from tofrom.source.directives import WrittenDirective, directives_in
from tofrom.source.edits import (
    AddClause,
    Edit,
    InsertDirective,
    MoveItem,
    RemoveClause,
    RemoveItem,
    map_type_of,
)
from tofrom.source.files import SourceFile, source_file
from tofrom.source.statements import procedure_at, region_of, regions_around

_DIRECTIVES: Final = {
    "target update": "update",
    "target data": "data",
    "end target data": "end data",
    "target enter data": "enter data",
    "target exit data": "exit data",
    "atomic": "atomic",
}
_CLAUSES: Final = {
    "from": "self",
    "to": "device",
    "is_device_ptr": "deviceptr",
    "has_device_addr": "deviceptr",
    **{name: name for name in ("reduction", "private", "firstprivate", "capture")},
}


def _written_at(file: SourceFile, line: int) -> WrittenDirective | None:
    found = openacc.directives_of(file)
    return next((each for each in found if each.first_line <= line <= each.last_line), None)


def wait_for(place: Location) -> str:
    """For the directive at that place. Only a literal names the same queue everywhere."""
    written = _written_at(source_file(place.file), place.line)
    queues = [
        item.text
        for each in (written.clauses_named("async") if written else ())
        for item in each.items
    ]
    return f"wait({queues[0]})" if queues and queues[0].isdigit() else "wait"


def wait_before_end(place: Location, ending: Directive) -> Edit | None:
    """For the copies at the end of a Fortran region, which has that place."""
    file = source_file(place.file)
    if not file.is_fortran or ending.openacc != "data":
        return None
    for opening in (each for each in directives_in(file) if each.first_line == place.line):
        region = region_of(file, opening)
        for closing in (each for each in directives_in(file) if region and each.end == region.end):
            return InsertDirective(file, closing.begin, closing.end, False, "taskwait")
    return None


def translated(edit: Edit, wait: str) -> Edit | None:
    """`wait` takes the place of `taskwait`. The sentinels are left to `words`."""
    if isinstance(edit, InsertDirective):
        return _insertion(edit, wait)
    directive: WrittenDirective | None = getattr(edit, "directive", None)
    if directive is None:
        return edit
    written = _written_at(edit.file, directive.first_line)
    if written is None:
        return None
    if isinstance(edit, AddClause):
        text = _clauses(edit.file, edit.clause, written.name)
        return replace(edit, clause=text) if text else None
    if isinstance(edit, MoveItem):
        text = _clauses(edit.file, edit.new_clause, written.name)
        is_new = text and not edit.file.text(edit.clause.begin, edit.clause.end).startswith(text)
        return replace(edit, opening=text[: text.index("(") + 1]) if is_new else None
    if not isinstance(edit, RemoveClause | RemoveItem):
        return edit
    # Without its `async`, a construct would no longer come after the others in its queue.
    if edit.clause.name == "nowait":
        return None
    own = next(each for each in written.clauses if each.begin == edit.clause.begin)
    return replace(edit, clause=own)


def _insertion(edit: InsertDirective, wait: str) -> Edit | None:
    texts = [edit.text, *edit.others]
    if edit.association:  # which only Flang's OpenMP needs
        alias, _, item = edit.association.partition(" => ")
        texts[0] = texts[0].replace(f"({alias})", f"({item})", 1)
    texts = [wait if each == "taskwait" else _directive(edit, each) for each in texts]
    if not all(texts):
        return None
    return replace(edit, text=texts[0], others=tuple(texts[1:]), association="")


def _parsed(file: SourceFile, text: str) -> tuple[SourceFile, WrittenDirective]:
    name, sentinel = ("edit.f90", "!$omp") if file.is_fortran else ("edit.c", "#pragma omp")
    alone = SourceFile(name, f"{sentinel} {text}".encode(errors="surrogateescape"))
    return alone, directives_in(alone)[0]


def _directive(edit: InsertDirective, text: str) -> str:
    file, (alone, parsed) = edit.file, _parsed(edit.file, text)
    name, rest = _DIRECTIVES.get(parsed.name, ""), alone.text(parsed.name_end, parsed.end)
    clauses = _clauses(file, rest, name) if rest.strip() else ""
    if not name or (rest.strip() and not clauses):
        return ""
    words = [name, clauses]
    if any(each.name == "map" and map_type_of(each) == "delete" for each in parsed.clauses):
        words.append("finalize")
    if name == "update" and not any("data" in e.words for e in regions_around(file, edit.begin)):
        words.append("if_present")  # It may also be reached while the data is not on the device.
    if name in ("update", "exit data") and _may_follow_queued_work(edit):
        words.append("wait")
    return " ".join(filter(None, words))


def _may_follow_queued_work(edit: InsertDirective) -> bool:
    file, found = edit.file, openacc.directives_of(edit.file)
    earlier = [each for each in found if each.begin < (edit.end if edit.is_after else edit.begin)]
    is_near = bool(earlier) and procedure_at(file, earlier[-1].begin) == procedure_at(
        file, edit.begin
    )
    has_waited = is_near and earlier[-1].name == "wait" and not earlier[-1].clauses
    return not has_waited and any(each.clauses_named("async") for each in found)


def _clauses(file: SourceFile, text: str, directive: str) -> str:
    """Empty if one of them has no counterpart on that directive."""
    alone, parsed = _parsed(file, f"atomic {text}")
    texts = []
    for clause in parsed.clauses:
        name, argument = _CLAUSES.get(clause.name, ""), alone.text(clause.begin, clause.end)
        argument = argument[len(clause.name) :]
        if clause.name == "map":
            is_plain = len(clause.modifiers) == 1 and ":0]" not in argument
            name = DATA_CLAUSES.get(clause.modifiers[0].text, "") if is_plain else ""
            argument = f"({', '.join(each.text for each in clause.items)})"
        if not name or name not in openacc.CLAUSES.get(directive, ()):
            return ""
        texts.append(name + argument)
    return " ".join(texts)
