"""Leaving a construct: count down, copy out, remove what nobody refers to."""

from __future__ import annotations

from tofrom.mapping.claims import Claim
from tofrom.mapping.counts import claims_of
from tofrom.mapping.faults import MapExtension
from tofrom.mapping.flang import is_left_over
from tofrom.mapping.items import ALWAYS, FROM, IMPLIED, LOOKUP, Construct
from tofrom.mapping.plan import Plan
from tofrom.mapping.resolve import first_overlap, may_use, require_present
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
                plan.faults += (MapExtension(item, entry),)
            entry = None
        plan.entries.append(entry)
    _release(table, construct, plan, claims_of(construct, plan))
    return plan


def finish(table: Table, construct: Construct, entered: Plan) -> Plan:
    """Plan the end of a `target` region, which gives back just what `entered` took."""
    plan = Plan()
    for entry in entered.entries:
        # Another thread may have deleted the entry while the kernel ran.
        plan.entries.append(entry if entry is not None and entry.live else None)
    assert entered.claims is not None
    _release(table, construct, plan, entered.claims)
    return plan


def _release(table: Table, construct: Construct, plan: Plan, claims: list[Claim]) -> None:
    """Rule 2: copy when the count reaches zero, or the item says `always`."""
    for claim in claims:
        if claim.entry.live and claim.release():
            table.remove(claim.entry)
            plan.remove(claim.entry)
    for item in construct.items:
        entry = plan.entry_of(item)
        if entry is not None and item.flags & FROM and (item.flags & ALWAYS or not entry.live):
            plan.copy_out(entry, item)
