"""Finding the entry that each item lies in."""

from __future__ import annotations

from tofrom.mapping.entries import Entry
from tofrom.mapping.faults import NotPresent
from tofrom.mapping.items import IMPLICIT, LOOKUP, PRESENT, Construct, Item
from tofrom.mapping.plan import Plan
from tofrom.mapping.table import Table


def first_overlap(table: Table, item: Item) -> Entry | None:
    """The lowest entry that shares a byte with the item, or holds its address if it is empty."""
    entry = table.entries.after(item.begin)
    if entry is None or entry.begin >= item.begin + max(item.size, 1):
        return None
    return entry


def lies_in(item: Item, entry: Entry) -> bool:
    return entry.begin <= item.begin and item.begin + item.size <= entry.end


def may_use(item: Item, entry: Entry) -> bool:
    """An implicit map takes whatever part is present (OpenMP 5.2, 5.8.3)."""
    return lies_in(item, entry) or item.flags & IMPLICIT != 0


def require_present(item: Item, entry: Entry | None) -> None:
    if item.flags & PRESENT and (entry is None or not may_use(item, entry)):
        raise NotPresent(item, entry)


def only_translates(item: Item, entry: Entry) -> bool:
    """Does the item borrow the entry's address translation, without being a reference to it?

    That is so for use_device_ptr, and for a pointer that matches the entry from outside.
    """
    return item.flags & LOOKUP != 0 or (
        item.size == 0 and not entry.begin <= item.begin < entry.end
    )


def match_empty_items(table: Table, construct: Construct, plan: Plan) -> None:
    """An item of no length maps nothing, but finds what its pointer points to."""
    for item in construct.items:
        if item.size == 0 and item.begin and plan.entry_of(item) is None:
            plan.place(item, table.match(item.begin) or _ending_at(table, construct, item.begin))


def _ending_at(table: Table, construct: Construct, address: int) -> Entry | None:
    """The `end` of a pair of pointers, if the construct has the other one too.

    Alone, a pointer just past one variable far more often points to the next, unmapped one.
    """
    entry = table.entries.containing(address - 1)
    if entry is None or table.unified:
        return None
    pointees = [item.begin for item in construct.items if item.size == 0]
    pointees += [request.pointee for request in construct.attach_requests]
    return entry if any(entry.begin <= pointee < entry.end for pointee in pointees) else None
