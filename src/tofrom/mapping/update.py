"""`target update`: copy whatever part of each item is present (OpenMP 5.2, 13.9)."""

from __future__ import annotations

from tofrom.mapping.flang import is_left_over
from tofrom.mapping.items import FROM, TO, Construct
from tofrom.mapping.plan import Plan
from tofrom.mapping.resolve import first_overlap, lies_in, require_present
from tofrom.mapping.table import Table


def update(table: Table, construct: Construct) -> Plan:
    plan = Plan()
    for item in construct.items:
        first = first_overlap(table, item)
        plan.entries.append(first)
        if item.begin:
            require_present(item, None if first is None or is_left_over(first, item) else first)
        if first is None:
            continue
        end = item.begin + item.size
        for entry in (
            [first] if lies_in(item, first) else table.entries.overlapping(item.begin, end)
        ):
            if is_left_over(entry, item):
                continue
            if item.flags & TO:
                plan.copy_in(entry, item)
            if item.flags & FROM:
                plan.copy_out(entry, item)
    return plan
