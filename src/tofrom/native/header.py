"""Writes layout.py and mpi_routines.py as C headers.

The build runs this before the package can be imported.
"""

from collections.abc import Iterator, Mapping
from typing import Any


def c_header(layout: Mapping[str, object]) -> str:
    return "\n".join(["/* Generated from layout.py. */", "#pragma once", *_lines(layout), ""])


def _lines(layout: Mapping[str, object]) -> Iterator[str]:
    for name, value in layout.items():
        if name.isupper() and isinstance(value, int):
            fits_int = abs(value) < 1 << 31
            yield f"enum {{ {name} = {value} }};" if fits_int else f"#define {name} {value:#x}ull"
    handlers = layout["HANDLERS"]
    assert isinstance(handlers, dict)
    for name, words in handlers.items():
        yield f"enum {{ WORDS_OF_{name} = {words} }};"


def mpi_header(table: Mapping[str, Any]) -> str:
    """The lists that host/mpi.c expands. Each row fills in a struct routine."""
    rows = [_routine_row(table, number, each) for number, each in enumerate(table["ROUTINES"])]
    queries = ", ".join(f'"{name}"' for name in table["QUERIES"])
    lines = ["/* Generated from mpi_routines.py. */", f"#define QUERY_NAMES {queries}"]
    return "\n".join([*lines, " \\\n".join(["#define ROUTINES(each)", *rows]), ""])


def _routine_row(table: Mapping[str, Any], number: int, routine: Any) -> str:
    def flag(value: bool) -> str:
        return str(value).lower()

    buffers = [
        f"{{{', '.join(str(routine.position(n)) for n in (b.address, b.length, b.type, b.peer))}, "
        f"{flag(b.access == table['WRITES'])}}}"
        for b in (routine.buffers if routine.is_plain else ())
    ]
    fields = [
        *(number, flag(routine.is_large)),
        *map(routine.position, ("root", "status", "request")),
        *(len(buffers), f"{{{', '.join(buffers) or '{0}'}}}"),
    ]
    return f"  each({routine.name}, {routine.name.lower()}, {', '.join(map(str, fields))})"
