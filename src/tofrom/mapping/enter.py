"""Entering a construct: find or create entries, count, choose storage, copy in, attach."""

from __future__ import annotations

from tofrom.mapping import attach, counts, storage
from tofrom.mapping.entries import POINTS_TO_SEPARATE, Attachment, Entry
from tofrom.mapping.faults import MapExtension
from tofrom.mapping.items import ALWAYS, IMPLICIT, IMPLIED, LOOKUP, TEMPORARY, TO, Construct, Item
from tofrom.mapping.plan import NOTHING, Plan, extended
from tofrom.mapping.resolve import (
    first_overlap,
    is_left_over,
    match_empty_items,
    may_use,
    require_present,
)
from tofrom.mapping.table import Table


def enter(table: Table, construct: Construct) -> Plan:
    """Plan `target enter data`, or the start of a `target` or `target data` region."""
    table.step += 1
    plan = Plan()
    try:
        attachments = _prepare(table, construct, plan)
    except BaseException:
        _undo(table, plan)
        raise
    counts.mark(construct.items)
    for item in construct.items:
        entry = item.entry
        if entry is not None and entry.marks:
            counts.acquire(entry)
    if attachments:
        attach.record(table, attachments, plan)
    _copy_in(table, construct, plan)
    return plan


def _prepare(table: Table, construct: Construct, plan: Plan) -> list[Attachment]:
    """Everything that can fail. It changes only what `_undo` can put back."""
    absent = _resolve(table, construct.items, plan)
    if absent:
        _create(table, construct, absent, plan)
        if len(absent) < len(construct.items):
            _find_again(table, construct.items)
    match_empty_items(table, construct)
    attachments = attach.wanted(table, construct)
    if table.unified:
        attachments = storage.choose(table, attachments, plan)
    for entry in plan.created:
        if entry.separate:
            entry.device = table.allocator.allocate_for(entry)
    return attachments


def _resolve(table: Table, items: list[Item], plan: Plan) -> list[Item]:
    """Give each item its present entry, and return the items that need a new one."""
    while not _find_entries(table, items, plan):
        pass
    absent: list[Item] = NOTHING
    for item in items:
        entry = item.entry
        if item.size == 0:
            if entry is None and item.begin:
                require_present(item, table.match(item.begin))
        elif entry is None:
            require_present(item, None)
            if not item.flags & LOOKUP:
                absent = extended(absent, item)
        elif not may_use(item, entry) and not item.flags & LOOKUP:
            require_present(item, entry)
            raise MapExtension(item, entry)
    return absent


def _find_entries(table: Table, items: list[Item], plan: Plan) -> bool:
    """False if left-over entries were cleared away, which earlier items may have found."""
    settled = True
    for item in items:
        entry = first_overlap(table, item)
        while entry is not None and is_left_over(entry, item):
            table.remove(entry)
            plan.removed = extended(plan.removed, entry)
            settled = False
            entry = first_overlap(table, item)
        item.entry = entry
    return settled


def _create(table: Table, construct: Construct, absent: list[Item], plan: Plan) -> None:
    """Items that overlap share one new entry, so that clause order changes nothing."""
    if len(absent) > 1:
        absent.sort(key=_widest_first)
    entry: Entry | None = None
    for item in absent:
        end = item.begin + item.size
        if entry is None or item.begin >= entry.end:
            entry = Entry(item.begin, end, item.base, item.name, construct.directive)
            entry.born = table.step
            entry.flags = IMPLIED | TEMPORARY
            plan.created = extended(plan.created, entry)
        entry.end = max(entry.end, end)
        entry.base = min(entry.base, item.base)
        # It is implied or temporary only if all its items are.
        entry.flags &= item.flags | ~(IMPLIED | TEMPORARY)
        entry.flags |= item.flags & ~(IMPLIED | TEMPORARY)
        if not entry.name.text:
            entry.name = item.name
        item.entry = entry
    for created in plan.created:
        table.add(created)


def _find_again(table: Table, items: list[Item]) -> None:
    """A new entry may now be the lowest that an item overlaps, and its exit will find that one."""
    for item in items:
        entry = item.entry
        if item.flags & (IMPLICIT | LOOKUP) and (entry is None or item.begin < entry.begin):
            item.entry = first_overlap(table, item)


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
        entry = item.entry
        if (
            entry is not None
            and item.flags & TO
            and (item.flags & ALWAYS or entry.born == table.step)
        ):
            plan.copy_in(entry, item)
    if table.unified:
        for created in plan.created:
            if created.reason == POINTS_TO_SEPARATE:  # its author counted on sharing its contents
                size = created.end - created.begin
                plan.copy_in(created, Item(created.base, created.begin, size, TO, created.name))
