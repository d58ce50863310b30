"""What the table remembers: mapped storage, and the attached pointers inside it."""

from __future__ import annotations

from typing import Final

from tofrom.compilation import mypyc_attr
from tofrom.mapping.items import AttachRequest, Directive, Name
from tofrom.mapping.ranges import RangeIndex, Span

# Why an entry has the storage that it has. Each completes "it is shared/separate because ...".
NOT_UNIFIED: Final = "the device has memory of its own"
DECLARED: Final = "it is a declare-target global"
ASSOCIATED: Final = "omp_target_associate_ptr gave it storage"
ASKED_CLOSE: Final = "it was mapped with `close`"
NOT_CLOSE: Final = "it was mapped without `close`"
GAVE_UP_CLOSE: Final = "a shared pointer reaches it, so it gave up `close`"
POINTS_TO_SEPARATE: Final = "it must point to separate storage"


@mypyc_attr(free_list_len=1)
class Entry(Span):
    """A range of host storage that is present on one device."""

    def __init__(self, begin: int, end: int, base: int, name: Name, directive: Directive) -> None:
        self.begin = begin
        self.end = end
        self.base = base
        self.name = name
        self.directive = directive  # the one that created it
        self.device = begin  # the device address of `begin`
        self.separate = True
        self.reason = NOT_UNIFIED
        self.flags = 0  # of all the items that created it
        self.permanent = False  # no directive unmaps it
        self.live = True  # whether it is still in the table
        self.count = 0
        self.implied_count = 0  # how many of `count` came from IMPLIED items alone
        self.hold_count = 0
        self.attachments: RangeIndex[Attachment] | None = None
        self.storage: Span | None = None  # for the allocator's own use

    def translate(self, host_address: int) -> int:
        return self.device + (host_address - self.begin)

    def is_named(self) -> bool:
        """Does it stay present for a clause of the user's, and not only for the compiler's?"""
        return not self.permanent and (self.count > self.implied_count or self.hold_count > 0)

    def attachments_in(self, begin: int, end: int) -> list[Attachment]:
        index = self.attachments
        return [] if index is None else index.overlapping(begin, end)


class Attachment(Span):
    """A pointer or descriptor whose device copy was made to point to `pointee`.

    `pointee` is None for a descriptor of nothing. A `deferred` one is shared with the host, and
    holds `device_value` only while a kernel runs.
    """

    def __init__(
        self, request: AttachRequest, holder: Entry, pointee: Entry | None, directive: Directive
    ) -> None:
        self.begin = request.pointer
        self.end = min(request.pointer + request.size, holder.end)
        self.value = request.value
        self.device_value = request.value if pointee is None else pointee.translate(request.value)
        self.holder = holder
        self.pointee = pointee
        self.name = request.name
        self.directive = directive
        self.deferred = False

    def leads_somewhere(self) -> bool:
        pointee = self.pointee
        return pointee is not None and pointee.live
