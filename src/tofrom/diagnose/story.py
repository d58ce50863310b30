"""Building one finding, step by step."""

from __future__ import annotations

import os
from typing import Final

from tofrom.diagnose.scene import Scene
from tofrom.mapping.items import DELETE, FROM, TO, Directive
from tofrom.report.finding import Finding, Location, Related
from tofrom.report.kinds import KINDS
from tofrom.source.files import Language, language_of

_MAP_TYPES: Final = {0: "alloc", TO: "to", FROM: "from", TO | FROM: "tofrom"}


class Story:
    def __init__(self, scene: Scene, kind: str, location: Location, device: int | None) -> None:
        self.scene = scene
        self.kind = kind
        self.location = location
        self.device = device
        self.severity = KINDS[kind].severity
        self.history: list[str] = []
        self.help = ""
        self._related: dict[Location, str] = {}

    @property
    def fortran(self) -> bool:
        return language_of(self.location.file) is not Language.C

    def line(self, where: Directive | Location, label: str) -> str:
        """`line 8`, or `other.c:8`. Reports list the place under the label."""
        place = self.scene.place_of(where) if isinstance(where, Directive) else where
        if not place.line:
            return "an unknown line"
        if place.file and (place.file, place.line) != (self.location.file, self.location.line):
            self._related.setdefault(place, label)
        if not place.file and place.function:
            return f"line {place.line} (in {place.function})"
        if place.file == self.location.file:
            return f"line {place.line}"
        return f"{os.path.basename(place.file)}:{place.line}"

    def pragma(self, text: str) -> str:
        return f"`{'!$omp' if self.fortran else '#pragma omp'} {text}`"

    def tell(self, *steps: str) -> None:
        self.history.append("; ".join(filter(None, steps)))

    def finding(self, message: str, variable: str = "") -> Finding:
        if not self.location.file:
            self.tell("build with -g to see source lines and variable names")
        return Finding(
            self.kind,
            message,
            self.location,
            variable,
            self.severity,
            tuple(self.history),
            self.help,
            tuple(Related(place, label) for place, label in self._related.items()),
            self.device,
        )


def map_type(flags: int, *, leaving: bool = False) -> str:
    if leaving and not flags & FROM:
        return "delete" if flags & DELETE else "release"
    return _MAP_TYPES[flags & (TO | FROM)]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
