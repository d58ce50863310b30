"""Setting states and keeping history as plans are carried out."""

from __future__ import annotations

from typing import Final

from tofrom.abi import descriptors
from tofrom.abi.libraries import REFERENCE_SUFFIX, Library
from tofrom.abi.objects import HostObjects
from tofrom.check.lost_writes import after_copy_out, note_private_array
from tofrom.check.records import DirectiveItem, Record, Records
from tofrom.check.twins import Twins
from tofrom.devices.arena import Allocation
from tofrom.events.environment import Environment, Launch
from tofrom.events.stream import (
    ConstructEvent,
    EntryEvent,
    KernelEvent,
    Phase,
    PlanEvent,
    StorageEvent,
    Subscriber,
    TransferEvent,
)
from tofrom.mapping.entries import DECLARED, Attachment, Entry
from tofrom.mapping.items import (
    ALWAYS,
    FROM,
    IMPLICIT,
    IMPLIED,
    KEPT,
    MADE_PRIVATE,
    POINTER_SIZE,
    TEMPORARY,
    TO,
    Construct,
    Directive,
    Item,
)
from tofrom.mapping.plan import Copy, Plan
from tofrom.native.access import Process
from tofrom.native.layout import (
    BAD,
    CONTEST_OVERRULE,
    HOST_SIDE,
    MARKED_BYTES,
    OWN,
    SPECIAL,
    SYNCED,
    WRITTEN_FLAGS,
)
from tofrom.native.shadow import Shadow

_WRITTEN_WORDS: Final = WRITTEN_FLAGS // 8


