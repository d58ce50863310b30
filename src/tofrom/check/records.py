"""The short history of each mapping, which findings are explained from."""

from __future__ import annotations

from typing import Final

from tofrom.compilation import mypyc_attr
from tofrom.events.environment import Environment, Launch
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import TO, Directive, Item
from tofrom.mapping.lists import NOTHING, appended
from tofrom.mapping.ranges import RangeIndex, Span

_REMEMBERED_ITEMS: Final = 16
_MOST_RETIRED: Final = 64


@mypyc_attr(acyclic=True, free_list_len=1)
class DirectiveItem:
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
        self.stack = 0  # the number of the call stack that mapped it
        self.items: list[Item] = NOTHING  # the first of those that created it
        self.bounds: list[tuple[int, int]] = NOTHING  # of its Fortran descriptor
        self.is_filled = False  # whether one of them copied all of it in
        self.freed = False
        self.kernel: Directive | None = None  # the last that made the host's copy stale
        self.earlier_fetches = 0  # `Records.fetches` when a kernel first wrote it
        self.kernel_stack = 0  # which launched it
        self.kernel_items: list[Item] = NOTHING  # by which it had this entry
        self.kernel_store = 0  # a code address at which it did so
        self.has_kernel_results = False  # that may not have been fetched yet
        self.cleared: list[Span] = []  # such results whose host bytes the host has since cleared
        self.host_wrote = False
        self.host_store = 0
        self.copied_in: DirectiveItem | None = None
        self.copied_out: DirectiveItem | None = None
        self.not_copied_in: DirectiveItem | None = None  # a map since then that copied nothing
        self.not_copied_out: DirectiveItem | None = None
        # Set if a copy, rather than a write, was the last thing to leave that side with BAD bytes.
        self.bad_copy_in: DirectiveItem | None = None
        self.bad_copy_out: DirectiveItem | None = None
        self.other_device: int | None = None  # likewise, for another device's copy back
        self.unmapped: DirectiveItem | None = None
        self.unmapped_stack = 0
        self.was_whole = False  # whether all of the device's copy was good when it was unmapped
        self.earlier: Record | None = None  # the mapping whose BAD bytes this one inherited
        self.lost: LostWrite | None = None  # a kernel has filled private copies in its place

    def remember(self, item: Item) -> None:
        if item.flags & TO and item.size == self.end - self.begin:
            self.is_filled = True
        if len(self.items) < _REMEMBERED_ITEMS:
            self.items = appended(self.items, item)


class DeviceSide(Span):
    """A record, by its device addresses."""

    def __init__(self, record: Record) -> None:
        self.begin = record.entry.device
        self.end = record.entry.device + (record.end - record.begin)
        self.record = record

    def host_address(self, address: int) -> int:
        return self.record.begin + (address - self.begin)


class LostWrite(Span):
    """A host scalar or array whose private copy a kernel wrote."""

    def __init__(self, begin: int, end: int, use: DirectiveItem, launch_stack: int) -> None:
        self.launch_stack = launch_stack
        self.begin = begin
        self.end = end
        self.use = use
        self.earlier_kernel: Directive | None = None  # the last to write an array's device copy


class Records:
    def __init__(self, environments: list[Environment | None]) -> None:
        self.environments = environments
        self.live: dict[Entry, Record] = {}
        self.device_sides: RangeIndex[DeviceSide] = RangeIndex()  # of the tracked ones
        self.past: RangeIndex[Record] = RangeIndex()
        self.retired: list[Record] = []  # the latest past ones whose host objects have ended
        self.lost_scalars: RangeIndex[LostWrite] = RangeIndex()
        self.fetches = 0  # how many copies have brought the host a kernel's results
        self.has_mutes = False  # for the bytes of an object, where another may come to lie
        self.lossy_launches: dict[int, Launch] = {}  # each thread's last to write a parameter

    def mapped_over(self, begin: int, end: int) -> list[Record]:
        """The live records of these host bytes, on every device."""
        found: list[Record] = NOTHING
        for environment in self.environments:
            if environment is not None:
                for entry in environment.table.entries.overlapping(begin, end):
                    record = self.live.get(entry)
                    if record is not None:
                        found = appended(found, record)
        return found

    def is_mapped(self, begin: int, end: int) -> bool:
        return len(self.mapped_over(begin, end)) > 0

    def remembers(self, begin: int, end: int) -> bool:
        """Whether the end of these host bytes' life would matter."""
        return (
            self.is_mapped(begin, end)
            or self.past.overlaps(begin, end)
            or self.lost_scalars.overlaps(begin, end)
        )

    def is_tracked(self, entry: Entry) -> bool:
        record = self.live.get(entry)
        return record is not None and record.tracked

    def was_freed(self, entry: Entry) -> bool:
        record = self.live.get(entry)
        return record is not None and record.freed

    def bounds_of(self, entry: Entry) -> list[tuple[int, int]]:
        record = self.live.get(entry)
        return [] if record is None else record.bounds

    def track(self, record: Record, window: int) -> None:
        side = DeviceSide(record)
        # omp_target_associate_ptr can give two variables the same storage.
        if not self.device_sides.overlaps(side.begin, side.end):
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

    def retire_past(self, begin: int, end: int) -> None:
        """The host's object ends, but copies of its bad bytes may yet be read."""
        ended = self.past.overlapping(begin, end)
        if ended:
            self.retired = [*ended, *self.retired][:_MOST_RETIRED]
            self.forget_past(begin, end)

    def forget_scalars(self, begin: int, end: int) -> None:
        for scalar in self.lost_scalars.overlapping(begin, end):
            self.lost_scalars.remove(scalar)
