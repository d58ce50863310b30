"""The end of a host object's life, and scalars whose new value stayed in a kernel."""

from __future__ import annotations

from tofrom.check.evidence import FreedWhileMapped
from tofrom.check.lost_writes import lose
from tofrom.check.records import DirectiveItem, LostWrite, Records
from tofrom.check.twins import Twins
from tofrom.events.evidence import Evidence
from tofrom.mapping.items import IMPLIED
from tofrom.native.access import Process
from tofrom.native.layout import BAD, ENDING_FREED, HOST_SIDE, MARKED_BYTES, OWN, SPECIAL, SYNCED
from tofrom.native.shadow import Shadow


class Lifetimes:
    def __init__(self, process: Process, shadow: Shadow, records: Records, twins: Twins) -> None:
        self._remember_stack = process.function("tofrom_remember_stack")
        self._shadow = shadow
        self._records = records
        self._twins = twins

    def end_object(self, caller: int, begin: int, end: int, ending: int) -> list[Evidence]:
        shadow, records = self._shadow, self._records
        self._twins.reconcile(HOST_SIDE, None)
        records.retire_past(begin, end)
        records.forget_scalars(begin, end)
        freed: list[Evidence] = []
        stays_mapped = False
        for record in records.mapped_over(begin, end):
            entry = record.entry
            if entry.is_named() and ending != ENDING_FREED and not entry.flags & IMPLIED:
                stays_mapped = True  # the next frame will find it present, and may read it stale
                continue
            if entry.is_named() and not record.freed:
                freed.append(FreedWhileMapped(record, caller, self._remember_stack(caller)))
            record.freed = True
            if record.tracked:
                shadow.replace_state(entry.device, entry.end - entry.begin, BAD, OWN)
            records.untrack(record)
        if stays_mapped:
            shadow.watch(begin, end - begin, False)
            shadow.replace_state(begin, end - begin, BAD, SYNCED)
            shadow.replace_state(begin, end - begin, SPECIAL, SYNCED)
        else:
            shadow.forget(begin, end - begin)
            self._unmark(begin, end)
        return freed

    def _unmark(self, begin: int, end: int) -> None:
        """One mark covers several bytes, so the object's neighbours may share those at its ends."""
        self._shadow.mark_mapped(begin, end - begin, False)
        below, above = begin & -MARKED_BYTES, (end + MARKED_BYTES - 1) & -MARKED_BYTES
        for low, high in ((below, begin), (end, above)):
            if low < high and self._records.remembers(low, high):
                self._shadow.mark_mapped(low, 1, True)

    def lose_scalar(self, thread: int, begin: int, size: int, parameter: int) -> None:
        """The thread's last kernel wrote its copy of this parameter."""
        launch = self._records.lossy_launches.get(thread)
        if launch is not None and parameter < len(launch.arguments.parameters):
            use = DirectiveItem(launch.arguments.directive, launch.arguments.parameters[parameter])
            lose(self._shadow, self._records, LostWrite(begin, begin + size, use, launch.stack))