class States(Subscriber):
    def __init__(
        self, process: Process, shadow: Shadow, objects: HostObjects, records: Records, twins: Twins
    ) -> None:
        self._process = process
        self._shadow = shadow
        self._objects = objects
        self.records = records
        self.twins = twins
        self.follower: Subscriber | None = None  # which is told when a kernel ends
        self._set_written_parameters = process.function("tofrom_set_written_parameters")
        self._remember_stack = process.function("tofrom_remember_stack")
        self._forget_mutes = process.function("tofrom_forget_mutes")

    def library_registered(self, library: Library) -> None:
        """Notice what the host writes to declare-target globals before any device starts."""
        for symbol in library.variables:
            if not symbol.name.endswith(REFERENCE_SUFFIX):
                self._shadow.replace_state(symbol.address, symbol.size, OWN, SYNCED)

    def declared(self, event: EntryEvent) -> None:
        environment, entry = event.environment, event.entry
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
        self._shadow.replace_state(entry.device, size, OWN, SYNCED)
        if entry.reason == DECLARED:
            self._shadow.outdate(entry.device, window, entry.begin, size, CONTEST_OVERRULE)
        else:
            self._shadow.replace_state(entry.begin, size, OWN, SYNCED)
            self._shadow.mark_mapped(entry.begin, 1, True)

    def undeclared(self, event: EntryEvent) -> None:
        entry = event.entry
        record = self.records.live.pop(entry, None)
        if record is not None:
            self.records.untrack(record)
            self._unwatch(entry)
            self._shadow.forget(entry.begin, entry.end - entry.begin)

    def construct_began(self, event: ConstructEvent) -> None:
        self.twins.reconcile(HOST_SIDE, None, event)

    def plan_began(self, event: PlanEvent) -> None:
        plan, live = event.plan, self.records.live
        if plan.created:
            self._create_records(event.environment, event.construct, plan)
        if event.phase is not Phase.UPDATE:
            self._note_idle_maps(event.construct, plan, event.phase is Phase.ENTER)
        for copy in plan.to_host:
            record = live.get(copy.entry)
            if record is not None and record.tracked:
                self._before_copy_out(record, copy, event.phase is Phase.UPDATE)
        for copy in plan.to_device:
            record = live.get(copy.entry)
            if record is not None and record.tracked:
                self._before_copy_in(copy, plan.creates(copy.entry))

    def _before_copy_out(self, record: Record, copy: Copy, is_update: bool) -> None:
        end = copy.begin + copy.size
        if record.cleared:
            self.twins.forgive_clearing(record, copy.begin, end, is_update=is_update)
        self.twins.confirm_device(record, copy.begin, end)
        if len(self.records.environments) > 1:
            self.twins.outdate_other_devices(record, copy.begin, end)

    def plan_ended(self, event: PlanEvent) -> None:
        construct, plan, live = event.construct, event.plan, self.records.live
        for copy in plan.to_host:
            record = live.get(copy.entry)
            if record is not None and record.tracked:
                _forget_clearing(record, copy)
                record.copied_out = DirectiveItem(construct.directive, copy.item)
                if self._shadow.pass_on(copy.begin, 0, copy.device, copy.size, True):
                    record.bad_copy_out = record.copied_out
                after_copy_out(self._shadow, self.records, record, copy)
        for copy in plan.to_device:
            record = live.get(copy.entry)
            if record is not None and record.tracked:
                _forget_clearing(record, copy)
                record.copied_in = DirectiveItem(construct.directive, copy.item)
                record.lost = None
                if self._shadow.pass_on(copy.device, record.window, copy.begin, copy.size, True):
                    record.bad_copy_in = record.copied_in
        if event.phase is Phase.ENTER:
            self._note_private_arrays(construct.directive, construct.items)
        for attachment in plan.attached:
            self._watch(attachment)
        if plan.removed:
            self._note_unmapping(construct, plan)
            for entry in plan.removed:
                self._remove(construct, entry)

    def _note_private_arrays(self, directive: Directive, items: list[Item]) -> None:
        for item in items:
            if item.flags & MADE_PRIVATE:
                stack = self._remember_stack(directive.caller)
                note_private_array(self.records, directive, item, stack)

    def _create_records(self, environment: Environment, construct: Construct, plan: Plan) -> None:
        live, stack = self.records.live, self._remember_stack(construct.directive.caller)
        for entry in plan.created:
            record = Record(entry, environment.number)
            record.stack = stack
            live[entry] = record
        if self.records.has_mutes:
            self.records.has_mutes = False
            self._forget_mutes()
        for item in construct.items:
            home = plan.entry_of(item)
            if home is not None and plan.creates(home):
                live[home].remember(item)
        self._note_bounds(construct, plan)
        for entry in plan.created:
            self._begin_life(environment, live[entry])

    def _note_bounds(self, construct: Construct, plan: Plan) -> None:
        """An assumed-shape array is entered without its descriptor, which a kernel brings later."""
        for request in construct.attach_requests:
            data = request.item
            home = None if data is None or request.size == POINTER_SIZE else plan.entry_of(data)
            record = None if home is None else self.records.live.get(home)
            if record is not None and not record.bounds and request.value == record.entry.base:
                record.bounds = descriptors.bounds(self._process, request.pointer)

    def _begin_life(self, environment: Environment, record: Record) -> None:
        entry, filled = record.entry, record.is_filled
        size = entry.end - entry.begin
        if not entry.flags & TEMPORARY:
            self._shadow.mark_mapped(entry.begin, 1, True)
        allocation = environment.device.allocation_at(entry.device) if entry.separate else None
        window = environment.device.window_of(entry.device)
        if allocation is None or window is None:
            return
        self._pad(allocation)
        is_followed = not (
            entry.flags & TEMPORARY
            or entry in environment.overflows
            or entry in environment.strided
        )
        if filled or not is_followed:
            self._shadow.set_state(allocation.address, allocation.size, OWN)
        if not is_followed:
            return
        self.records.track(record, window)
        for earlier in self.records.past.overlapping(entry.begin, entry.end):
            record.earlier = earlier
        if not filled:
            self._shadow.replace_state(entry.begin, size, OWN, SYNCED)
            self._shadow.poison(entry.device, window, size)

    def _note_idle_maps(self, construct: Construct, plan: Plan, entering: bool) -> None:
        """Remember a `to` or `from` that copies nothing; one that the user wrote, if possible."""
        for item in construct.items:
            entry = plan.entry_of(item)
            if entry is None or item.flags & (ALWAYS | IMPLIED) or not entry.live:
                continue
            if item.flags & (TO if entering else FROM) and not plan.creates(entry):
                self.copy_skipped(construct.directive, item, entry, entering)

    def copy_skipped(self, directive: Directive, item: Item, entry: Entry, to_device: bool) -> None:
        record = self.records.live.get(entry)
        if record is None:
            return
        if to_device and _is_news(record.not_copied_in, item):
            record.not_copied_in = DirectiveItem(directive, item)
        elif not to_device and _is_news(record.not_copied_out, item):
            record.not_copied_out = DirectiveItem(directive, item)

    def _before_copy_in(self, copy: Copy, is_new: bool) -> None:
        if not self._shadow.find_state(copy.begin, copy.size, BAD):
            return
        end = copy.begin + copy.size
        if self._shadow.is_rewritten(copy.begin, 0, copy.size):
            self.twins.settle_host(copy.begin, end, everything=True)
        elif not is_new:
            # If the host has nothing new to send, the copy is meant to undo the device's writes.
            resets = self._shadow.find_state(copy.begin, copy.size, OWN) == 0
            self.twins.settle_host(copy.begin, end, everything=resets)

    def _watch(self, attachment: Attachment) -> None:
        holder = attachment.holder
        record = self.records.live.get(holder)
        if record is None or not (record.tracked or holder.flags & TEMPORARY):
            return
        size = attachment.end - attachment.begin
        watched = attachment.pointee is not None
        address = holder.translate(attachment.begin)
        self._shadow.set_state(address, size, SYNCED)
        self._shadow.watch(address, size, watched)
        # A descriptor on the stack may be Flang's own, which it overwrites as it pleases.
        # And a kept one is not the program's attachment, so the program may change it too.
        if record.tracked or (not holder.flags & KEPT and self._objects.global_at(holder.begin)):
            self._shadow.set_state(attachment.begin, size, SYNCED)
            self._shadow.watch(attachment.begin, size, watched)

    def _unwatch(self, entry: Entry) -> None:
        if entry.attachments is not None:
            self._shadow.watch(entry.begin, entry.end - entry.begin, False)
            self._shadow.watch(entry.device, entry.end - entry.begin, False)

    def _note_unmapping(self, construct: Construct, plan: Plan) -> None:
        for item in construct.items:
            entry = plan.entry_of(item)
            record = None if entry is None or entry.live else self.records.live.get(entry)
            if record is not None and (record.unmapped is None or item.flags & FROM):
                record.unmapped = DirectiveItem(construct.directive, item)

    def _remove(self, construct: Construct, entry: Entry) -> None:
        record = self.records.live.get(entry)
        if record is None:
            return
        del self.records.live[entry]  # compiled, this is quicker than `pop`
        size = entry.end - entry.begin
        self._unwatch(entry)
        if record.tracked:
            if self._shadow.find_state(entry.begin, size, BAD):
                rewritten = self._shadow.is_rewritten(entry.begin, 0, size) != 0
                if self.twins.settle_host_against(
                    record, entry.begin, entry.end, everything=rewritten, is_ending=True
                ):
                    record.was_whole = not self._shadow.find_state(entry.device, size, BAD)
                    record.unmapped_stack = self._remember_stack(construct.directive.caller)
                    self.records.keep(record)
            if not self.records.is_mapped(entry.begin, entry.end):
                self._shadow.replace_state(entry.begin, size, SYNCED, OWN)
            self.records.untrack(record)
        if entry.separate:
            self._shadow.set_state(entry.device, size, SPECIAL)
        first = entry.begin & -MARKED_BYTES
        if not self.records.remembers(first, first + MARKED_BYTES):
            self._shadow.mark_mapped(first, 1, False)  # so that freeing it needs no Python

    def allocated(self, event: StorageEvent) -> None:
        allocation = event.allocation
        window = event.environment.device.window_of(allocation.address) or 0
        self._pad(allocation)
        self._shadow.poison(allocation.address, window, allocation.size)

    def freed(self, event: StorageEvent) -> None:
        allocation = event.allocation
        for side in self.records.device_sides.overlapping(allocation.begin, allocation.end):
            self.records.untrack(side.record)
        self._shadow.set_state(allocation.address, allocation.size, SPECIAL)

    def transfer_began(self, event: TransferEvent) -> None:
        source, end = event.source, event.source + event.size
        self.twins.reconcile(HOST_SIDE, None)
        if event.of is None:
            if source:
                self.twins.confirm_host(source, end)
            return
        sides = self.records.device_sides.overlapping(source, end)
        for side in sides:
            first = side.host_address(max(source, side.begin))
            last = side.host_address(min(end, side.end))
            if side.host_address(source) == event.address:
                self.twins.forgive_clearing(side.record, first, last, is_update=True)
            self.twins.confirm_device(side.record, first, last)
        window = event.of.device.window_of(source)
        if (
            not sides
            and window is not None
            and self._shadow.is_rewritten(source, window, event.size)
        ):
            self._shadow.replace_state(source, event.size, BAD, OWN)

    def transfer_ended(self, event: TransferEvent) -> None:
        address, source = event.address, event.source
        window = 0 if event.to is None else event.to.device.window_of(address)
        if window is None or event.has_failed:
            return
        if source == 0:
            self._shadow.written(address, event.size)
        else:
            linked = self._are_twins(address, source) or self._are_twins(source, address)
            self._shadow.pass_on(address, window, source, event.size, linked)
        self.twins.reconcile(HOST_SIDE, None)

    def _are_twins(self, device_address: int, host_address: int) -> bool:
        side = self.records.device_sides.containing(device_address)
        return side is not None and side.host_address(device_address) == host_address

    def kernel_began(self, event: KernelEvent) -> None:
        event.launch.stack = self._remember_stack(event.operation.directive.caller)
        self._note_private_arrays(event.operation.directive, event.launch.arguments.privates)

    def kernel_ended(self, event: KernelEvent) -> None:
        self.twins.reconcile(event.environment.number, event.launch)
        if self.follower is not None:
            self.follower.kernel_ended(event)
        written = self._take_written(event.environment, event.launch)
        if written:
            self.records.lossy_launches[event.operation.thread] = event.launch
        self._set_written_parameters(written)

    def _take_written(self, environment: Environment, launch: Launch) -> int:
        """A bit for each scalar parameter that the kernel wrote."""
        flags = launch.kernel.written
        window = environment.device.window_of(flags) if flags else None
        if window is None:
            return 0
        words = self._process.read_words(flags + window, _WRITTEN_WORDS)
        if not any(words):
            return 0
        self._process.write_words(flags + window, [0] * _WRITTEN_WORDS)
        return sum(1 << n for n in range(WRITTEN_FLAGS) if words[n >> 3] >> 8 * (n & 7) & 0xFF)

    def _pad(self, allocation: Allocation) -> None:
        if not allocation.is_padded:
            end = allocation.address + allocation.size
            self._shadow.set_state(allocation.begin, allocation.address - allocation.begin, SPECIAL)
            self._shadow.set_state(end, allocation.end - end, SPECIAL)
            allocation.is_padded = True


def _forget_clearing(record: Record, copy: Copy) -> None:
    """The two sides agree about the copied bytes."""
    end = copy.begin + copy.size
    if record.cleared:
        record.cleared = [
            each for each in record.cleared if each.begin < copy.begin or end < each.end
        ]
    if copy.begin == record.begin and end == record.end:
        record.has_kernel_results = False


def _is_news(known: DirectiveItem | None, item: Item) -> bool:
    if known is None or known.item is item:
        return known is None
    return not item.flags & IMPLICIT or known.item.flags & IMPLICIT != 0
