"""Rule 3: which pointers a construct attaches (OpenMP 5.2, 5.8.3)."""

from __future__ import annotations

from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.items import POINTER_SIZE, AttachRequest, Construct, Item
from tofrom.mapping.plan import NOTHING, Plan, extended
from tofrom.mapping.ranges import RangeIndex
from tofrom.mapping.table import Table


def wanted(table: Table, construct: Construct) -> list[Attachment]:
    """The attachments to make, once every entry is found or created. Changes nothing.

    map(s, s.p[0:n])              attaches s.p if s or the section is new
    map(s) ... map(s.p[0:n])      attaches only if the section is new
    """
    attachments: list[Attachment] = NOTHING
    for link in construct.attach_requests:
        holder = table.entries.containing(link.pointer)
        if holder is None or link.pointer + POINTER_SIZE > holder.end:
            continue
        item = link.item
        pointee = table.entries.containing(link.pointee) if item is None else item.entry
        if _is_due(table, link, holder, pointee):
            attachment = Attachment(link, holder, pointee, construct.directive)
            attachments = extended(attachments, attachment)
    return attachments


def _is_due(table: Table, link: AttachRequest, holder: Entry, pointee: Entry | None) -> bool:
    if pointee is not None and (
        link.forced or holder.born == table.step or pointee.born == table.step
    ):
        return True
    if link.item is None:
        return False
    # The older form follows the host: Flang reuses one stack descriptor for different arrays.
    last = _recorded_at(holder, link.pointer)
    if last is None:
        return pointee is not None or link.size > POINTER_SIZE or holder.born == table.step
    if last.value != link.value:
        return True
    return pointee is not None and last.pointee is not pointee


def _recorded_at(holder: Entry, pointer: int) -> Attachment | None:
    index = holder.attachments
    found = None if index is None else index.containing(pointer)
    return found if found is not None and found.begin == pointer else None


def record(table: Table, attachments: list[Attachment], plan: Plan) -> None:
    """Make the attachments, now that every entry has its device address."""
    if len(attachments) > 1:
        # One pointer may lead to two entries, as in map(p[0:2], p[6:2]). The lower one wins,
        # whatever the clause order.
        attachments.sort(key=_pointee_begin, reverse=True)
    for attachment in attachments:
        holder = attachment.holder
        pointee = attachment.pointee
        index = holder.attachments
        if index is None:
            index = RangeIndex()
            holder.attachments = index
        for replaced in index.overlapping(attachment.begin, attachment.end):
            index.remove(replaced)
            if replaced.begin != attachment.begin:  # a reused stack slot, laid out differently
                _make_ordinary(replaced, plan)
        if pointee is None and attachment.end - attachment.begin == POINTER_SIZE:
            _make_ordinary(attachment, plan)
            continue
        if pointee is not None:
            attachment.device_value = pointee.translate(attachment.value)
        index.add(attachment)
        if attachment.deferred:
            table.deferred.append(attachment)
        elif holder.separate:
            plan.attached = extended(plan.attached, attachment)


def _make_ordinary(pointer: Attachment, plan: Plan) -> None:
    """A pointer that is not attached may be copied back, so it starts with the host's value."""
    plan.copy_in(pointer.holder, Item(pointer.begin, pointer.begin, POINTER_SIZE, 0))


def _pointee_begin(attachment: Attachment) -> int:
    pointee = attachment.pointee
    return 1 << 60 if pointee is None else pointee.begin
