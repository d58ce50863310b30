"""Does a new mapping fit inside its host object?"""

from __future__ import annotations

from tofrom.check import shadow
from tofrom.check.extents import HEAP, HostObject, object_at
from tofrom.check.records import Records
from tofrom.mapping.entries import Entry


def exceeded_object(entry: Entry, records: Records) -> HostObject | None:
    """The object that the entry does not fit in. Of a heap block, only the crossed end is known."""
    if entry.base > entry.begin:  # a negative lower bound
        meant = object_at(entry.base)
        if meant is not None and entry.begin < meant.begin < entry.end:
            return meant
    found = object_at(entry.begin)
    if found is not None:
        return found if entry.end > found.end else None
    edge = _heap_edge(entry.begin, entry.end, records)
    if edge == 0:
        return None
    if edge < entry.base < entry.end:
        return HostObject(HEAP, entry.base, _heap_edge(entry.base, entry.end, records) or entry.end)
    return HostObject(HEAP, entry.begin, edge)


def _heap_edge(begin: int, end: int, records: Records) -> int:
    while begin < end:
        special = shadow.find_state(begin, end - begin, shadow.SPECIAL)
        scalar = records.lost_scalars.containing(special)
        if scalar is None:
            return special
        begin = scalar.end
    return 0
