"""A source file as bytes, with its language. Positions are byte offsets, so nothing is decoded."""

from __future__ import annotations

import bisect
import functools
import itertools
import os
from enum import Enum
from typing import Final

from tofrom.errors import UsageError
from tofrom.files import MEBIBYTE, read_limited

MAX_SOURCE_BYTES: Final = 16 * MEBIBYTE
FIXED_FORM_WIDTH: Final = 72
MOST_KEPT_FILES: Final = 512

_FIXED_FORM_SUFFIXES: Final = (".f", ".for", ".ftn", ".f77", ".fpp")


class Language(Enum):
    C = "C or C++"
    FREE_FORM = "free-form Fortran"
    FIXED_FORM = "fixed-form Fortran"


def language_of(path: str) -> Language:
    suffix = os.path.splitext(path)[1].lower()
    if suffix in _FIXED_FORM_SUFFIXES:
        return Language.FIXED_FORM
    return Language.FREE_FORM if suffix.startswith(".f") else Language.C


class SourceFile:
    # A program that has used OpenACC sets this before it reads a file. Else those are comments.
    has_live_openacc = False

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.content = content
        self.language = language_of(path)
        self.is_fortran = self.language is not Language.C
        self._lines = content.splitlines(keepends=True)
        self._starts = [0, *itertools.accumulate(map(len, self._lines))]

    @property
    def with_line_feeds(self) -> bytes:
        """The content, with a line feed for each carriage return that ends a line by itself."""
        return b"".join(e[:-1] + b"\n" if e.endswith(b"\r") else e for e in self._lines)

    @property
    def newline(self) -> str:
        first = self._lines[0] if self._lines else b""
        return first[len(self.line(1)) :].decode() or "\n"

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def line(self, number: int) -> bytes:
        """Without its line ending. Lines count from 1, and one that does not exist is empty."""
        return self._lines[number - 1].rstrip(b"\r\n") if 1 <= number <= len(self._lines) else b""

    def start_of(self, line: int) -> int:
        return self._starts[min(max(line, 1), len(self._starts)) - 1]

    def line_at(self, offset: int) -> int:
        return min(bisect.bisect_right(self._starts, offset), len(self._lines))

    def place_at(self, offset: int) -> str:
        return f"{os.path.basename(self.path)}:{self.line_at(offset)}"

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column, which counts characters from 1."""
        line = self.line_at(offset)
        return line, len(self.text(self.start_of(line), offset)) + 1

    def offset(self, line: int, column: int) -> int:
        start = self.start_of(line)
        before = self.text(start, self.start_of(line + 1))[: column - 1]
        return start + len(before.encode(errors="surrogateescape"))

    def text(self, begin: int, end: int) -> str:
        return self.content[begin:end].decode(errors="surrogateescape")


@functools.lru_cache(maxsize=MOST_KEPT_FILES)
def source_file(path: str) -> SourceFile:
    """A file that cannot be read is empty."""
    try:
        return SourceFile(path, read_limited(path, MAX_SOURCE_BYTES))
    except UsageError:
        return SourceFile(path, b"")
