"""Places and names for a profile's rows. A program may have hundreds, so most need no look-up."""

from __future__ import annotations

import functools
import os
import re
from typing import Final

from tofrom.diagnose.openacc.words import in_openacc, is_openacc
from tofrom.diagnose.scene import Scene
from tofrom.mapping.items import Directive, DirectiveKind, Name
from tofrom.report import units
from tofrom.report.finding import Location
from tofrom.source.directives import without_section
from tofrom.source.files import SourceFile

_MISSES_TO_GIVE_UP: Final = 3
_DATA_DIRECTIVES: Final = (DirectiveKind.ENTER, DirectiveKind.EXIT, DirectiveKind.UPDATE)


class Places:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._files: dict[str, str] = {}
        self._misses = 0
        self.describe = functools.cache(self._describe)

    def _describe(self, directive: Directive | None) -> tuple[str, Location]:
        """The directive as the user wrote it, and its place."""
        if directive is None:
            return "host writes", Location()
        place = self._place(directive)
        if directive.openacc:
            return directive.openacc, place
        if directive.kind is not DirectiveKind.TARGET and is_openacc(place):
            is_data = directive.kind in _DATA_DIRECTIVES
            return "host_data" if is_data else in_openacc(directive.kind.value), place
        if directive.kind not in _DATA_DIRECTIVES:
            return directive.kind.value, place
        if self._scene.is_structured(directive, place):
            return "target data", place
        return f"target {directive.kind.value}", place

    def _place(self, directive: Directive) -> Location:
        if directive.file and directive.line:
            if directive.file not in self._files:
                path = os.path.abspath(directive.file)
                known = os.path.exists(path)
                self._files[directive.file] = (
                    path if known else self._scene.place_of(directive).file
                )
            return Location(self._files[directive.file], directive.line)
        if not directive.caller:
            return Location()
        if self._misses >= _MISSES_TO_GIVE_UP:  # the program has no debug information
            directive = _without_address(directive)
        place = self._scene.place_of(directive)
        self._misses = 0 if place.file else self._misses + 1
        return Location(place.file, place.line, 0, "" if place.file else _short(place.function))

    def declaration(self, name: Name) -> Location:
        path = self._files.get(name.file) or (name.file and os.path.abspath(name.file))
        return Location(path, name.line)


def variable_name(scene: Scene, name: Name, directive: Directive, size: int) -> str:
    text = name.text
    if not text and name.fortran:
        from tofrom.diagnose.variables import written_name

        text = written_name(scene, name, directive)
    if text.startswith(("_Z", "_Q")):  # a declare-target global's symbol
        from tofrom.debuginfo.symbols import readable

        return readable(text)
    if SourceFile.has_live_openacc:
        text = in_openacc(text)
    return without_section(text) or text or (f"({units.size(size)})" if size else "(unnamed)")


def _short(function: str) -> str:
    """`step` for C++'s `_Z4stepPdi`."""
    match = re.match(r"_ZL?(\d+)", function)
    return function[match.end() :][: int(match[1])] if match else function


def _without_address(directive: Directive) -> Directive:
    bare = Directive(directive.kind, directive.file, directive.line)
    bare.kernel = directive.kernel
    return bare
