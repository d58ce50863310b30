"""Does a newly mapped section fit inside its host object?"""

from __future__ import annotations

from tofrom.abi.objects import HEAP, HostObject, HostObjects
from tofrom.check.records import Records
from tofrom.mapping.items import Item
from tofrom.native.layout import SPECIAL
from tofrom.native.shadow import Shadow


def exceeded_object(
    shadow: Shadow, objects: HostObjects, records: Records, item: Item
) -> HostObject | None:
    """The object that the item does not fit in. Of a heap block, only the crossed end is known."""
    end = item.begin + item.size
    if item.base > item.begin:  # a negative lower bound
        meant = objects.object_at(item.base)
        if meant is not None and item.begin < meant.begin < end:
            return meant
    found = objects.object_at(item.begin)
    if found is not None:
        return found if end > found.end else None
    edge = _heap_edge(shadow, item.begin, end, records)
    if edge == 0:
        return None
    if edge < item.base < end:
        return HostObject(HEAP, item.base, _heap_edge(shadow, item.base, end, records) or end)
    return HostObject(HEAP, item.begin, edge)


def _heap_edge(shadow: Shadow, begin: int, end: int, records: Records) -> int:
    while begin < end:
        special = shadow.find_state(begin, end - begin, SPECIAL)
        scalar = records.lost_scalars.containing(special)
        if scalar is None:
            return special
        begin = scalar.end
    return 0
