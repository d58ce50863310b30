"""The short history of each mapping, which findings are explained from."""

from __future__ import annotations

from typing import Final

from tofrom.compilation import mypyc_attr
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive, Item
from tofrom.mapping.ranges import RangeIndex, Span

_REMEMBERED_ITEMS: Final = 16


@mypyc_attr(acyclic=True)
class Use:
    """An item on one directive."""

    def __init__(self, directive: Directive, item: Item) -> None:
        self.directive = directive
        self.item = item


class Record(Span):
    """One entry's life. It outlives the entry while the host still has BAD bytes from it."""

    def __init__(self, entry: Entry, device: int) -> None:
        self.begin = entry.begin
        self.end = entry.end
        self.entry = entry
        self.device = device
        self.window = 0
        self.tracked = False  # whether its bytes have states
        self.items: list[Item] = []  # the first of those that created it
        self.bounds: list[tuple[int, int]] = []  # of its Fortran descriptor
        self.overflowing: Item | None = None  # a section larger than its host object
        self.limits: Span | None = None  # that object
        self.freed = False
        self.kernel: Directive | None = None  # the last that made the host's copy stale
        self.kernel_store = 0  # a code address at which it did so
        self.host_wrote = False
        self.host_store = 0
        self.copied_in: Use | None = None
        self.copied_out: Use | None = None
        self.not_copied_in: Use | None = None  # a map since then that copied nothing
        self.not_copied_out: Use | None = None
        # Set if a copy, rather than a write, was the last thing to leave that side with BAD bytes.
        self.bad_copy_in: Use | None = None
        self.bad_copy_out: Use | None = None
        self.other_device: int | None = None  # likewise, for another device's copy back
        self.unmapped: Use | None = None
        self.earlier: Record | None = None  # the mapping whose BAD bytes this one inherited

    def remember(self, item: Item) -> None:
        if len(self.items) < _REMEMBERED_ITEMS:
            self.items.append(item)


class DeviceSide(Span):
    """A record, by its device addresses."""

    def __init__(self, record: Record) -> None:
        self.begin = record.entry.device
        self.end = record.entry.device + (record.end - record.begin)
        self.record = record

    def host_address(self, address: int) -> int:
        return self.record.begin + (address - self.begin)


class LostScalar(Span):
    """A host scalar whose firstprivate copy a kernel wrote."""

    def __init__(self, begin: int, end: int, use: Use) -> None:
        self.begin = begin
        self.end = end
        self.use = use


class Records:
    def __init__(self) -> None:
        self.live: dict[Entry, Record] = {}
        self.device_sides: RangeIndex[DeviceSide] = RangeIndex()  # of the tracked ones
        self.past: RangeIndex[Record] = RangeIndex()
        self.lost_scalars: RangeIndex[LostScalar] = RangeIndex()

    def track(self, record: Record, window: int) -> None:
        side = DeviceSide(record)
        # omp_target_associate_ptr can give two variables the same storage.
        if not self.device_sides.overlapping(side.begin, side.end):
            record.window = window
            record.tracked = True
            self.device_sides.add(side)

    def untrack(self, record: Record) -> None:
        side = self.device_sides.containing(record.entry.device) if record.tracked else None
        if side is not None:
            self.device_sides.remove(side)
        record.tracked = False

    def keep(self, record: Record) -> None:
        self.forget_past(record.begin, record.end)
        self.past.add(record)
        earlier = record.earlier
        if earlier is not None:
            earlier.earlier = None

    def forget_past(self, begin: int, end: int) -> None:
        for record in self.past.overlapping(begin, end):
            self.past.remove(record)

    def forget_scalars(self, begin: int, end: int) -> None:
        for scalar in self.lost_scalars.overlapping(begin, end):
            self.lost_scalars.remove(scalar)
