"""Host variables whose new values stayed in a kernel's private copies.

Their bytes are made SPECIAL, so that the host's next read of one is a trap. A write clears that.
"""

from __future__ import annotations

from tofrom.check.records import DirectiveItem, LostWrite, Record, Records
from tofrom.mapping.items import Directive, Item
from tofrom.mapping.plan import Copy
from tofrom.native.layout import OWN, SPECIAL, SYNCED
from tofrom.native.shadow import Shadow


def lose(shadow: Shadow, records: Records, lost: LostWrite) -> None:
    """Stale and undefined bytes stay so, since reading those is an error."""
    size = lost.end - lost.begin
    records.forget_scalars(lost.begin, lost.end)
    records.lost_scalars.add(lost)
    shadow.replace_state(lost.begin, size, OWN, SPECIAL)
    shadow.replace_state(lost.begin, size, SYNCED, SPECIAL)
    shadow.mark_mapped(lost.begin, 1, True)


def note_private_array(records: Records, directive: Directive, item: Item, stack: int) -> None:
    """The loss reaches the host only when the array is copied back."""
    for record in records.mapped_over(item.begin, item.begin + item.size):
        if record.tracked and record.kernel is not directive:
            begin, end = max(item.begin, record.begin), min(item.begin + item.size, record.end)
            record.lost = LostWrite(begin, end, DirectiveItem(directive, item), stack)
            record.lost.earlier_kernel = record.kernel


def after_copy_out(shadow: Shadow, records: Records, record: Record, copy: Copy) -> None:
    """Results that a later kernel did store make up for those that were lost."""
    if record.kernel is not None:
        records.fetches += 1
    lost, begin, end = record.lost, copy.begin, copy.begin + copy.size
    if lost is not None and record.kernel is lost.earlier_kernel:
        first, last = max(begin, lost.begin), min(end, lost.end)
        if first < last:
            lose(shadow, records, LostWrite(first, last, lost.use, lost.launch_stack))
    elif record.kernel is not None:
        for each in records.lost_scalars.overlapping(begin, end):
            shadow.replace_state(each.begin, each.end - each.begin, SPECIAL, SYNCED)
            records.lost_scalars.remove(each)
