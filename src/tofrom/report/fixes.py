"""Edits as reports hold them."""

from collections.abc import Iterable

from tofrom.report.finding import Replacement
from tofrom.source.edits import Edit


def replacements_of(edits: Iterable[Edit]) -> tuple[Replacement, ...]:
    return tuple(
        Replacement(edit.file.path, *edit.file.position(begin), *edit.file.position(end), text)
        for edit in edits
        for begin, end, text in edit.splices()
    )
