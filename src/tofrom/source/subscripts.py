"""Splitting a list item such as `s.a[i][1:n:2]` or `g%u(2,:)` into its subscripts."""

from __future__ import annotations

import itertools
import re
from typing import Final, NamedTuple

_SIGN: Final = re.compile(r"""'[^']*'|"[^"]*"|(?<=[A-Za-z_>])::(?=[A-Za-z_])|[][(){}?:,]""")
_FORTRAN_SIGN: Final = re.compile(r"""'[^']*'|"[^"]*"|[][():,]""")


class Subscript(NamedTuple):
    """An index has one part. A section has two or three, any of which may be empty."""

    parts: tuple[str, ...]

    @property
    def is_section(self) -> bool:
        return len(self.parts) > 1

    @property
    def is_whole(self) -> bool:
        return self.is_section and not any(self.parts)

    @property
    def stride(self) -> str:
        return self.parts[2] if len(self.parts) > 2 and self.parts[2] else "1"


class Brackets(NamedTuple):
    """One pair of them, outside any other. `begin` and `end` are offsets in the item's text."""

    begin: int
    end: int
    subscripts: tuple[Subscript, ...]

    @property
    def has_section(self) -> bool:
        return any(subscript.is_section for subscript in self.subscripts)


def brackets_in(text: str, *, fortran: bool) -> list[Brackets]:
    found = []
    subscripts: list[Subscript] = []
    parts: list[str] = []
    depth = conditions = begin = start = 0
    for match in (_FORTRAN_SIGN if fortran else _SIGN).finditer(text):
        sign = match[0]
        if sign in ("(", "[", "{"):
            depth += 1
            if depth == 1:
                begin, start, subscripts, parts = match.start(), match.end(), [], []
            continue
        is_closing = sign in (")", "]", "}")
        if depth == 1 and (sign == "?" or (sign == ":" and conditions)):
            conditions += 1 if sign == "?" else -1
        elif depth == 1 and (is_closing or sign == ":" or (sign == "," and fortran)):
            parts.append(text[start : match.start()].strip())
            start = match.end()
            if sign != ":":
                subscripts.append(Subscript(tuple(parts)))
                parts = []
            if sign == (")" if fortran else "]"):
                found.append(Brackets(begin, start, tuple(subscripts)))
        depth -= is_closing
    return found


def may_have_gaps(text: str, *, fortran: bool) -> bool:
    """Whether the way that a section is written leaves room for elements that are not in it."""
    groups = brackets_in(text, fortran=fortran)
    first = next((at for at, group in enumerate(groups) if group.has_section), None)
    if first is None:
        return False
    if fortran:  # the fastest subscript comes first, and a component may follow
        if text[groups[first].end :].lstrip().startswith("%"):
            return True
        subscripts = list(reversed(groups[first].subscripts))
    else:
        subscripts = [group.subscripts[0] for group in groups[first:]]
    while not subscripts[0].is_section:
        del subscripts[0]
    return subscripts[0].stride != "1" or not all(each.is_whole for each in subscripts[1:])


def has_gaps(text: str) -> bool:
    """Whether a Fortran section surely has them, unless its array is degenerate."""
    groups = [group for group in brackets_in(text, fortran=True) if group.has_section]
    if not groups:
        return False
    subscripts = groups[0].subscripts
    pairs = itertools.pairwise(subscripts)
    skips = any(not inner.is_section and outer.is_section for inner, outer in pairs)
    return skips or any(each.stride != "1" for each in subscripts)
