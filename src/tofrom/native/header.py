"""Writes layout.py as a C header. The build runs this before the package can be imported."""

from collections.abc import Iterator, Mapping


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
