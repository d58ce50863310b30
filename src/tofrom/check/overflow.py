"""Does a newly mapped section fit inside its host object?"""

from __future__ import annotations

from tofrom.check import shadow
from tofrom.check.extents import HEAP, HostObject, object_at
from tofrom.check.records import Records
from tofrom.mapping.items import Item


def exceeded_object(item: Item, records: Records) -> HostObject | None:
    """The object that the item does not fit in. Of a heap block, only the crossed end is known."""
    end = item.begin + item.size
    if item.base > item.begin:  # a negative lower bound
        meant = object_at(item.base)
        if meant is not None and item.begin < meant.begin < end:
            return meant
    found = object_at(item.begin)
    if found is not None:
        return found if end > found.end else None
    edge = _heap_edge(item.begin, end, records)
    if edge == 0:
        return None
    if edge < item.base < end:
        return HostObject(HEAP, item.base, _heap_edge(item.base, end, records) or end)
    return HostObject(HEAP, item.begin, edge)


def _heap_edge(begin: int, end: int, records: Records) -> int:
    while begin < end:
        special = shadow.find_state(begin, end - begin, shadow.SPECIAL)
        scalar = records.lost_scalars.containing(special)
        if scalar is None:
            return special
        begin = scalar.end
    return 0
