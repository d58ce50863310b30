"""Telling C which bytes to watch for tasks: each process's struct pending_table in pending.c."""

from __future__ import annotations

from collections.abc import Iterator

from tofrom.events.environment import Environment, Launch
from tofrom.native import layout
from tofrom.native.access import Process
from tofrom.races.evidence import Use
from tofrom.races.uses import merged_spans


class Watches:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._table = process.function("tofrom_pending_table")
        self._watch_host = process.function("tofrom_watch_host")
        self._forget_mutes = process.function("tofrom_forget_mutes")
        self._is_host_watched = False

    def _table_of(self, side: Environment | None) -> int:
        is_host = side is None or side.table.unified
        return self._table(layout.HOST_SIDE if side is None or is_host else side.number)

    def watch(self, side: Environment | None, uses: list[Use]) -> None:
        """From now on, the accesses on that side that may conflict with these become traps."""
        if side is None and not uses and not self._is_host_watched:
            return
        table = self._table_of(side)
        for offset, chosen in (
            (0, [each for each in uses if each.writes]),
            (layout.PENDING_TOUCHED, uses),
        ):
            words = merged_spans(chosen)[: 2 * layout.MOST_WATCHED_SPANS]
            self._process.write_words(table + offset, [len(words) // 2, *words])
        if side is None and bool(uses) != self._is_host_watched:
            self._is_host_watched = bool(uses)
            self._watch_host(self._is_host_watched)
            self._forget_mutes()

    def take_footprint(self, environment: Environment, launch: Launch) -> Iterator[list[int]]:
        """The begin, end, instruction and ACCESS bits of each piece that the kernel left."""
        at, size = self._table_of(environment) + layout.PENDING_FOOTPRINTS, layout.FOOTPRINT_WORDS
        count = min(self._process.read_word(at), layout.MOST_FOOTPRINTS)
        words = self._process.read_words(at + 8, count * size) if count else []
        if len(environment.running) == 1:
            self._process.write_words(at, [0])
        pieces = (words[first : first + size] for first in range(0, len(words), size))
        return (piece[:-1] for piece in pieces if piece[-1] == launch.tag)
