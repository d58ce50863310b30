"""Telling a fault in another object from one more access to an object that was reported."""

from __future__ import annotations

from typing import Final

from tofrom.check.records import Record, Records
from tofrom.events.evidence import Access
from tofrom.native.access import Process

# Wording takes a long time, and objects that share all their stacks are seldom separate faults.
_MOST_OBJECTS_ALIKE: Final = 8
# After so many questions that brought nothing new, an instruction is muted for every address.
_MOST_REPEATS: Final = 2000


class Repeats:
    def __init__(self, process: Process, records: Records) -> None:
        self._process = process
        self._records = records
        self._remember_stack = process.function("tofrom_remember_stack")
        self._objects: dict[object, set[int]] = {}
        self._repeats: dict[int, int] = {}

    def is_news(self, access: Access, record: Record | None, begin: int, end: int) -> bool:
        """Also mutes the instruction for the object, which lies between these addresses."""
        trap, launch = access.trap, access.launch
        instruction = trap.frames[0] if trap.frames else 0
        calls = self._remember_stack(instruction) if launch is None else launch.stack
        mapping = None if record is None else (record.stack, record.entry.name)
        known = self._objects.setdefault((trap.kind, tuple(trap.frames), calls, mapping), set())
        identity = begin if record is None else record.begin
        is_news = identity not in known and len(known) < _MOST_OBJECTS_ALIKE
        if is_news:
            known.add(identity)
        else:
            self._repeats[instruction] = self._repeats.get(instruction, 0) + 1
        if trap.record and self._repeats.get(instruction, 0) < _MOST_REPEATS:
            trap.mute_only(self._process, begin, end)
            self._records.has_mutes = True
        return is_news
