"""Each variable's life, in a fixed number of cells that widen as the run goes on."""

from __future__ import annotations

from typing import Final

from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive
from tofrom.mapping.plan import Copy
from tofrom.native.layout import BAD
from tofrom.native.shadow import Shadow
from tofrom.report.profile import (
    ALLOCATED,
    DEVICE_STALE,
    DEVICE_WRITE,
    FREED,
    HOST_STALE,
    HOST_WRITE,
    MAPPED,
    MOST_CELLS,
    TO_DEVICE,
    TO_HOST,
)

_OPENING_CELLS: Final = 48


class Track:
    """One variable's cells. Staleness is that of `entry`, the largest of its tracked entries."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.cells: list[int] = []
        self.opening: list[int] = []
        self.state = 0
        self.entry: Entry | None = None
        self._live = 0
        clock.tracks.append(self)

    def note(self, events: int, state: int | None = None) -> None:
        """Something happened in the current step, and left the variable in `state`."""
        cell = self._clock.cell
        if cell >= len(self.cells):
            self.catch_up(cell)
            self.cells.append(0 if self._clock.width == 1 else self.state)
        if state is not None:
            self.state = state
        self.cells[cell] |= events | self.state

    def catch_up(self, cells: int) -> None:
        self.cells += [self.state] * (cells - len(self.cells))

    def mapped(self) -> None:
        self._live += 1
        self.note(ALLOCATED, MAPPED if self._live == 1 else self.state)

    def unmapped(self, entry: Entry | None) -> None:
        self._live -= 1
        self.note(FREED)
        if entry is self.entry:
            self.entry = None
        if self._live <= 0:
            self.state &= HOST_STALE  # what was not copied back stays so
        elif self.entry is None:
            self.state = MAPPED

    def written(self, *, on_device: bool) -> None:
        """The writer's own copy stays stale, unless it has replaced all of its stale bytes."""
        entry, state = self.entry, self.state
        assert entry is not None
        own, other = (DEVICE_STALE, HOST_STALE) if on_device else (HOST_STALE, DEVICE_STALE)
        begin = entry.device if on_device else entry.begin
        if state & own and not self._clock.shadow.has_state(
            begin, begin + entry.end - entry.begin, BAD
        ):
            state &= ~own
        self.note(DEVICE_WRITE if on_device else HOST_WRITE, state | other)

    def copied(self, copy: Copy, to_device: bool) -> None:
        state = self.state | MAPPED
        entry = copy.entry
        stale = DEVICE_STALE if to_device else HOST_STALE
        if entry is self.entry and state & (DEVICE_STALE | HOST_STALE):
            begin, first = (entry.device, copy.device) if to_device else (entry.begin, copy.begin)
            end = begin + (entry.end - entry.begin)
            has_state = self._clock.shadow.has_state
            if not (has_state(begin, first, BAD) or has_state(first + copy.size, end, BAD)):
                state &= ~stale
            # A copy of stale bytes makes its destination stale too.
            source = copy.begin if to_device else copy.device
            if state & (DEVICE_STALE | HOST_STALE) & ~stale and has_state(
                source, source + copy.size, BAD
            ):
                state |= stale
        self.note(TO_DEVICE if to_device else TO_HOST, state)


class Clock:
    """Counts steps: a kernel, the copies before or after one, a data directive, host writes."""

    def __init__(self, shadow: Shadow) -> None:
        self.shadow = shadow
        self.steps = 0
        self.width = 1
        self.cell = 0
        self.tracks: list[Track] = []
        self.opening: list[tuple[Directive | None, bool]] = []  # its directive; is it a kernel?

    def tick(self, directive: Directive | None, is_kernel: bool = False) -> None:
        if self.steps < MOST_CELLS:
            self.opening.append((directive, is_kernel))
        if self.steps == MOST_CELLS * self.width:
            self._fold()
        self.cell = self.steps // self.width
        self.steps += 1

    def _fold(self) -> None:
        for track in self.tracks:
            track.catch_up(MOST_CELLS)
            if self.width == 1:
                track.opening = track.cells[:_OPENING_CELLS]
            track.cells = [a | b for a, b in zip(track.cells[::2], track.cells[1::2], strict=True)]
        del self.opening[_OPENING_CELLS:]
        self.width *= 2
