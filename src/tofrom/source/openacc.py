"""Parsing OpenACC directives, and reading them as the OpenMP that does the same.

The code that looks for mends knows OpenMP's names. It sees an OpenACC program through
`as_openmp`, with the offsets of the real text, and diagnose/openacc turns its edits back.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Final

from tofrom.source.directives import Clause, ListItem, WrittenDirective, parse_clauses
from tofrom.source.files import SourceFile
from tofrom.source.tokens import OPENACC, Lexed, lex_family

COMPUTE: Final = ("parallel", "serial", "kernels")
_CLOSED: Final = (*COMPUTE, *(f"{each} loop" for each in COMPUTE), "data", "host_data")
NAMES: Final = (
    *(*_CLOSED, "loop", "atomic", "cache", "enter data", "exit data", "update", "wait"),
    *("declare", "routine", "init", "shutdown", "set"),
    *(f"end {each}" for each in (*_CLOSED, "loop", "atomic")),
)
# Fortran lets the words of a name be written without spaces.
_BY_LETTERS: Final = {name.replace(" ", ""): name for name in NAMES}
_OLD_NAMES: Final = {
    **{
        prefix + name: name
        for name in ("copy", "copyin", "copyout", "create")
        for prefix in ("p", "present_or_")
    },
    "host": "self",
    "dtype": "device_type",
}

MOVING = ("copy", "copyin", "copyout", "create", "no_create", "present", "attach")
PRIVATE = ("private", "firstprivate")

_QUEUED = ("async", "wait", "if", "device_type")
_DATA = (*_QUEUED, *MOVING, "deviceptr", "default")
_SIZES = ("num_gangs", "num_workers", "vector_length")
IN_KERNELS = ("loop", "atomic", "cache")
LEVELS = ("gang", "worker", "vector", "seq")
_LOOP = (*LEVELS, "collapse", "tile", "independent", "auto", "private", "reduction", "device_type")
CLAUSES: dict[str, tuple[str, ...]] = {
    "parallel": (*_DATA, "self", *_SIZES, *PRIVATE, "reduction"),
    "serial": (*_DATA, "self", *PRIVATE, "reduction"),
    "kernels": (*_DATA, "self", *_SIZES),
    "loop": _LOOP,
    "data": _DATA,
    "enter data": ("async", "wait", "if", "copyin", "create", "attach"),
    "exit data": ("async", "wait", "if", "copyout", "delete", "detach", "finalize"),
    "update": (*_QUEUED, "self", "device", "if_present"),
    "host_data": ("use_device", "if", "if_present"),
    "declare": (*MOVING[:4], "present", "deviceptr", "device_resident", "link"),
    "routine": ("", *LEVELS, "bind", "nohost", "device_type"),
    "atomic": ("read", "write", "update", "capture"),
    "cache": ("",),
    "wait": ("", "async", "if"),
    "init": ("device_type", "device_num", "if"),
    "shutdown": ("device_type", "device_num", "if"),
    "set": ("device_type", "device_num", "default_async", "if"),
}
CLAUSES |= {f"{name} loop": (*CLAUSES[name], *_LOOP) for name in COMPUTE}

_MAP_TYPES: Final = {
    "copy": "tofrom",
    "copyin": "to",
    "copyout": "from",
    "create": "alloc",
    "present": "present alloc",
    "no_create": "alloc",
    "delete": "release",
}
_OPENMP_NAMES: Final = {
    "serial": "target",
    "kernels": "target",
    "atomic": "atomic",
    "data": "target data",
    "host_data": "target data",
    "update": "target update",
    "enter data": "target enter data",
    "exit data": "target exit data",
    "wait": "taskwait",
    "routine": "declare target",
    "declare": "declare target",
}
_OPENMP_CLAUSES: Final = {
    "deviceptr": "is_device_ptr",
    "use_device": "use_device_addr",
    "default": "default_data",
}


def parse(file: SourceFile, lexed: Lexed) -> WrittenDirective:
    """The name is empty if it is not known. A list that follows it is a clause of no name."""
    tokens, name, count = lexed.tokens, "", 0
    for length in (1, 2, 3):
        letters = "".join(each.text for each in tokens[:length]).lower()
        if length <= len(tokens) and letters in _BY_LETTERS:
            name, count = _BY_LETTERS[letters], length
    clauses = tuple(
        replace(each, name=_OLD_NAMES.get(each.name, each.name))
        for each in parse_clauses(tokens, count)
    )
    name_end, end = tokens[max(count - 1, 0)].end, tokens[-1].end
    lines = (file.line_at(lexed.begin), file.line_at(end - 1))
    return WrittenDirective(name, clauses, lexed.begin, name_end, end, *lines)


def argument_of(file: SourceFile, clause: Clause) -> str:
    """What stands between its brackets, if it is on one line."""
    return file.text(clause.begin, clause.end).partition("(")[2].removesuffix(")").strip()


def directives_of(file: SourceFile) -> list[WrittenDirective]:
    return [parse(file, lexed) for lexed in lex_family(file, OPENACC)]


def as_openmp(file: SourceFile) -> Iterator[WrittenDirective]:
    compute, has_gangs = "", False  # of the last one to begin
    directives = directives_of(file)
    for at, directive in enumerate(directives):
        is_end = directive.name.startswith("end ")
        name = directive.name.removeprefix("end ")
        compute = name.partition(" ")[0] if name.startswith(COMPUTE) else compute
        if name.endswith("loop"):
            name = _name_of_loop(file, directive, name, compute)
        elif name == "parallel":
            has_gangs = has_gangs if is_end else _has_gangs(directive, directives[at + 1 :])
            name = "target teams" if has_gangs else "target"
        else:
            name = _OPENMP_NAMES.get(name, "")
        clauses = tuple(_clauses_as_openmp(directive.clauses, directive.name))
        yield replace(directive, name=f"end {name}" if is_end else name, clauses=clauses)


def _has_gangs(parallel: WrittenDirective, later: list[WrittenDirective]) -> bool:
    inside = itertools.takewhile(lambda each: each.name.removeprefix("end ") in IN_KERNELS, later)
    loops = (
        each for each in inside if each.name == "loop" and not each.clauses_named("seq", "auto")
    )
    return bool(parallel.clauses_named("num_gangs")) or any(loops)


def _name_of_loop(file: SourceFile, directive: WrittenDirective, name: str, compute: str) -> str:
    threads = "parallel do" if file.is_fortran else "parallel for"
    if name != "loop":
        return f"target teams distribute {threads}"
    if directive.clauses_named("seq", "auto") or compute == "serial":
        return ""
    return f"distribute {threads}" if directive.clauses_named("gang") else threads


def _clauses_as_openmp(clauses: Iterable[Clause], directive: str) -> Iterator[Clause]:
    for clause in clauses:
        if directive == "update" and clause.name in ("self", "device"):
            yield replace(clause, name="from" if clause.name == "self" else "to")
        elif clause.name in _MAP_TYPES:
            words = _MAP_TYPES[clause.name].split()
            modifiers = tuple(ListItem(each, clause.begin, clause.begin) for each in words)
            yield replace(clause, name="map", modifiers=modifiers)
        elif clause.name == "async":
            yield replace(clause, name="nowait", items=())
        else:
            yield replace(clause, name=_OPENMP_CLAUSES.get(clause.name, clause.name))
