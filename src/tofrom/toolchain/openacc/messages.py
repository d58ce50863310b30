"""What a compiler says about the lowered source, without the OpenMP that the user never wrote."""

import contextlib
import io
import re
import sys
from collections.abc import Iterator

# A compiler quotes the line, and marks a place under it.
_QUOTED_DIRECTIVE = re.compile(r"^.*(#pragma |!\$)omp .*\n(.*\^.*\n)?", re.MULTILINE)
_MESSAGE = re.compile(r"^(\S.*?:\d+:\d+: )(.*)", re.MULTILINE)
# Flang writes the names of constructs in capitals.
_PHRASES = {
    r"(?i)'?(#pragma omp |omp )?target teams( distribute)?( parallel (for|do))?'?": "compute",
    r"(?i)'?(#pragma omp )?(distribute )?parallel (for|do)\b'?": "`loop`",
    r"\bDISTRIBUTE\b|(?<=OpenMP )DO\b": "`loop`",
    r"\bnum_teams\b": "num_gangs",
    r"\bOpenMP\b": "OpenACC",
}


@contextlib.contextmanager
def in_openaccs_words(*, keeps_openmp: bool) -> Iterator[None]:
    """Where the user has OpenMP too, we cannot tell whose directive a message is about."""
    said = io.StringIO()
    try:
        with contextlib.redirect_stderr(said):
            yield
    finally:
        sys.stderr.write(said.getvalue() if keeps_openmp else _reworded(said.getvalue()))


def _reworded(messages: str) -> str:
    def reword(message: re.Match[str]) -> str:
        place, words = message.groups()
        for pattern, phrase in _PHRASES.items():
            words = re.sub(pattern, phrase, words)
        return place + words

    return _MESSAGE.sub(reword, _QUOTED_DIRECTIVE.sub("", messages))
