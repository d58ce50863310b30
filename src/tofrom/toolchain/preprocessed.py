"""A source file as the compiler saw it: with its includes, macros and conditionals resolved.

Whatever reads directives to decide a repair reads this text. A repair may also edit it, and the
compiler then gets the result, with markers that keep each line's place in the user's files.
"""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tofrom.source.directives import WrittenDirective, directives_in
from tofrom.source.files import SourceFile, source_file

# A marker's flags say which files are the system's. Flang names the file before the line.
_C_MARKER = re.compile(rb'# (?P<line>\d+) (?P<file>".*")(?: [12])?(?P<flags>(?: \d)*)')
_FORTRAN_MARKER = re.compile(rb'#line (?:(?P<file>".*") )?(?P<line>\d+)(?P<flags>)')
# Flang wraps what it prints so that it is valid in both source forms.
_CONTINUED = re.compile(rb"[^&]{5}&")
_WRAPPED_WIDTH = 73


class Place(NamedTuple):
    path: str
    line: int


class Edit(NamedTuple):
    """All the lines of `text` get the place of the line that has `begin`."""

    begin: int
    end: int
    text: str


class _Line(NamedTuple):
    text: bytes
    origin: bytes  # what a marker says after the line's number
    number: int


class Preprocessed:
    """Each directive, and each Fortran statement, is on one line of `file`.

    C headers are long, so there `file` leaves every line empty that is not a pragma.
    """

    def __init__(self, lines: list[_Line], *, fortran: bool) -> None:
        self._lines = lines
        self.is_fortran = fortran

    @classmethod
    def parse(cls, printed: bytes, *, fortran: bool) -> "Preprocessed":
        """`printed` is the output of -E."""
        marker = _FORTRAN_MARKER if fortran else _C_MARKER
        lines: list[_Line] = []
        origin, number, is_continued = b'""', 1, False
        for text in printed.split(b"\n"):
            if match := marker.fullmatch(text):
                origin = match["file"] + match["flags"] if match["file"] else origin
                number = int(match["line"])
                continue
            if is_continued and (start := _CONTINUED.match(text)):
                lines[-1] = lines[-1]._replace(text=lines[-1].text[:-1] + text[start.end() :])
            elif text or not fortran:  # a raw string of C++ may hold empty lines
                lines.append(_Line(text, origin, number))
            is_continued = fortran and len(text) == _WRAPPED_WIDTH and text.endswith(b"&")
            number += 1
        return cls(lines, fortran=fortran)

    @cached_property
    def file(self) -> SourceFile:
        if self.is_fortran:
            return self.whole
        pragmas = (each.text * each.text.lstrip().startswith(b"#") for each in self._lines)
        return SourceFile("preprocessed.cpp", b"\n".join(pragmas) + b"\n")

    @cached_property
    def whole(self) -> SourceFile:
        """It has the same lines as `file`, but no line is left out."""
        name = "preprocessed.f90" if self.is_fortran else "preprocessed.cpp"
        return SourceFile(name, b"".join(each.text + b"\n" for each in self._lines))

    @cached_property
    def directives(self) -> list[WrittenDirective]:
        return directives_in(self.file)

    def place_of(self, line: int) -> Place:
        """Where a line of `file` came from."""
        _, origin, number = self._lines[line - 1]
        return Place(_path_in(origin), number)

    def directives_at(self, path: str, line: int) -> list[WrittenDirective]:
        """A macro may put several on one line."""
        return self._by_place.get(Place(os.path.abspath(path), line), [])

    def lines_at(self, place: Place) -> list[int]:
        numbers = (at for at, each in enumerate(self._lines, 1) if each.number == place.line)
        return [at for at in numbers if self.place_of(at) == place]

    @cached_property
    def _by_place(self) -> dict[Place, list[WrittenDirective]]:
        found: dict[Place, list[WrittenDirective]] = {}
        for directive in self.directives:
            found.setdefault(self.place_of(directive.first_line), []).append(directive)
        return found

    def edited(self, edits: Iterable[Edit]) -> "Preprocessed":
        """No edit reaches past its line. Those that start together apply in their order."""
        by_line: dict[int, list[Edit]] = {}
        for edit in sorted(edits, key=lambda edit: edit.begin):
            by_line.setdefault(self.file.line_at(edit.begin), []).append(edit)
        lines = []
        for number, line in enumerate(self._lines, 1):
            texts = self._edited_line(number, by_line[number]) if number in by_line else [line.text]
            lines += [line._replace(text=text) for text in texts]
        return Preprocessed(lines, fortran=self.is_fortran)

    def _edited_line(self, number: int, edits: list[Edit]) -> list[bytes]:
        content, done = self.file.content, self.file.start_of(number)
        end = done + len(self.file.line(number))
        pieces = []
        for edit in edits:
            pieces += [content[done : edit.begin], edit.text.encode(errors="surrogateescape")]
            done = max(done, edit.end)
        return [
            each for each in b"".join([*pieces, content[done:end]]).split(b"\n") if each.strip()
        ]

    def for_compiler(self) -> bytes:
        return b"\n".join(self._marked_lines()) + b"\n"

    def _marked_lines(self) -> Iterator[bytes]:
        expected = (b"", 0)
        for text, origin, number in self._lines:
            if (origin, number) != expected:
                yield b"%s %d %s" % (b"#line" if self.is_fortran else b"#", number, origin)
            expected = (origin, number + 1)
            is_users = origin.endswith(b'"')
            yield (
                _as_written(text, source_file(_path_in(origin)).line(number)) if is_users else text
            )


def _path_in(origin: bytes) -> str:
    quoted = origin[1 : origin.rindex(b'"')]
    return os.path.abspath(os.fsdecode(codecs.decode(quoted, "unicode_escape").encode("latin-1")))


def _as_written(text: bytes, written: bytes) -> bytes:
    """With the user's own spacing, if nothing else has changed, so that columns stay right."""
    words = text.split()
    parts = written.split(None, len(words))
    if not words or parts[: len(words)] != words:
        return text
    return written.removesuffix(b"".join(parts[len(words) :]))
