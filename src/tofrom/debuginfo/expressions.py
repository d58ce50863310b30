"""Map names as the compilers print them, taken apart into a variable and the steps from it."""

import re
from typing import NamedTuple

_NAME = re.compile(r"(?:::)?(?:[\w$]+::)*((?!\d)[\w$]+)")
_MEMBER = re.compile(r"(\.|->|%)" + _NAME.pattern)
_KIND_SUFFIX = re.compile(r"\b(\d+)_\d+\b")  # Flang prints zones(2) as zones(2_8)


class Select(NamedTuple):
    """`.name`, `->name` or `%name`."""

    operator: str
    name: str


class Subscript(NamedTuple):
    """An index or section with its brackets. `*p` is `p[0]`."""

    text: str


class Path(NamedTuple):
    root: str
    steps: tuple[Select | Subscript, ...] = ()


def parse(expression: str) -> Path | None:
    """None for what is no plain path, such as a cast or a sum."""
    path, rest = _parse_prefix(_KIND_SUFFIX.sub(r"\1", expression.strip()))
    return None if rest else path


def _parse_prefix(text: str) -> tuple[Path | None, str]:
    if text.startswith("*"):
        path, rest = _parse_prefix(text[1:])
        return path and Path(path.root, (*path.steps, Subscript("[0]"))), rest
    if text.startswith("("):
        end = _closing(text)
        path, rest = parse(text[1 : end - 1]) if end else None, text[end:]
    elif found := _NAME.match(text):
        path, rest = Path(found[1]), text[found.end() :]
    else:
        return None, text
    while path is not None:
        step: Select | Subscript
        if found := _MEMBER.match(rest):
            step, end = Select(found[1], found[2]), found.end()
        elif rest.startswith(("[", "(")) and (end := _closing(rest)):
            step = Subscript(rest[:end])
        else:
            break
        path, rest = Path(path.root, (*path.steps, step)), rest[end:]
    return path, rest


def _closing(text: str) -> int:
    """The place just past the bracket that closes the first character, or 0."""
    depth = 0
    for place, character in enumerate(text, 1):
        depth += (character in "[(") - (character in "])")
        if depth == 0:
            return place
    return 0
