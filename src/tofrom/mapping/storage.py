"""Rules 5 to 8: shared or separate storage under `requires unified_shared_memory`.

Host code must never see a device address, so a separate pointee needs a separate pointer.
Only the construct's new entries are free to choose.
"""

from __future__ import annotations

from tofrom.mapping.entries import (
    ASKED_CLOSE,
    GAVE_UP_CLOSE,
    NOT_CLOSE,
    POINTS_TO_SEPARATE,
    Attachment,
    Entry,
)
from tofrom.mapping.faults import AttachConflict
from tofrom.mapping.items import CLOSE
from tofrom.mapping.plan import Plan
from tofrom.mapping.table import Table


def choose(table: Table, attachments: list[Attachment], plan: Plan) -> list[Attachment]:
    """Set the storage of `plan.created`, and return the attachments that remain to be made."""
    for entry in plan.created:  # Rules 5 and 6.
        entry.separate = entry.flags & CLOSE != 0
        entry.reason = ASKED_CLOSE if entry.separate else NOT_CLOSE
    if not attachments:
        return attachments
    graph = _Graph(plan, attachments)
    bound_to_share = graph.reached_from([e for e in graph.outgoing if graph.was_shared(e)])
    for entry in bound_to_share:
        _share(entry)
    impossible = [  # Rule 8.
        attachment
        for attachment in attachments
        if graph.was_separate(attachment.pointee)
        and (attachment.holder in bound_to_share or graph.was_shared(attachment.holder))
    ]
    for last in sorted(impossible, key=_pointer_address):
        conflict = AttachConflict(_chain(last, bound_to_share))
        if table.on_conflict == "error":
            raise conflict
        plan.faults += (conflict,)
        last.deferred = True
    graph.separate_backwards()  # Rule 7.
    for entry in graph.reached_from([entry for entry in plan.created if not entry.separate]):
        _share(entry)
    if table.on_conflict == "skip":
        return [attachment for attachment in attachments if not attachment.deferred]
    return attachments


class _Graph:
    """Entries, joined by the attachments that one construct wants."""

    def __init__(self, plan: Plan, attachments: list[Attachment]) -> None:
        self.plan = plan
        self.outgoing: dict[Entry, list[Attachment]] = {}
        self.incoming: dict[Entry, list[Attachment]] = {}
        for attachment in sorted(attachments, key=_pointer_address):
            pointee = attachment.pointee
            if pointee is not None:
                self.outgoing.setdefault(attachment.holder, []).append(attachment)
                self.incoming.setdefault(pointee, []).append(attachment)

    def was_shared(self, entry: Entry) -> bool:
        return not self.plan.creates(entry) and not entry.separate

    def was_separate(self, entry: Entry | None) -> bool:
        return entry is not None and not self.plan.creates(entry) and entry.separate

    def reached_from(self, roots: list[Entry]) -> dict[Entry, Attachment]:
        """The new entries that the roots lead to, each with the attachment that got there first."""
        reached: dict[Entry, Attachment] = {}
        queue = list(roots)
        for entry in queue:
            for attachment in self.outgoing.get(entry, []):
                pointee = attachment.pointee
                if pointee is not None and self.plan.creates(pointee) and pointee not in reached:
                    reached[pointee] = attachment
                    queue.append(pointee)
        return reached

    def separate_backwards(self) -> None:
        """What must point to an already separate entry becomes separate."""
        queue = [entry for entry in self.incoming if self.was_separate(entry)]
        seen: set[Entry] = set()
        for entry in queue:
            for attachment in self.incoming.get(entry, []):
                holder = attachment.holder
                if self.plan.creates(holder) and not attachment.deferred and holder not in seen:
                    seen.add(holder)
                    queue.append(holder)
                    if not holder.separate:
                        holder.separate = True
                        holder.reason = POINTS_TO_SEPARATE


def _share(entry: Entry) -> None:
    if entry.separate:
        entry.separate = False
        entry.reason = GAVE_UP_CLOSE


def _chain(last: Attachment, reached: dict[Entry, Attachment]) -> list[Attachment]:
    chain = [last]
    while chain[-1].holder in reached:
        chain.append(reached[chain[-1].holder])
    chain.reverse()
    return chain


def _pointer_address(attachment: Attachment) -> int:
    return attachment.begin
