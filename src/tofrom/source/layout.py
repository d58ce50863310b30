"""Laying out new text as its file would have it: margins, line lengths and continuation lines."""

from __future__ import annotations

from typing import Final, NamedTuple

from tofrom.source.directives import directives_in
from tofrom.source.files import FIXED_FORM_WIDTH, Language, SourceFile

_FREE_FORM_WIDTH: Final = 132
# A file's longest line shows its width, within these bounds.
_USUAL_WIDTHS: Final = (80, 120)
# A clause that is added to a directive stays on its line, unless that passes this length too.
_TOLERATED_WIDTH: Final = 100
_LEAST_ROOM: Final = 20


class Splice(NamedTuple):
    begin: int
    end: int
    text: str


def width_of(file: SourceFile) -> int:
    if file.language is Language.FIXED_FORM:
        return FIXED_FORM_WIDTH
    least, most = _USUAL_WIDTHS
    return min(max(least, *map(len, file.content.splitlines())), most)


def margin_at(file: SourceFile, offset: int) -> str:
    line = file.line(file.line_at(offset))
    return line[: len(line) - len(line.lstrip())].decode()


def code_margin(file: SourceFile, margin: str) -> str:
    return " " * 6 if file.language is Language.FIXED_FORM else margin


def next_code_line(file: SourceFile, margin: str) -> str:
    is_fixed = file.language is Language.FIXED_FORM
    return f"{file.newline}     &" if is_fixed else f" &{file.newline}{margin}  "


def directive_text(file: SourceFile, margin: str, text: str) -> str:
    """`margin` is that of the statement beside it. Some files keep directives in column 1."""
    is_indented = any(each[:1].isspace() for each in _directive_lines(file))
    if file.language is Language.FIXED_FORM or not (is_indented or file.is_fortran):
        margin = ""
    opening = f"{margin}{'!$omp' if file.is_fortran else '#pragma omp'} "
    return opening + _continuation(file, margin).join(wrapped(file, opening, text))


def inside_directive(file: SourceFile, begin: int, end: int, text: str) -> Splice:
    """Text that does not fit gets lines of its own."""
    first, last = file.line_at(begin), file.line_at(max(end - 1, begin))
    rest = file.content[end : file.start_of(last) + len(file.line(last))]
    code = rest.partition(b"!" if file.is_fortran else b"//")[0].rstrip()
    length = begin - file.start_of(first) + len(text) + len(code)
    limit = {Language.FIXED_FORM: FIXED_FORM_WIDTH, Language.FREE_FORM: _FREE_FORM_WIDTH}
    is_tolerated = length <= max(width_of(file), _TOLERATED_WIDTH) or begin < end
    if is_tolerated and length <= limit.get(file.language, length):
        return Splice(begin, end, text)
    owners = (each.begin for each in directives_in(file) if each.begin <= begin <= each.end)
    margin = margin_at(file, next(owners, begin))
    lines = ["", *wrapped(file, f"{margin}!$omp& ", text)]
    is_full = len(f"{margin}!$omp& {lines[-1]}") + len(code) > width_of(file)
    lines += [""] if file.is_fortran and is_full and code.strip(b" &") else []
    return Splice(begin, end, _continuation(file, margin).join(lines))


def wrapped(file: SourceFile, opening: str, text: str) -> list[str]:
    """Lines break between list items, and inside one only if it is too long by itself."""
    room = max(width_of(file) - len(opening) - len("& &"), _LEAST_ROOM)
    lines: list[str] = []
    for piece in (
        e for each in _pieces(text) for e in (each.split() if len(each) > room else [each])
    ):
        if lines and len(lines[-1]) + 1 + len(piece) <= room:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return lines


def _pieces(text: str) -> list[str]:
    pieces: list[str] = []
    depth = 0
    for word in text.split():
        if depth > 1 or (depth and not pieces[-1].endswith(",")):
            pieces[-1] += f" {word}"
        else:
            pieces.append(word)
        depth += sum(map(word.count, "([")) - sum(map(word.count, ")]"))
    return pieces


def _directive_lines(file: SourceFile) -> list[bytes]:
    return [file.line(each.first_line) for each in directives_in(file)]


def _continuation(file: SourceFile, margin: str) -> str:
    if file.language is Language.C:
        return f" \\{file.newline}{margin}    "
    is_fixed = file.language is Language.FIXED_FORM
    return f"{'' if is_fixed else ' &'}{file.newline}{margin}!$omp& "
