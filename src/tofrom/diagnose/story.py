"""Building one finding, step by step."""

from __future__ import annotations

import itertools
import os
from dataclasses import replace
from typing import Final

from tofrom.diagnose.openacc.edits import translated
from tofrom.diagnose.openacc.words import is_openacc, reworded
from tofrom.diagnose.owners import Owners
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import (
    Site,
    sites_of,
    sites_of_access,
    sites_of_directive,
    sites_of_launch,
)
from tofrom.events.evidence import Access
from tofrom.mapping.items import DELETE, FROM, TO, Directive
from tofrom.report.finding import Finding, Fix, Location, Related, Stack
from tofrom.report.fixes import replacements_of
from tofrom.report.kinds import KINDS
from tofrom.source.edits import (
    Edit,
    describe,
)
from tofrom.source.files import Language, language_of
from tofrom.source.syntax import mentions

_FOLDED_REACH: Final = 48
_MOST_DESCRIBED: Final = 5
_ROLES: Final = ("access", "other access", "launch", "mapping", "allocation")
_MAP_TYPES: Final = {0: "alloc", TO: "to", FROM: "from", TO | FROM: "tofrom"}


class Story:
    def __init__(self, scene: Scene, kind: str, location: Location, device: int | None) -> None:
        self.scene = scene
        self.kind = kind
        self.location = location
        self.device = device
        self.severity = KINDS[kind].severity
        self.history: list[str] = []
        self.help = ""  # in words alone, for when no edit is offered
        self.readings: tuple[str, str] | None = None  # when the help holds, and what else does
        self.owners = Owners(scene)
        self.stacks: dict[str, list[Site]] = {}
        self.is_on_another_device = False  # so a new map here might bring old values
        self.object_name = ""
        self.wait = "wait"  # the OpenACC directive that stands for `taskwait`
        self._fixes: list[Fix] = []
        self._related: dict[Location, str] = {}

    @classmethod
    def at_access(cls, scene: Scene, kind: str, access: Access, device: int | None) -> Story:
        story = cls(scene, kind, scene.place_of_access(access), device)
        sites = sites_of_access(scene, access)
        if sites and sites[0].location.line != story.location.line:
            story.location = replace(sites[0].location, function=story.location.function)
        story.trace("access", sites)
        story.trace("launch", sites_of_launch(scene, access))
        return story

    @classmethod
    def at_call(cls, scene: Scene, kind: str, caller: int, device: int | None) -> Story:
        story = cls(scene, kind, scene.place_of_call(caller), device)
        story.trace("access", sites_of(scene, scene.calls_from(caller)))
        return story

    @classmethod
    def at_directive(
        cls, scene: Scene, kind: str, directive: Directive, device: int | None
    ) -> Story:
        """For a directive that this thread is still inside."""
        story = cls(scene, kind, scene.place_of(directive), device)
        story.trace(
            "access", sites_of_directive(scene, directive, scene.calls_from(directive.caller))
        )
        return story

    def correct_place(self, access: Access, *names: str) -> None:
        """A compiler folds a load into the instruction that uses it, which has another line.

        The check of that load comes just before, and has the right one. Earlier names count more.
        """
        frames = access.trap.frames
        starts = {
            back: self.scene.start_of_function(frames[0] - back, access.environment)
            for back in (range(0, _FOLDED_REACH, 4) if frames else ())
        }
        backs = [back for back, start in starts.items() if start == starts[0]]
        for name, back in itertools.product(filter(None, names), backs):
            sites = sites_of(self.scene, [frames[0] - back, *frames[1:]], access.environment)
            place = sites[0].location if sites else Location()
            if mentions(place.file, place.line, name):
                if (place.file, place.line) != (self.location.file, self.location.line):
                    self.location = (
                        place if place.function else replace(place, function=self.location.function)
                    )
                    self.trace("access", sites)
                return

    def trace(self, role: str, sites: list[Site]) -> None:
        if sites:
            self.stacks[role] = sites

    def is_about(self, name: str, address: int = 0) -> None:
        """Name the object, and note who allocated the host's storage at the address."""
        self.object_name = name
        if block := address and self.owners.block_at(address):
            self.trace("allocation", sites_of(self.scene, self.scene.remembered(block.stack)))

    @property
    def fortran(self) -> bool:
        return language_of(self.location.file) is not Language.C

    @property
    def is_openacc(self) -> bool:
        return is_openacc(self.location)

    def line(self, where: Directive | Location, label: str) -> str:
        """`line 8`, or `other.c:8`. Reports list the place under the label."""
        place = self.scene.place_of(where) if isinstance(where, Directive) else where
        if not place.line:
            return "an unknown line"
        known = [(each.file, each.line) for each in (self.location, *self._related)]
        if place.file and (place.file, place.line) not in known:
            self._related.setdefault(place, label)
        if not place.file and place.function:
            return f"line {place.line} (in {place.function})"
        if place.file == self.location.file:
            return f"line {place.line}"
        return f"{os.path.basename(place.file)}:{place.line}"

    def pragma(self, text: str) -> str:
        return f"`{'!$omp' if self.fortran else '#pragma omp'} {text}`"

    def tell(self, *steps: str) -> None:
        if any(steps):
            self.history.append("; ".join(filter(None, steps)))

    @property
    def has_edits(self) -> bool:
        return bool(self._fixes)

    def offer(self, *edits: Edit | None, purpose: str = "") -> bool:
        """Add one way to mend it, unless one of its edits could not be found."""
        if self.is_openacc:
            edits = tuple(edit and translated(edit, self.wait) for edit in edits)
        found = [edit for edit in edits if edit is not None]
        if not found or len(found) < len(edits):
            return False
        in_order = sorted(found, key=lambda each: (each.file.path, each.line))
        parts = list(map(self._describe, in_order[:_MOST_DESCRIBED]))
        if unsaid := len(found) - len(parts):
            parts.append(f"make {count(unsaid, 'more edit')}, which `tofrom fix` shows")
        description = ", and ".join(parts) + purpose
        replacements = replacements_of(found)
        if all(fix.replacements != replacements for fix in self._fixes):
            self._fixes.append(Fix(description, replacements))
        return True

    def _describe(self, edit: Edit) -> str:
        return describe(edit, self.line(Location(edit.file.path, edit.line), "mend it here"))

    def finding(self, message: str, variable: str = "") -> Finding:
        finding = self._finding(message, variable)
        return reworded(finding, self.wait) if self.is_openacc else finding

    def _finding(self, message: str, variable: str) -> Finding:
        if not self.location.file:
            self.tell("build with -g to see source lines and variable names")
        help_ = "; or ".join(fix.description for fix in self._fixes) or self.help
        if self.readings:
            help_ = f"{self.readings[0]}: {help_}; {self.readings[1]}"
        return Finding(
            self.kind,
            message,
            self.location,
            variable,
            self.severity,
            tuple(self.history),
            help_,
            tuple(Related(place, label) for place, label in self._related.items()),
            self.device,
            object_name=self.object_name,
            stacks=tuple(
                Stack(role, tuple(site.location for site in self.stacks[role]))
                for role in _ROLES
                if role in self.stacks
            ),
            fixes=tuple(self._fixes),
        )


def map_type(flags: int, *, leaving: bool = False) -> str:
    if leaving and not flags & FROM:
        return "delete" if flags & DELETE else "release"
    return _MAP_TYPES[flags & (TO | FROM)]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
