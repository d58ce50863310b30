"""Setting states and keeping history as plans are carried out."""

from __future__ import annotations

from typing import Final

from tofrom.abi import descriptors
from tofrom.abi.libraries import REFERENCE_SUFFIX, Library
from tofrom.check import shadow
from tofrom.check.extents import is_global
from tofrom.check.overflow import exceeded_object
from tofrom.check.records import Record, Records, Use
from tofrom.check.shadow import BAD, HOST_LIST, OVERRULE, OWN, SPECIAL, SYNCED
from tofrom.check.twins import Twins, confirm_device, settle_host_against
from tofrom.devices.arena import Allocation
from tofrom.mapping.entries import DECLARED, Attachment, Entry
from tofrom.mapping.items import (
    ALWAYS,
    FROM,
    IMPLICIT,
    IMPLIED,
    POINTER_SIZE,
    TEMPORARY,
    TO,
    Construct,
    Item,
)
from tofrom.mapping.plan import Copy, Plan
from tofrom.native import calls
from tofrom.native.bridge import read_words, write_words
from tofrom.runtime.environment import Environment, Launch, Observer
from tofrom.runtime.state import Runtime

_WRITTEN_WORDS: Final = 8


class Checker(Observer):
    def __init__(self, runtime: Runtime) -> None:
        self.records = Records()
        self.twins = Twins(runtime, self.records)
        self.lossy_launches: dict[int, Launch] = {}  # by thread: the last to write a parameter
        self._runtime = runtime
        self._entering = False
        shadow.set_checking(True)

    def registered(self, library: Library) -> None:
        """Notice what the host writes to declare-target globals before any device starts."""
        for symbol in library.variables:
            if not symbol.name.endswith(REFERENCE_SUFFIX):
                shadow.replace_state(symbol.address, symbol.size, OWN, SYNCED)

    def declared(self, environment: Environment, entry: Entry) -> None:
        record = Record(entry, environment.number)
        self.records.live[entry] = record
        window = environment.device.window_of(entry.device)
        is_data = entry.begin not in environment.functions
        if (
            window is None
            or not entry.separate
            or not is_data
            or REFERENCE_SUFFIX in entry.name.text
        ):
            return
        self.records.track(record, window)
        size = entry.end - entry.begin
        shadow.replace_state(entry.device, size, OWN, SYNCED)
        if entry.reason == DECLARED:
            shadow.outdate(entry.device, window, entry.begin, size, OVERRULE)
        else:
            shadow.replace_state(entry.begin, size, OWN, SYNCED)
            shadow.mark_mapped(entry.begin, 1, True)

    def undeclared(self, environment: Environment, entry: Entry) -> None:
        record = self.records.live.pop(entry, None)
        if record is not None:
            self.records.untrack(record)
            self._unwatch(entry)
            shadow.forget(entry.begin, entry.end - entry.begin)

    def before_construct(self, environment: Environment, construct: Construct) -> None:
        self.twins.reconcile(HOST_LIST, None)
        self._entering = construct.directive.kind != "exit data"

    def before_copies(self, environment: Environment, construct: Construct, plan: Plan) -> None:
        entering = construct.directive.kind != "update"
        if plan.created:
            self._create_records(environment, construct, plan)
        self._note_idle_maps(environment, construct)
        for copy in plan.to_host:
            record = self._record_for(copy)
            if record is not None:
                confirm_device(record, copy.begin, copy.begin + copy.size)
                if len(self._runtime.environments) > 1:
                    self.twins.outdate_other_devices(record, copy.begin, copy.begin + copy.size)
        for copy in plan.to_device:
            record = self._record_for(copy)
            if record is not None:
                self._before_copy_in(copy, copy.entry.born == environment.table.step and entering)

    def after_copies(self, environment: Environment, construct: Construct, plan: Plan) -> None:
        live = self.records.live
        for copy in plan.to_host:
            record = live.get(copy.entry)
            if record is not None and record.tracked:
                record.copied_out = Use(construct.directive, copy.item)
                if shadow.pass_on(copy.begin, 0, copy.device, copy.size, True):
                    record.bad_copy_out = record.copied_out
        for copy in plan.to_device:
            record = live.get(copy.entry)
            if record is not None and record.tracked:
                record.copied_in = Use(construct.directive, copy.item)
                if shadow.pass_on(copy.device, record.window, copy.begin, copy.size, True):
                    record.bad_copy_in = record.copied_in
        for attachment in plan.attached:
            self._watch(attachment)
        if plan.removed:
            self._note_unmapping(construct)
            for entry in plan.removed:
                self._remove(environment, entry)

    def _create_records(self, environment: Environment, construct: Construct, plan: Plan) -> None:
        fresh: dict[Entry, Record] = {}
        for entry in plan.created:
            fresh[entry] = Record(entry, environment.number)
        filled: set[Entry] = set()
        for item in construct.items:
            home = item.entry
            if home is not None and home in fresh:
                fresh[home].remember(item)
                if item.flags & TO and item.size == home.end - home.begin:
                    filled.add(home)
        self.records.live.update(fresh)
        self._note_bounds(construct)
        for entry, record in fresh.items():
            self._begin_life(environment, record, entry in filled)

    def _note_bounds(self, construct: Construct) -> None:
        """An assumed-shape array is entered without its descriptor, which a kernel brings later."""
        for link in construct.attach_requests:
            data = link.item
            home = None if data is None or link.size == POINTER_SIZE else data.entry
            record = None if home is None else self.records.live.get(home)
            if record is not None and not record.bounds and link.value == record.entry.base:
                record.bounds = descriptors.bounds(link.pointer)

    def _begin_life(self, environment: Environment, record: Record, filled: bool) -> None:
        entry = record.entry
        size = entry.end - entry.begin
        if not entry.flags & TEMPORARY:
            shadow.mark_mapped(entry.begin, 1, True)
        self._check_extents(record)
        block = environment.device.block_at(entry.device) if entry.separate else None
        window = environment.device.window_of(entry.device)
        if block is None or window is None:
            return
        _pad(block)
        if entry.flags & TEMPORARY or record.limits is not None:
            return
        self.records.track(record, window)
        for earlier in self.records.past.overlapping(entry.begin, entry.end):
            record.earlier = earlier
        if not filled:
            shadow.replace_state(entry.begin, size, OWN, SYNCED)
            shadow.poison(entry.device, window, size)

    def _check_extents(self, record: Record) -> None:
        for item in record.items:
            outermost = item.begin == record.begin or item.begin + item.size == record.end
            if outermost and item.size > 0 and not item.flags & IMPLIED:
                exceeded = exceeded_object(item, self.records)
                if exceeded is not None:
                    from tofrom.runtime.events import report_overflow

                    record.overflowing = item
                    record.limits = exceeded
                    report_overflow(record, item, exceeded)
                    return

    def _note_idle_maps(self, environment: Environment, construct: Construct) -> None:
        """Remember a `to` or `from` that copies nothing; one that the user wrote, if possible."""
        entering = self._entering
        if construct.directive.kind == "update":
            return
        for item in construct.items:
            entry = item.entry
            if entry is None or item.flags & (ALWAYS | IMPLIED) or not entry.live:
                continue
            if item.flags & (TO if entering else FROM) and entry.born != environment.table.step:
                record = self.records.live.get(entry)
                if record is None:
                    continue
                if entering and _is_news(record.not_copied_in, item):
                    record.not_copied_in = Use(construct.directive, item)
                elif not entering and _is_news(record.not_copied_out, item):
                    record.not_copied_out = Use(construct.directive, item)

    def _record_for(self, copy: Copy) -> Record | None:
        """The copy's record, if it is tracked. A section that overflows is copied only in part."""
        record = self.records.live.get(copy.entry)
        if record is None:
            return None
        limits = record.limits
        section = record.overflowing
        if limits is not None and section is not None and copy.item.base == section.base:
            begin = max(copy.begin, limits.begin)
            copy.size = max(min(copy.begin + copy.size, limits.end) - begin, 0)
            copy.begin = begin
            copy.device = copy.entry.translate(begin)
        return record if record.tracked else None

    def _before_copy_in(self, copy: Copy, is_new: bool) -> None:
        if not shadow.find_state(copy.begin, copy.size, BAD):
            return
        end = copy.begin + copy.size
        if shadow.is_rewritten(copy.begin, 0, copy.size):
            self.twins.settle_host(copy.begin, end, everything=True)
        elif not is_new:
            # If the host has nothing new to send, the copy is meant to undo the device's writes.
            resets = shadow.find_state(copy.begin, copy.size, OWN) == 0
            self.twins.settle_host(copy.begin, end, everything=resets)

    def _watch(self, attachment: Attachment) -> None:
        holder = attachment.holder
        record = self.records.live.get(holder)
        if record is None or not (record.tracked or holder.flags & TEMPORARY):
            return
        size = attachment.end - attachment.begin
        watched = attachment.pointee is not None
        address = holder.translate(attachment.begin)
        shadow.set_state(address, size, SYNCED)
        shadow.watch(address, size, watched)
        # A descriptor on the stack may be Flang's own, which it overwrites as it pleases.
        if record.tracked or is_global(holder.begin):
            shadow.set_state(attachment.begin, size, SYNCED)
            shadow.watch(attachment.begin, size, watched)

    def _unwatch(self, entry: Entry) -> None:
        if entry.attachments is not None:
            shadow.watch(entry.begin, entry.end - entry.begin, False)
            shadow.watch(entry.device, entry.end - entry.begin, False)

    def _note_unmapping(self, construct: Construct) -> None:
        for item in construct.items:
            entry = item.entry
            record = None if entry is None or entry.live else self.records.live.get(entry)
            if record is not None and (record.unmapped is None or item.flags & FROM):
                record.unmapped = Use(construct.directive, item)

    def _remove(self, environment: Environment, entry: Entry) -> None:
        record = self.records.live.pop(entry, None)
        if record is None:
            return
        size = entry.end - entry.begin
        self._unwatch(entry)
        if record.tracked:
            if shadow.find_state(entry.begin, size, BAD):
                rewritten = shadow.is_rewritten(entry.begin, 0, size) != 0
                if settle_host_against(record, entry.begin, entry.end, everything=rewritten):
                    self.records.keep(record)
            if not self.twins.mapped_over(entry.begin, entry.end):
                shadow.replace_state(entry.begin, size, SYNCED, OWN)
            self.records.untrack(record)
        if entry.separate:
            shadow.set_state(entry.device, size, SPECIAL)

    def allocated(self, environment: Environment, block: Allocation) -> None:
        _pad(block)
        shadow.poison(block.address, environment.device.window_of(block.address) or 0, block.size)

    def freed(self, environment: Environment, block: Allocation) -> None:
        for side in self.records.device_sides.overlapping(block.begin, block.end):
            self.records.untrack(side.record)
        shadow.set_state(block.address, block.size, SPECIAL)

    def before_raw_copy(self, environment: Environment | None, source: int, size: int) -> None:
        self.twins.reconcile(HOST_LIST, None)
        if environment is None:
            self.twins.confirm_host(source, source + size)
            return
        sides = self.records.device_sides.overlapping(source, source + size)
        for side in sides:
            begin = side.host_address(max(source, side.begin))
            confirm_device(side.record, begin, side.host_address(min(source + size, side.end)))
        window = environment.device.window_of(source)
        if not sides and window is not None and shadow.is_rewritten(source, window, size):
            shadow.replace_state(source, size, BAD, OWN)

    def raw_copy(
        self, to: Environment | None, address: int, of: Environment | None, source: int, size: int
    ) -> None:
        window = 0 if to is None else to.device.window_of(address)
        if window is None:
            return
        if source == 0:
            shadow.written(address, size)
        else:
            linked = self._are_twins(address, source) or self._are_twins(source, address)
            shadow.pass_on(address, window, source, size, linked)
        self.twins.reconcile(HOST_LIST, None)

    def _are_twins(self, device_address: int, host_address: int) -> bool:
        side = self.records.device_sides.containing(device_address)
        return side is not None and side.host_address(device_address) == host_address

    def after_kernel(self, environment: Environment, launch: Launch) -> None:
        self.twins.reconcile(environment.number, launch.arguments.directive)
        self._entering = False
        calls.set_written_parameters(self._take_written(environment, launch))

    def _take_written(self, environment: Environment, launch: Launch) -> int:
        marks = launch.kernel.written
        window = environment.device.window_of(marks) if marks else None
        if window is None:
            return 0
        words = read_words(marks + window, _WRITTEN_WORDS)
        if not any(words):
            return 0
        write_words(marks + window, [0] * _WRITTEN_WORDS)
        self.lossy_launches[launch.thread] = launch
        return sum(1 << n for n in range(8 * _WRITTEN_WORDS) if words[n >> 3] >> 8 * (n & 7) & 0xFF)


def _pad(block: Allocation) -> None:
    end = block.address + block.size
    shadow.set_state(block.begin, block.address - block.begin, SPECIAL)
    shadow.set_state(block.address, block.size, OWN)
    shadow.set_state(end, block.end - end, SPECIAL)


def _is_news(known: Use | None, item: Item) -> bool:
    return known is None or not item.flags & IMPLICIT or known.item.flags & IMPLICIT != 0
