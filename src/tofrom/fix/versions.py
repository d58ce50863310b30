"""The program's sources after some edits, and how they differ from the originals."""

from __future__ import annotations

import difflib
import functools
import os
from collections.abc import Iterable, Iterator

from tofrom.files import read_limited
from tofrom.report.finding import Replacement
from tofrom.source.edits import Splice, apply
from tofrom.source.files import MAX_SOURCE_BYTES, SourceFile


class Originals:
    """Each file as it was when we first looked at it."""

    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}

    def __getitem__(self, path: str) -> bytes:
        if path not in self._contents:
            self._contents[path] = read_limited(path, MAX_SOURCE_BYTES)
        return self._contents[path]


class Version:
    """`changed` has the whole content of each file that differs."""

    def __init__(self, originals: Originals, changed: dict[str, bytes]) -> None:
        self.originals = originals
        self.changed = changed
        self.key = frozenset(changed.items())
        self.file = functools.cache(self._file)

    def _file(self, path: str) -> SourceFile:
        return SourceFile(
            path, self.changed[path] if path in self.changed else self.originals[path]
        )

    def after(self, replacements: Iterable[Replacement]) -> Version:
        splices: dict[str, list[Splice]] = {}
        for each in replacements:
            file = self.file(each.file)
            span = file.offset(each.line, each.column), file.offset(each.end_line, each.end_column)
            splices.setdefault(each.file, []).append(Splice(*span, each.text))
        edited = {path: apply(self.file(path).content, found) for path, found in splices.items()}
        changed = {**self.changed, **edited}.items()
        return Version(
            self.originals, {p: text for p, text in changed if text != self.originals[p]}
        )

    def original_line(self, path: str, line: int) -> int:
        """A new line counts as the one that follows it."""
        if path not in self.changed:
            return line
        for _, first, end, new_first, new_end in _blocks(self.originals[path], self.changed[path]):
            if new_first < line <= new_end:
                return min(first + line - new_first, max(end, first + 1))
        return line

    def hunks(self) -> Iterator[Replacement]:
        """Whole lines, at their places in the originals."""
        for path, content in self.changed.items():
            lines = content.splitlines(keepends=True)
            for kind, first, end, new_first, new_end in _blocks(self.originals[path], content):
                if kind != "equal":
                    text = b"".join(lines[new_first:new_end]).decode(errors="surrogateescape")
                    yield Replacement(path, first + 1, 1, end + 1, 1, text)

    def diff(self, root: str) -> bytes:
        return b"".join(
            _diff(os.fsencode(os.path.relpath(path, root)), self.originals[path], content)
            for path, content in sorted(self.changed.items())
        )


@functools.lru_cache(maxsize=32)
def _blocks(old: bytes, new: bytes) -> list[tuple[str, int, int, int, int]]:
    before, after = (each.splitlines(keepends=True) for each in (old, new))
    return list(difflib.SequenceMatcher(None, before, after).get_opcodes())


def _diff(name: bytes, old: bytes, new: bytes) -> bytes:
    """Git ends a line only at a line feed, and a name with a space at a tab."""
    name += b"\t" * (b" " in name)
    sides = [[line + b"\n" for line in each.split(b"\n")] for each in (old, new)]
    for lines in sides:
        unended = lines.pop().removesuffix(b"\n")
        lines += [unended + b"\n\\ No newline at end of file\n"] if unended else []
    found = difflib.diff_bytes(difflib.unified_diff, sides[0], sides[1], b"a/" + name, b"b/" + name)
    return b"".join(found)
