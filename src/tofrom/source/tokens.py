"""Finding a file's OpenMP directives, and splitting each into tokens.

The grammars that parse statements take a directive for a comment or for opaque text, so this
lexer reads it, with its continuation lines and the comments inside it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from tofrom.source.files import FIXED_FORM_WIDTH, Language, SourceFile

_WORD_OR_SIGN: Final = rb"(?P<token>[\w$\x80-\xff]+|->|::|&&|\|\||[^\s])"
_C_LEXEME: Final = re.compile(
    rb"(?P<skipped>/\*.*?(?:\*/|\Z)|//(?:\\\r?\n|[^\n])*|\\[ \t]*\r?\n|[ \t\r\f\v]+|\xef\xbb\xbf)"
    rb"|(?P<newline>\n)"
    rb"""|(?P<quoted>R"(?P<fence>[^(\s]{0,16})\(.*?\)(?P=fence)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
    rb"|" + _WORD_OR_SIGN,
    re.DOTALL,
)
_FORTRAN_LEXEME: Final = re.compile(
    rb"""(?P<skipped>!.*|\s+)|(?P<quoted>"[^"]*"|'[^']*')|""" + _WORD_OR_SIGN
)
OPENMP: Final = "omp"
OPENACC: Final = "acc"


class Token(NamedTuple):
    text: str
    begin: int
    end: int


class Lexed(NamedTuple):
    """The tokens after `omp`, and the offset at which the directive starts."""

    begin: int
    tokens: list[Token]


def words_in(file: SourceFile, begin: int, end: int) -> set[str]:
    """The tokens of directives between the offsets, in lower case for Fortran."""
    found = (each for lexed in lex_directives(file) for each in lexed.tokens)
    texts = {each.text for each in found if begin <= each.begin < end}
    return set(map(str.lower, texts)) if file.is_fortran else texts


def lex_directives(file: SourceFile) -> Iterator[Lexed]:
    families = (OPENMP, OPENACC) if file.has_live_openacc else (OPENMP,)
    return (lexed for family in families for lexed in lex_family(file, family))


def lex_family(file: SourceFile, family: str) -> Iterator[Lexed]:
    return _in_c(file, family) if file.language is Language.C else _in_fortran(file, family)


def _in_c(file: SourceFile, family: str) -> Iterator[Lexed]:
    line: list[Token] = []
    for lexeme in _C_LEXEME.finditer(file.with_line_feeds + b"\n"):
        if lexeme["newline"]:
            if [token.text for token in line[:3]] == ["#", "pragma", family] and line[3:]:
                yield Lexed(line[0].begin, line[3:])
            line = []
        elif not lexeme["skipped"] and (not line or line[0].text == "#"):
            line.append(Token(file.text(*lexeme.span()), *lexeme.span()))


def _in_fortran(file: SourceFile, family: str) -> Iterator[Lexed]:
    sentinel = f"${family}".encode()
    is_fixed = file.language is Language.FIXED_FORM
    current: Lexed | None = None
    expects_more = False
    for number in range(1, file.line_count + 1):
        line, start = file.line(number), file.start_of(number)
        column = 0 if is_fixed else len(line) - len(line.lstrip())
        leaders = b"!cC*" if is_fixed else b"!"
        after = column + 1 + len(sentinel)
        if line[column + 1 : after].lower() != sentinel or line[column] not in leaders:
            continue
        if is_fixed:
            continues = line[after : after + 1] not in (b"", b" ", b"0", b"\t")
            tokens = _fortran_tokens(file, start + after + 1, start + len(line[:FIXED_FORM_WIDTH]))
        else:
            continues = expects_more
            tokens = _fortran_tokens(file, start + after, start + len(line))
            expects_more = bool(tokens) and tokens[-1].text == "&"
            tokens = [token for token in tokens if token.text != "&"]
        if current is not None and continues:
            current.tokens.extend(tokens)
            continue
        if current is not None and current.tokens:
            yield current
        current = Lexed(start + column, tokens)
    if current is not None and current.tokens:
        yield current


def _fortran_tokens(file: SourceFile, begin: int, end: int) -> list[Token]:
    return [
        Token(file.text(*lexeme.span()), *lexeme.span())
        for lexeme in _FORTRAN_LEXEME.finditer(file.content, begin, end)
        if not lexeme["skipped"]
    ]
