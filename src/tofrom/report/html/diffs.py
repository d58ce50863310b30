"""Edits as numbered lines, among the lines around them."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Final, NamedTuple

from tofrom.report.finding import Fix, Replacement
from tofrom.report.mending import Mending
from tofrom.source.edits import Splice, apply
from tofrom.source.files import source_file

_CONTEXT: Final = 2
_HEADER: Final = re.compile(r"@@ -([0-9]{1,10})(?:,([0-9]{1,10}))? ")
_ROLES: Final = {" ": "", "-": "removed", "+": "added"}


class Line(NamedTuple):
    number: int  # in the original file; an added line has that of the original line before it
    role: str  # removed, added, or "" for context
    text: str


class Hunk(NamedTuple):
    file: str
    lines: list[Line]

    @property
    def where(self) -> str:
        """Such as `changes line 4` or `adds 2 lines after line 11`."""
        runs = groupby(self.lines, key=lambda line: bool(line.role))
        return "; ".join(_describe(list(run)) for is_edited, run in runs if is_edited)

    def touches(self, edit: Replacement) -> bool:
        edited = (line.number for line in self.lines if line.role)
        return edit.file == self.file and any(edit.line - 1 <= n <= edit.end_line for n in edited)


def _describe(edited: list[Line]) -> str:
    removed = [line.number for line in edited if line.role == "removed"]
    if not removed:
        added = "a line" if len(edited) == 1 else f"{len(edited)} lines"
        after = edited[0].number
        return f"adds {added} " + (f"after line {after}" if after else "before line 1")
    span = f"line {removed[0]}" if len(removed) == 1 else f"lines {removed[0]} to {removed[-1]}"
    return f"{'removes' if len(removed) == len(edited) else 'changes'} {span}"


def of_fix(fix: Fix) -> Iterator[Hunk]:
    """What it would do to the files as they are now."""
    for path in dict.fromkeys(each.file for each in fix.replacements):
        file = source_file(path)
        splices = [
            Splice(file.offset(e.line, e.column), file.offset(e.end_line, e.end_column), e.text)
            for e in fix.replacements
            if e.file == path
        ]
        try:
            edited = apply(file.content, splices)
        except UnicodeError:  # a damaged report's text
            continue
        if file.content:
            yield from _between(path, file.content.splitlines(), edited.splitlines())


def _between(path: str, old: list[bytes], new: list[bytes]) -> Iterator[Hunk]:
    # Comparing takes more than linear time, so it leaves out the ends that are alike.
    first = max(_alike(old, new) - _CONTEXT, 0)
    tail = max(_alike(old[first + _CONTEXT :][::-1], new[first + _CONTEXT :][::-1]) - _CONTEXT, 0)
    before, after = (
        [line.decode(errors="replace") for line in side[first : len(side) - tail]]
        for side in (old, new)
    )
    for hunk in _parse(difflib.unified_diff(before, after, n=_CONTEXT, lineterm="")):
        yield Hunk(path, [line._replace(number=line.number + first) for line in hunk.lines])


def _alike(old: list[bytes], new: list[bytes]) -> int:
    """How many lines both begin with."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((count for count, (a, b) in pairs if a != b), min(len(old), len(new)))


def of_patch(mending: Mending) -> list[Hunk]:
    """This reads no file, since the patch may have been applied."""
    hunks = _parse(mending.patch_bytes().decode(errors="replace").split("\n"))
    return [hunk._replace(file=os.path.join(mending.folder, hunk.file)) for hunk in hunks]


def _parse(diff: Iterable[str]) -> list[Hunk]:
    hunks: list[Hunk] = []
    file, number, last = "", 0, 0
    for text in diff:
        if header := _HEADER.match(text):
            first, count = int(header[1]), int(header[2] or 1)
            number = first - bool(count)  # an empty range names the line before it
            last = number + count
            hunks.append(Hunk(file, []))
        elif text.startswith("--- ") and number >= last:
            file = text.removeprefix("--- ").removeprefix("a/").removesuffix("\t")
            last = -1  # until the next header, a line that starts with "+" names a file
        elif hunks and last >= 0 and text[:1] in _ROLES:
            number += text[0] != "+"
            hunks[-1].lines.append(Line(number, _ROLES[text[0]], text[1:].removesuffix("\r")))
    return hunks
