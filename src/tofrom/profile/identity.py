"""Telling that list items on different directives name the same variable."""

import functools

from tofrom.mapping.items import Name
from tofrom.source.directives import without_section

Identity = tuple[str, str, int, int]


@functools.lru_cache(maxsize=1 << 14)
def identity_of(name: Name) -> Identity:
    """Its name, and the place of its declaration."""
    return (without_section(name.text), name.file, name.line, name.column)
