"""Parsing OpenMP directives into names, clauses and list items."""

from __future__ import annotations

import functools
import itertools
from dataclasses import dataclass
from typing import Final

from tofrom.source.files import MOST_KEPT_FILES, SourceFile, source_file
from tofrom.source.tokens import OPENMP, Lexed, Token, lex_family

# The words that directives' names are made of. Fortran lets them be written without spaces.
_NAME_WORDS: Final = sorted(
    [
        "atomic",
        "barrier",
        "begin",
        "cancel",
        "critical",
        "data",
        "declare",
        "distribute",
        "do",
        "end",
        "enter",
        "exit",
        "flush",
        "for",
        "loop",
        "mapper",
        "masked",
        "master",
        "ordered",
        "parallel",
        "requires",
        "scope",
        "section",
        "sections",
        "simd",
        "single",
        "target",
        "task",
        "taskgroup",
        "taskloop",
        "taskwait",
        "teams",
        "update",
        "workdistribute",
        "workshare",
    ],
    key=len,
    reverse=True,
)
_OPENING: Final = ("(", "[", "{")
_CLOSING: Final = (")", "]", "}")


@dataclass(frozen=True)
class ListItem:
    """`text` has no comments or line breaks. `begin` and `end` are its offsets in the file."""

    text: str
    begin: int
    end: int


@dataclass(frozen=True)
class Clause:
    """`modifiers` stand before the colon, as `always` and `to` do in map(always, to: a)."""

    name: str
    modifiers: tuple[ListItem, ...]
    items: tuple[ListItem, ...]
    begin: int
    end: int


@dataclass(frozen=True)
class WrittenDirective:
    """`name` is in lower case with single spaces, such as `target enter data`."""

    name: str
    clauses: tuple[Clause, ...]
    begin: int
    name_end: int
    end: int
    first_line: int
    last_line: int

    def clauses_named(self, *names: str) -> list[Clause]:
        return [clause for clause in self.clauses if clause.name in names]


def directive_at(path: str, line: int) -> WrittenDirective | None:
    """The directive that has this line among its own."""
    found = directives_in(source_file(path))
    return next((each for each in found if each.first_line <= line <= each.last_line), None)


@functools.lru_cache(maxsize=MOST_KEPT_FILES)
def directives_in(file: SourceFile) -> list[WrittenDirective]:
    found = [_parse(file, lexed) for lexed in lex_family(file, OPENMP)]
    if file.has_live_openacc:
        from tofrom.source.openacc import as_openmp

        if others := list(as_openmp(file)):
            # A file that has both ways to offload is built with one of them.
            on_host = [each for each in found if "target" not in each.name]
            return sorted([*on_host, *others], key=lambda each: each.begin)
    return found


def _parse(file: SourceFile, lexed: Lexed) -> WrittenDirective:
    tokens = lexed.tokens
    words: list[str] = []
    position = 0
    while position < len(tokens) and (more := _name_words(tokens[position].text)):
        # `ordered`, `simd` and `update` are clauses too, but never straight after these.
        takes_list = position + 1 < len(tokens) and tokens[position + 1].text == "("
        if words and (words[-1] == "atomic" or (takes_list and more != ["mapper"])):
            break
        if words and more == ["ordered"] and words != ["end"]:
            break
        words += more
        position += 1
    name_end = tokens[max(position - 1, 0)].end
    clauses = parse_clauses(tokens, position)
    end = tokens[-1].end
    lines = (file.line_at(lexed.begin), file.line_at(end - 1))
    return WrittenDirective(" ".join(words), tuple(clauses), lexed.begin, name_end, end, *lines)


def _name_words(text: str) -> list[str]:
    """The name words that a token is made of, or none. OpenMP 6.0 joins them with underscores."""
    rest = text.lower().replace("_", "")
    words: list[str] = []
    while rest:
        word = next((word for word in _NAME_WORDS if rest.startswith(word)), None)
        if word is None:
            return []
        words.append(word)
        rest = rest.removeprefix(word)
    return words


def parse_clauses(tokens: list[Token], position: int) -> list[Clause]:
    clauses = []
    while position < len(tokens):
        clause, position = _parse_clause(tokens, position)
        if clause.name != ",":
            clauses.append(clause)
    return clauses


def _parse_clause(tokens: list[Token], position: int) -> tuple[Clause, int]:
    """Returns the position after it too. A list that follows the name has a clause of no name."""
    first = tokens[position]
    name = "" if first.text == "(" else first.text.lower()
    opening = position + bool(name)
    if opening >= len(tokens) or tokens[opening].text != "(":
        return Clause(name, (), (), first.begin, first.end), position + 1
    groups: list[list[Token]] = [[]]
    modifier_count = depth = 0
    closing = opening
    for closing in range(opening + 1, len(tokens)):
        token = tokens[closing]
        depth += (token.text in _OPENING) - (token.text in _CLOSING)
        if depth < 0:
            break
        if depth == 0 and token.text == ":" and not modifier_count:
            modifier_count = len(groups)
            groups.append([])
        elif depth == 0 and token.text == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    modifiers, items = groups[:modifier_count], groups[modifier_count:]
    clause = Clause(name, _items(modifiers), _items(items), first.begin, tokens[closing].end)
    return clause, closing + 1


def _items(groups: list[list[Token]]) -> tuple[ListItem, ...]:
    return tuple(ListItem(_joined(each), each[0].begin, each[-1].end) for each in groups if each)


def _joined(tokens: list[Token]) -> str:
    pieces = [tokens[0].text]
    for earlier, token in itertools.pairwise(tokens):
        pieces.append(token.text if earlier.end == token.begin else f" {token.text}")
    return "".join(pieces)


def without_section(text: str) -> str:
    """`grid->u` for `grid->u[0:n]`, and `u` for `u(1:n)`."""
    depth = 0
    for position in reversed(range(len(text))):
        letter = text[position]
        if not depth and letter not in "])":
            return text[: position + 1]
        depth += (letter in "])") - (letter in "[(")
    return text


def without_last_section(text: str) -> str:
    """`rows[r]` for `rows[r][0:n]`."""
    depth = 0
    for position in reversed(range(len(text))):
        depth += (text[position] in "])") - (text[position] in "[(")
        if not depth:
            return text[:position] if position < len(text) - 1 else text
    return text
