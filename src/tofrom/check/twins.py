"""Keeping the states of a byte's host and device copies in step."""

from __future__ import annotations

from typing import Final

from tofrom.check.records import Record, Records
from tofrom.compilation import mypyc_attr
from tofrom.events.environment import Environment, Launch
from tofrom.events.stream import ConstructEvent
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import FROM, TO, DirectiveKind
from tofrom.mapping.ranges import Span
from tofrom.native.access import Process
from tofrom.native.layout import (
    BAD,
    CONTEST_BEFORE_COPY,
    CONTEST_DRAW,
    CONTEST_OVERRULE,
    CONTEST_SPARE_OWN,
    DIRTY_RUN_WORDS,
    FILL_NONE,
    FILL_ZEROS,
    HOST_SIDE,
    OWN,
    PAGE_SIZE,
    SETTLE_ALL,
    SETTLE_DEVICE_ADDRESSES,
    SETTLE_EQUAL,
    SETTLE_WITHOUT_TWINS,
    SETTLE_WRITTEN,
    SYNCED,
)
from tofrom.native.shadow import Shadow

_MOST_CLEARED_RANGES: Final = 64
_FEW_ITEMS: Final = 64


@mypyc_attr(acyclic=True, free_list_len=1)
class _Run:
    """Pages that one instruction, at `store`, made dirty. It wrote `first` first."""

    def __init__(self, words: list[int]) -> None:
        self.begin = words[0]
        self.end = words[1]
        self.first = words[2]
        self.store = words[3]


