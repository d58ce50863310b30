"""What a compiler says about the lowered source, without the OpenMP that the user never wrote."""

import contextlib
import io
import re
import sys
from collections.abc import Iterator

# A compiler quotes the line, and marks a place under it.
_QUOTED_DIRECTIVE = re.compile(r"^.*(#pragma |!\$)omp .*\n(.*\^.*\n)?", re.MULTILINE)
_PHRASES = {
    r"'?(#pragma omp |omp )?(target )?teams( distribute)?( parallel (for|do))?'?": "compute",
    r"'?(#pragma omp )?(distribute )?parallel (for|do)'?|\bDISTRIBUTE\b": "`loop`",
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
    lines = []
    for line in _QUOTED_DIRECTIVE.sub("", messages).splitlines(keepends=True):
        place, separator, words = line.partition("error: ")
        for pattern, phrase in _PHRASES.items():
            words = re.sub(pattern, phrase, words)
        lines.append(place + separator + words)
    return "".join(lines)
