"""Workarounds for how Flang maps descriptors. The specification has none of these rules.

Flang maps a dummy argument's descriptor, which is a temporary on the stack, as if it were a
variable. It never unmaps it, and it reuses the same stack slot for other arrays.
"""

from __future__ import annotations

from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.items import IMPLIED, POINTER_SIZE, TEMPORARY, AttachRequest, Item
from tofrom.mapping.plan import Plan
from tofrom.mapping.resolve import lies_in


def is_left_over(entry: Entry, item: Item) -> bool:
    """Is the entry a descriptor from a dead stack frame, which the item's variable now occupies?"""
    if entry.count != entry.implied_count or entry.permanent or entry.hold_count:
        return False
    if item.size == 0 or (item.flags & IMPLIED and lies_in(item, entry)):
        return False
    if entry.flags & TEMPORARY:
        return True
    if not entry.flags & IMPLIED:
        return False
    attachments = entry.attachments_in(entry.begin, entry.end)
    return not any(attachment.leads_somewhere() for attachment in attachments)


def host_has_moved_on(
    plan: Plan, request: AttachRequest, holder: Entry, pointee: Entry | None
) -> bool:
    """Does the host's pointer no longer lead where its device copy was last made to lead?

    A reused descriptor is present, and so may its new array be, so rule 3 alone would leave it
    attached to the array of an earlier call. Only the pointer-and-object form is treated so.
    """
    last = _last_attachment(holder, request.pointer)
    if last is None:
        is_descriptor = request.size > POINTER_SIZE
        return pointee is not None or is_descriptor or plan.creates(holder)
    return last.value != request.value or (pointee is not None and last.pointee is not pointee)


def _last_attachment(holder: Entry, pointer: int) -> Attachment | None:
    index = holder.attachments
    found = None if index is None else index.containing(pointer)
    return found if found is not None and found.begin == pointer else None