class Twins:
    def __init__(self, process: Process, shadow: Shadow, records: Records) -> None:
        self._process = process
        self._shadow = shadow
        self._records = records
        self._run = bytearray(8 * DIRTY_RUN_WORDS)
        self._run_address = process.address_of(self._run)

    def reconcile(
        self, device: int, kernel: Launch | None, coming: ConstructEvent | None = None
    ) -> None:
        """Tell each side what the other has written: the host, and `device` if it is one.

        `kernel` has just ended, or the construct `coming` is about to begin.
        """
        runs: list[_Run] = []
        self._take_runs(HOST_SIDE, runs)
        if device != HOST_SIDE:
            self._take_runs(device, runs)
        for run in runs:
            self._host_wrote(run, coming)
        for run in runs:
            self._device_wrote(run, kernel)

    def _take_runs(self, side: int, runs: list[_Run]) -> None:
        while self._shadow.take_dirty(side, self._run_address):
            runs.append(_Run(self._process.read_words(self._run_address, DIRTY_RUN_WORDS)))

    def _host_wrote(self, run: _Run, coming: ConstructEvent | None) -> None:
        for record in self._records.mapped_over(run.begin, run.end):
            environment: Environment | None = self._records.environments[record.device]
            if not record.tracked or environment is None:
                continue
            begin = max(run.begin, record.begin)
            size = min(run.end, record.end) - begin
            if record.has_kernel_results:
                self._note_clearing(record, begin, size)
            contest = CONTEST_DRAW if environment.running else CONTEST_OVERRULE
            may_be_brief = contest == CONTEST_OVERRULE and size >= PAGE_SIZE
            if may_be_brief and coming is not None and _sends(coming, record, begin, size):
                contest = CONTEST_BEFORE_COPY
            twin = record.entry.translate(begin)
            if self._shadow.outdate(twin, record.window, begin, size, contest):
                record.host_store = run.store if record.begin <= run.first < record.end else 0
                record.not_copied_in = record.bad_copy_in = None
                record.other_device = None
                record.host_wrote = True

    def _note_clearing(self, record: Record, begin: int, size: int) -> None:
        """Remember the kernel's results that the host has just covered with a plain fill."""
        shadow, cleared = self._shadow, record.cleared
        to_host = record.begin - record.entry.device
        end = begin + size - to_host
        first = shadow.find_state(begin - to_host, size, OWN)
        if not first or shadow.fill_of(begin, size) == FILL_NONE:
            return
        while first:
            if len(cleared) >= _MOST_CLEARED_RANGES:  # a false alarm is worse than a miss
                cleared[-1].begin = min(cleared[-1].begin, first + to_host)
                cleared[-1].end = max(cleared[-1].end, end + to_host)
                return
            last = shadow.skip_state(first, end - first, OWN)
            cleared.append(Span(first + to_host, last + to_host))
            first = shadow.find_state(last, end - last, OWN) if last < end else 0

    def forgive_clearing(self, record: Record, begin: int, end: int, *, is_update: bool) -> None:
        """A host that clears its buffer and then fetches a kernel's results has lost nothing.

        At the end of a mapping the fetch is less deliberate, so only zeros count as clearing.
        """
        for cleared in record.cleared:
            first = max(begin, cleared.begin)
            size = min(end, cleared.end) - first
            fill = self._shadow.fill_of(first, size) if size > 0 else FILL_NONE
            if fill == FILL_ZEROS or (is_update and fill != FILL_NONE):
                twin = record.entry.translate(first)
                self._shadow.settle(twin, record.window, first, 0, size, SETTLE_WRITTEN)

    def _device_wrote(self, run: _Run, launch: Launch | None) -> None:
        kernel = None if launch is None else launch.arguments.directive
        for side in self._records.device_sides.overlapping(run.begin, run.end):
            begin = max(run.begin, side.begin)
            size = min(run.end, side.end) - begin
            record = side.record
            is_brief = size >= PAGE_SIZE and launch is not None and _returns(launch, record.entry)
            contest = CONTEST_BEFORE_COPY if is_brief else CONTEST_OVERRULE
            if self._shadow.outdate(side.host_address(begin), 0, begin, size, contest):
                if side.begin <= run.first < side.end:
                    record.kernel_store = run.store
                elif record.kernel is not kernel:
                    record.kernel_store = 0
                if launch is not None and record.kernel is not kernel:
                    record.kernel_items = launch.items_of(record.entry)
                if record.kernel is None:
                    record.earlier_fetches = self._records.fetches
                record.kernel = kernel
                if launch is not None:
                    record.kernel_stack = launch.stack
                record.has_kernel_results = True
                record.not_copied_out = record.bad_copy_out = None

    def outdate_other_devices(self, source: Record, begin: int, end: int) -> None:
        """A copy back is about to change the host. What another device wrote itself stays good."""
        for record in self._records.mapped_over(begin, end):
            if record.tracked and record is not source:
                first = max(begin, record.begin)
                address = record.entry.translate(first)
                size = min(end, record.end) - first
                twin = source.entry.translate(first)
                if self._shadow.outdate(address, record.window, twin, size, CONTEST_SPARE_OWN):
                    record.other_device = source.device

    def settle_host(self, begin: int, end: int, *, everything: bool) -> None:
        """Clear the host's BAD bytes: those that equal a device's, or all."""
        for record in self._records.mapped_over(begin, end):
            if record.tracked:
                self.settle_host_against(record, begin, end, everything=everything)
        if everything:
            self._shadow.replace_state(begin, end - begin, BAD, SYNCED)

    def settle_host_against(
        self, record: Record, begin: int, end: int, *, everything: bool, is_ending: bool = False
    ) -> bool:
        """Says whether BAD bytes remain."""
        first = max(begin, record.begin)
        size = min(end, record.end) - first
        # A pointer that the program has attached by hand differs from the host's on purpose.
        which = SETTLE_ALL if everything else SETTLE_EQUAL | SETTLE_DEVICE_ADDRESSES
        if is_ending:
            which |= SETTLE_WITHOUT_TWINS
        twin = record.entry.translate(first)
        return self._shadow.settle(first, 0, twin, record.window, size, which) != 0

    def settle_device(self, record: Record, begin: int, end: int, *, everything: bool) -> None:
        """Clear the device's BAD twins of these host bytes: those that equal them, or all."""
        first = max(begin, record.begin)
        size = min(end, record.end) - first
        which = SETTLE_ALL if everything else SETTLE_EQUAL
        self._shadow.settle(record.entry.translate(first), record.window, first, 0, size, which)

    def confirm_host(self, begin: int, end: int) -> None:
        """Leave only those BAD bytes that nobody has rewritten and that differ from their twins."""
        if self._shadow.has_state(begin, end, BAD):
            rewritten = self._shadow.is_rewritten(begin, 0, end - begin) != 0
            self.settle_host(begin, end, everything=rewritten)

    def confirm_device(self, record: Record, begin: int, end: int) -> None:
        """The same for the device's twins of these host bytes."""
        address = record.entry.translate(begin)
        if self._shadow.find_state(address, end - begin, BAD):
            rewritten = self._shadow.is_rewritten(address, record.window, end - begin) != 0
            self.settle_device(record, begin, end, everything=rewritten)


def _sends(event: ConstructEvent, record: Record, begin: int, size: int) -> bool:
    """Whether this construct will do nothing with these bytes but copy them to the device."""
    construct = event.construct
    if construct.directive.kind is not DirectiveKind.UPDATE or len(construct.items) > _FEW_ITEMS:
        return False
    if event.environment.number != record.device or record.entry.attachments is not None:
        return False
    items = [
        item
        for item in construct.items
        if item.begin < begin + size and begin < item.begin + item.size
    ]
    return len(items) == 1 and (
        items[0].flags & (TO | FROM) == TO
        and items[0].begin <= begin
        and begin + size <= items[0].begin + items[0].size
    )


def _returns(launch: Launch, entry: Entry) -> bool:
    """Whether the end of this launch will copy all of the entry back to the host."""
    if not launch.plan.creates(entry) or entry.count + entry.hold_count != 1:
        return False
    size = entry.end - entry.begin
    is_whole = any(item.flags & FROM and item.size == size for item in launch.items_of(entry))
    return is_whole and entry.attachments is None
