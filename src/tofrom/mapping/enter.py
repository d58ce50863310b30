"""Entering a construct: find or create entries, count, choose storage, copy in, attach."""

from __future__ import annotations

from typing import Final

from tofrom.mapping import attach, storage
from tofrom.mapping.counts import claims_of
from tofrom.mapping.entries import POINTS_TO_SEPARATE, Attachment, Entry
from tofrom.mapping.faults import MapExtension
from tofrom.mapping.flang import is_left_over
from tofrom.mapping.items import (
    ALWAYS,
    IMPLICIT,
    IMPLIED,
    KEPT,
    LOOKUP,
    TEMPORARY,
    TO,
    Construct,
    Item,
)
from tofrom.mapping.lists import NOTHING, appended
from tofrom.mapping.plan import Plan
from tofrom.mapping.resolve import first_overlap, match_empty_items, may_use, require_present
from tofrom.mapping.table import Table

# An entry has these flags only if all its items do, and any other flag if one of its items does.
_UNANIMOUS: Final = IMPLIED | TEMPORARY | KEPT


def enter(table: Table, construct: Construct) -> Plan:
    """Plan `target enter data`, or the start of a `target` or `target data` region."""
    plan = Plan()
    try:
        attachments = _prepare(table, construct, plan)
    except BaseException:
        _undo(table, plan)
        raise
    plan.claims = claims = claims_of(construct, plan)
    for claim in claims:
        claim.acquire()
    if attachments:
        attach.record(table, attachments, plan)
    _copy_in(table, construct, plan)
    return plan


def _prepare(table: Table, construct: Construct, plan: Plan) -> list[Attachment]:
    """Everything that can fail. It changes only what `_undo` can put back."""
    while not _find_entries(table, construct, plan):
        plan.entries.clear()
    absent = _absent_items(table, construct, plan)
    if absent:
        _create(table, construct, absent, plan)
        if len(absent) < len(construct.items):
            _find_again(table, construct, plan)
    match_empty_items(table, construct, plan)
    attachments = attach.wanted(table, construct, plan)
    if table.unified:
        attachments = storage.choose(table, attachments, plan)
    for entry in plan.created:
        if entry.separate:
            entry.device = table.allocator.allocate_for(entry)
    return attachments


def _find_entries(table: Table, construct: Construct, plan: Plan) -> bool:
    """False if a left-over entry was evicted, since an earlier item may have found that entry."""
    is_final = True
    for item in construct.items:
        entry = first_overlap(table, item)
        while entry is not None and is_left_over(entry, item):
            table.remove(entry)
            plan.remove(entry)
            is_final = False
            entry = first_overlap(table, item)
        plan.entries.append(entry)
    return is_final


def _absent_items(table: Table, construct: Construct, plan: Plan) -> list[Item]:
    """The items that need a new entry. Raises for one that may not have or use an entry."""
    absent: list[Item] = NOTHING
    for item in construct.items:
        entry = plan.entry_of(item)
        if item.size == 0:
            if entry is None and item.begin:
                require_present(item, table.match(item.begin))
        elif entry is None:
            require_present(item, None)
            if not item.flags & LOOKUP:
                absent = appended(absent, item)
        elif not may_use(item, entry) and not item.flags & LOOKUP:
            require_present(item, entry)
            raise MapExtension(item, entry)
    return absent


def _create(table: Table, construct: Construct, absent: list[Item], plan: Plan) -> None:
    """Items that overlap share one new entry, so that clause order changes nothing."""
    if len(absent) > 1:
        absent.sort(key=_widest_first)
    entry: Entry | None = None
    for item in absent:
        end = item.begin + item.size
        if entry is None or item.begin >= entry.end:
            entry = Entry(item.begin, end, item.base, item.name, construct.directive)
            entry.flags = _UNANIMOUS
            plan.create(entry)
        entry.end = max(entry.end, end)
        entry.base = min(entry.base, item.base)
        entry.flags &= item.flags | ~_UNANIMOUS
        entry.flags |= item.flags & ~_UNANIMOUS
        if not entry.name.text:
            entry.name = item.name
        plan.place(item, entry)
    for created in plan.created:
        table.add(created)


def _find_again(table: Table, construct: Construct, plan: Plan) -> None:
    """A new entry may now be the lowest that an item overlaps, and its exit will find that one."""
    for item in construct.items:
        entry = plan.entry_of(item)
        if item.flags & (IMPLICIT | LOOKUP) and (entry is None or item.begin < entry.begin):
            plan.place(item, first_overlap(table, item))


def _widest_first(item: Item) -> tuple[int, int]:
    return (item.begin, -item.size)


def _undo(table: Table, plan: Plan) -> None:
    for entry in plan.created:
        table.remove(entry)
        if entry.device != entry.begin:
            table.allocator.free_for(entry)
    for entry in plan.removed:
        table.add(entry)


def _copy_in(table: Table, construct: Construct, plan: Plan) -> None:
    """Rule 2: copy when the entry is new on this construct, or the item says `always`."""
    for item in construct.items:
        entry = plan.entry_of(item)
        if entry is not None and item.flags & TO and (item.flags & ALWAYS or plan.creates(entry)):
            plan.copy_in(entry, item)
    if table.unified:
        for created in plan.created:
            # Rule 7 made this entry separate, but the program counts on sharing its contents.
            if created.reason == POINTS_TO_SEPARATE:
                size = created.end - created.begin
                plan.copy_in(created, Item(created.base, created.begin, size, TO, created.name))
