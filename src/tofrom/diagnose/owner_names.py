"""Owners' names for all the storage that a run maps, found with few walks through the program."""

from __future__ import annotations

import re
from collections import Counter
from typing import Final

from tofrom.debuginfo.paths import Part
from tofrom.diagnose.owners import Owners
from tofrom.diagnose.scene import Scene
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive

_WALKS_PER_DIRECTIVE: Final = 4
_WALKS_IN_ALL: Final = 64
_MOST_SIBLINGS: Final = 8
_MEMBER: Final = re.compile(r"[%.]|->")
_INDEX: Final = re.compile(r"(?<=[\[(,]) ?-?\d+(?=[\]),])")


class OwnerNames:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._members: dict[int, tuple[str, Part] | None] = {}  # by address
        self._walks: Counter[Directive] = Counter()
        self._last_walker: Directive | None = None

    def name_of(self, entry: Entry, directive: Directive) -> str:
        """Such as `g%blk(2)%halo`, for a member's storage. Empty where the clause's name will do.

        The thread must still be inside the directive.
        """
        if self._scene.objects.object_at(entry.begin) or not entry.directive.caller:
            return ""
        name = self._known_name(entry)
        may_walk = self._walks[directive] < _WALKS_PER_DIRECTIVE
        is_doubtful = name is None or (not name and self._last_walker is not directive)
        if is_doubtful and may_walk and self._walks.total() < _WALKS_IN_ALL:
            self._walks[directive] += 1
            self._last_walker = directive
            self._walk()
            name = self._known_name(entry)
        return name or ""

    def _known_name(self, entry: Entry) -> str | None:
        address = entry.begin if entry.begin in self._members else entry.base
        if address not in self._members:
            return None
        member = self._members[address]
        if member is None:
            return ""
        name, part = member
        # The storage may have been freed since the walk, and given to another variable.
        is_current = self._scene.process.try_read(part.via, 8) == address.to_bytes(8, "little")
        return name if is_current else None

    def _walk(self) -> None:
        owners: dict[int, Part] = {}
        for part in Owners(self._scene).everything():
            owners.setdefault(part.address, part)
        patterns = {address: _INDEX.sub(":", part.place.name) for address, part in owners.items()}
        siblings = Counter(patterns.values())
        self._members = {}
        for address, part in owners.items():
            pattern = patterns[address]
            name = pattern if siblings[pattern] > _MOST_SIBLINGS else part.place.name
            self._members[address] = (name, part) if part.via and _MEMBER.search(name) else None
