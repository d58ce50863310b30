"""Edits as reports hold them, and as a reader would like to see them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tofrom.report.finding import Fix, Replacement
from tofrom.report.sources import relative_path
from tofrom.source.edits import Edit
from tofrom.source.files import source_file


class Change(NamedTuple):
    file: str
    line: int
    old: list[str]
    new: list[str]


def replacements_of(edits: Iterable[Edit]) -> tuple[Replacement, ...]:
    return tuple(
        Replacement(edit.file.path, *edit.file.position(begin), *edit.file.position(end), text)
        for edit in edits
        for begin, end, text in edit.splices()
    )


def changes_of(fix: Fix) -> Iterator[Change]:
    """The lines before and after, for each stretch of lines that the replacements touch."""
    groups: list[list[Replacement]] = []
    for each in sorted(fix.replacements, key=lambda each: (each.file, each.line, each.column)):
        last = groups[-1][-1] if groups else None
        if last is not None and last.file == each.file and each.line <= last.end_line:
            groups[-1].append(each)
        else:
            groups.append([each])
    for group in groups:
        file, line = source_file(group[0].file), group[0].line
        first, last_end = file.start_of(line), file.start_of(group[-1].end_line + 1)
        position, pieces = first, []
        for each in group:
            pieces += [file.text(position, file.offset(each.line, each.column)), each.text]
            position = file.offset(each.end_line, each.end_column)
        old = file.text(first, last_end).splitlines()
        new = ("".join(pieces) + file.text(position, last_end)).splitlines()
        if file.content:
            kept = set(old) & set(new)
            old, new = ([each for each in side if each not in kept] for side in (old, new))
            yield Change(relative_path(file.path), line, old, new)
