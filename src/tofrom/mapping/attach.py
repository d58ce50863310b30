"""Rule 3: which pointers a construct attaches (OpenMP 5.2, 5.8.3)."""

from __future__ import annotations

from tofrom.mapping import flang
from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.items import POINTER_SIZE, AttachRequest, Construct, Item
from tofrom.mapping.lists import NOTHING, appended
from tofrom.mapping.plan import Plan
from tofrom.mapping.ranges import RangeIndex
from tofrom.mapping.table import Table


def wanted(table: Table, construct: Construct, plan: Plan) -> list[Attachment]:
    """The attachments to make, once every entry is found or created. Changes nothing.

    map(s, s.p[0:n])              attaches s.p if s or the section is new
    map(s) ... map(s.p[0:n])      attaches only if the section is new
    """
    attachments: list[Attachment] = NOTHING
    for request in construct.attach_requests:
        holder = table.entries.containing(request.pointer)
        if holder is None or request.pointer + POINTER_SIZE > holder.end:
            continue
        item = request.item
        pointee = table.entries.containing(request.pointee) if item is None else plan.entry_of(item)
        if _is_due(table, plan, request, holder, pointee) or (
            item is not None and flang.host_has_moved_on(plan, request, holder, pointee)
        ):
            attachments = appended(
                attachments, Attachment(request, holder, pointee, construct.directive)
            )
    return attachments


def _is_due(
    table: Table, plan: Plan, request: AttachRequest, holder: Entry, pointee: Entry | None
) -> bool:
    """The specification's condition: both are present, and one is new or attachment is forced."""
    if pointee is None:
        return False
    return request.forced or table.always_attach or plan.creates(holder) or plan.creates(pointee)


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
            plan.attached = appended(plan.attached, attachment)


def _make_ordinary(pointer: Attachment, plan: Plan) -> None:
    """A pointer that is not attached may be copied back, so it starts with the host's value."""
    plan.copy_in(pointer.holder, Item(pointer.begin, pointer.begin, POINTER_SIZE, 0))


def _pointee_begin(attachment: Attachment) -> int:
    pointee = attachment.pointee
    return 1 << 60 if pointee is None else pointee.begin
