"""Leaving a construct: count down, copy out, remove what nobody refers to."""

from __future__ import annotations

from tofrom.mapping import counts
from tofrom.mapping.faults import MapExtension
from tofrom.mapping.items import ALWAYS, FROM, IMPLIED, LOOKUP, Construct
from tofrom.mapping.plan import Plan, extended
from tofrom.mapping.resolve import first_overlap, is_left_over, may_use, require_present
from tofrom.mapping.table import Table


def leave(table: Table, construct: Construct) -> Plan:
    """Plan `target exit data`, or the end of a `target data` region."""
    plan = Plan()
    for item in construct.items:
        entry = first_overlap(table, item)
        if entry is not None and is_left_over(entry, item):
            entry = None
        if item.begin:
            require_present(item, entry)
        if entry is not None and not may_use(item, entry):
            if not item.flags & (IMPLIED | LOOKUP):
                plan.faults = extended(plan.faults, MapExtension(item, entry))
            entry = None
        item.entry = entry
    _release(table, construct, plan)
    return plan


def finish(table: Table, construct: Construct) -> Plan:
    """Plan the end of a `target` region, whose items still know their entries."""
    for item in construct.items:
        entry = item.entry
        if entry is not None and not entry.live:  # another thread deleted it meanwhile
            item.entry = None
    plan = Plan()
    _release(table, construct, plan)
    return plan


def _release(table: Table, construct: Construct, plan: Plan) -> None:
    """Rule 2: copy when the count reaches zero, or the item says `always`."""
    table.step += 1
    counts.mark(construct.items)
    for item in construct.items:
        counted = item.entry
        if counted is not None and counted.marks and counts.release(counted):
            table.remove(counted)
            plan.removed = extended(plan.removed, counted)
    for item in construct.items:
        entry = item.entry
        if entry is not None and item.flags & FROM and (item.flags & ALWAYS or not entry.live):
            plan.copy_out(entry, item)
