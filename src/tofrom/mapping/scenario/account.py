"""What a program's table holds and what its directives did, as records and as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.faults import MapExtension, MappingFault
from tofrom.mapping.items import ALWAYS, FROM, IMPLIED, TO, AttachRequest, Construct, Item
from tofrom.mapping.plan import Copy, Plan
from tofrom.mapping.table import Table


class EntryRow(NamedTuple):
    """`references` is None for a declare-target global, whose count is infinite."""

    name: str
    storage: str
    references: int | None
    holds: int
    reason: str

    @classmethod
    def of(cls, entry: Entry) -> EntryRow:
        count = None if entry.permanent else entry.count
        return cls(entry.name.text, _storage(entry), count, entry.hold_count, entry.reason)


class AttachmentRow(NamedTuple):
    """`pointee` names an entry, or is None for a descriptor of nothing."""

    pointer: str
    pointee: str | None
    state: str

    @classmethod
    def of(cls, attachment: Attachment) -> AttachmentRow:
        pointee = attachment.pointee
        state = "attached during kernels" if attachment.deferred else "attached"
        if pointee is not None and not pointee.live:
            state = "its pointee is unmapped"
        return cls(attachment.name.text, None if pointee is None else pointee.name.text, state)


@dataclass(frozen=True)
class Step:
    """A directive, or the end of a region. It went on in spite of its `warnings`."""

    directive: str
    events: tuple[str, ...]
    warnings: tuple[MappingFault, ...]

    def __str__(self) -> str:
        lines = [*self.events, *(f"warning: {warning}" for warning in self.warnings)]
        return "\n  ".join([self.directive, *lines])


def tabulate(entries: Sequence[EntryRow], attachments: Sequence[AttachmentRow]) -> str:
    if not entries:
        return "nothing is mapped"
    rows = [(row.name, row.storage, _count(row), row.reason) for row in entries]
    text = _columns([("entry", "storage", "count", "because"), *rows])
    if attachments:
        pointers = [(row.pointer, row.pointee or "nothing", row.state) for row in attachments]
        text += "\n\n" + _columns([("pointer", "pointee", "state"), *pointers])
    return text


def entering(table: Table, construct: Construct, plan: Plan) -> Iterator[str]:
    for entry in plan.removed:
        yield f"evicted the left-over {entry.name.text}"
    for entry in plan.created:
        yield f"created {entry.name.text}, {_storage(entry)} because {entry.reason}"
    yield from _copied(plan.to_device, "to the device")
    for item, entry in _not_copied(construct, plan, TO, plan.to_device):
        if not plan.creates(entry):
            yield f"did not copy {item.name.text}: it was already present"
    yield from dict.fromkeys(
        _attachment(table, construct, request) for request in construct.attach_requests
    )


def leaving(construct: Construct, plan: Plan) -> Iterator[str]:
    yield from _copied(plan.to_host, "to the host")
    for item, entry in _not_copied(construct, plan, FROM, plan.to_host):
        if entry.live:
            yield f"did not copy {item.name.text}: it stays present"
    for entry in plan.removed:
        yield f"removed {entry.name.text}"
    faulty = [fault.item for fault in plan.faults if isinstance(fault, MapExtension)]
    yield from _absent(plan, [item for item in construct.items if item not in faulty])


def updating(construct: Construct, plan: Plan) -> Iterator[str]:
    yield from _copied(plan.to_host, "to the host")
    yield from _copied(plan.to_device, "to the device")
    yield from _absent(plan, construct.items)


def _copied(copies: list[Copy], where: str) -> Iterator[str]:
    sizes: dict[Item, int] = {}
    for copy in copies:
        if copy.item.name.text:
            sizes[copy.item] = sizes.get(copy.item, 0) + copy.size
    lines = (
        f"copied {'' if size == item.size else 'part of '}{item.name.text} {where}"
        for item, size in sizes.items()
    )
    return iter(dict.fromkeys(lines))


def _not_copied(
    construct: Construct, plan: Plan, direction: int, copies: list[Copy]
) -> Iterator[tuple[Item, Entry]]:
    copied = {copy.item for copy in copies}
    for item in construct.items:
        entry = plan.entry_of(item)
        asked = item.size and item.flags & (direction | ALWAYS) == direction
        if entry is not None and entry.separate and asked and item not in copied:
            yield item, entry


def _absent(plan: Plan, items: list[Item]) -> Iterator[str]:
    for item in items:
        if plan.entry_of(item) is None and item.size and not item.flags & IMPLIED:
            yield f"skipped {item.name.text}: it is not present"


def _attachment(table: Table, construct: Construct, request: AttachRequest) -> str:
    pointer = request.name.text
    holder = table.entries.containing(request.pointer)
    if holder is None:
        return f"did not attach {pointer}: the pointer is not present"
    for made in holder.attachments_in(request.pointer, request.pointer + 1):
        if made.directive is construct.directive:
            row = AttachmentRow.of(made)
            when = " during kernels" if made.deferred else ""
            return f"attached {pointer} to {row.pointee or 'nothing'}{when}"
    pointee = table.entries.containing(request.pointee)
    if pointee is None:
        return f"did not attach {pointer}: its pointee is not present"
    if pointee.separate and not holder.separate:
        return f"did not attach {pointer}: it is shared, and its pointee is separate"
    return f"did not attach {pointer}: neither it nor its pointee is new"


def _storage(entry: Entry) -> str:
    return "separate" if entry.separate else "shared"


def _count(row: EntryRow) -> str:
    if row.references is None:
        return "infinite"
    return f"{row.references} + {row.holds} held" if row.holds else str(row.references)


def _columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join(lines)
