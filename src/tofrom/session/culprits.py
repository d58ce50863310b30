"""Telling a kernel's own crash from one in tofrom, the dynamic loader or an OpenMP library."""

from __future__ import annotations

import os
import re
from typing import Final, NamedTuple

from tofrom.devices.traps import Trap
from tofrom.native import LIBRARY_DIRECTORY

_RUNTIME_FILES: Final = re.compile(r"(ld-linux[-\w]*|libi?omp5?)\.so[.\d]*")


class _Mapping(NamedTuple):
    begin: int
    end: int
    offset: int
    path: str


def place_in_runtime(trap: Trap) -> str:
    """`FILE+OFFSET` of the code that crashed, or nothing if that is the program's.

    Any other library, such as libc, acts for whoever called it.
    """
    if trap.overflows_stack():
        return ""
    mappings = _mappings_of(trap.thread)
    for frame in trap.frames[: trap.called_frames]:
        mapping = next((each for each in mappings if each.begin <= frame < each.end), None)
        if mapping is not None and _is_runtime(mapping.path):
            return f"{os.path.basename(mapping.path)}+{frame - mapping.begin + mapping.offset:#x}"
    return ""


def _is_runtime(path: str) -> bool:
    folder, name = os.path.split(path)
    return folder == os.path.realpath(LIBRARY_DIRECTORY) or bool(_RUNTIME_FILES.fullmatch(name))


def _mappings_of(thread: int) -> list[_Mapping]:
    """The thread is waiting for our answer, unless something has just killed it."""
    try:
        with open(f"/proc/{thread}/maps", errors="surrogateescape") as maps:
            rows = [line.rstrip("\n").split(maxsplit=5) for line in maps]
    except OSError:
        return []
    mappings = []
    for span, _, offset, _, _, *path in rows:
        begin, end = (int(part, 16) for part in span.split("-"))
        mappings.append(_Mapping(begin, end, int(offset, 16), "".join(path)))
    return mappings
