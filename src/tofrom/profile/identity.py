"""Telling that list items on different directives name the same variable."""

import functools

from tofrom.mapping.items import Name

Identity = tuple[str, str, int, int]


@functools.lru_cache(maxsize=1 << 14)
def identity_of(name: Name) -> Identity:
    """Its name, and the place of its declaration."""
    return (without_section(name.text), name.file, name.line, name.column)


def without_section(text: str) -> str:
    """`grid->u` for `grid->u[0:n]`, and `u` for `u(1:n)`."""
    depth = 0
    for position in reversed(range(len(text))):
        letter = text[position]
        if not depth and letter not in "])":
            return text[: position + 1]
        depth += (letter in "])") - (letter in "[(")
    return text
