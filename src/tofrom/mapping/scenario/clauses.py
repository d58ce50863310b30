"""Reading `map`, `to` and `from` clauses in OpenMP's own syntax."""

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from tofrom.mapping.items import ALWAYS, CLOSE, DELETE, FROM, HOLD, IMPLICIT, PRESENT, TO
from tofrom.mapping.scenario.values import ProgramError

_TYPES: Final = {
    "to": TO,
    "from": FROM,
    "tofrom": TO | FROM,
    "alloc": 0,
    "release": 0,
    "delete": DELETE,
}
_MODIFIERS: Final = {
    "always": ALWAYS,
    "close": CLOSE,
    "present": PRESENT,
    "ompx_hold": HOLD,
    "implicit": IMPLICIT,
    "attach(always)": 0,
    "attach(auto)": 0,
    "attach(never)": 0,
}
# The first is the default.
_ALLOWED_TYPES: Final = {
    "target": ("tofrom", "to", "from", "alloc"),
    "target data": ("tofrom", "to", "from", "alloc"),
    "target enter data": ("to", "tofrom", "alloc"),
    "target exit data": ("from", "tofrom", "release", "delete"),
}
_CLAUSE: Final = re.compile(r"(\w+)\(((?:[^()]|\([^()]*\))*)\),?")
_PREFIX: Final = re.compile(r"([^:\[]*):")


class ListItem(NamedTuple):
    expression: str
    flags: int
    attach: str = "auto"


def parse(directive: str, clauses: str) -> list[ListItem]:
    if not isinstance(clauses, str):
        raise ProgramError(f"clauses are text, such as 'map(to: a[0:4])', not {clauses!r}")
    items: list[ListItem] = []
    for name, arguments in _split(clauses):
        prefix = _PREFIX.match(arguments)
        words = prefix[1].split(",") if prefix else []
        read = _motion_clause if directive == "target update" else _map_clause
        flags, attach = read(directive, name, words)
        expressions = arguments[prefix.end() if prefix else 0 :].split(",")
        items += [ListItem(expression, flags, attach) for expression in expressions]
    if not items and directive != "target":
        raise ProgramError(f"{directive} needs a clause")
    return items


def _split(clauses: str) -> Iterator[tuple[str, str]]:
    rest = "".join(clauses.split())
    while rest:
        clause = _CLAUSE.match(rest)
        if clause is None:
            raise ProgramError(f"expected a clause such as map(to: a[0:4]) at {rest!r}")
        yield clause[1], clause[2]
        rest = rest[clause.end() :]


def _map_clause(directive: str, name: str, words: list[str]) -> tuple[int, str]:
    if name != "map":
        raise ProgramError(f"{directive} takes map clauses, not {name}")
    allowed = _ALLOWED_TYPES[directive]
    types = [word for word in words if word in _TYPES] or [allowed[0]]
    if len(types) > 1 or types[0] not in allowed:
        raise ProgramError(f"{directive} takes one of {', '.join(allowed)}, not {', '.join(types)}")
    flags, attach = _TYPES[types[0]], "auto"
    for word in words:
        if word not in _TYPES and word not in _MODIFIERS:
            known = ", ".join([*allowed, *_MODIFIERS])
            raise ProgramError(f"{word!r} is no map type or modifier; there are {known}")
        flags |= _MODIFIERS.get(word, 0)
        if word.startswith("attach("):
            attach = word.removeprefix("attach(").removesuffix(")")
    if flags & HOLD and directive not in ("target", "target data"):
        raise ProgramError("ompx_hold belongs on target or target data")
    return flags, attach


def _motion_clause(directive: str, name: str, words: list[str]) -> tuple[int, str]:
    if name not in ("to", "from") or words not in ([], ["present"]):
        raise ProgramError(f"{directive} takes to(...) and from(...), with `present` at most")
    return _TYPES[name] | (PRESENT if words else 0), "never"
