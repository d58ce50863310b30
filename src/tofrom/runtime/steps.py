"""The steps of a construct: begin, plan, clip, copy, end. No other thread can tell them apart."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from tofrom.abi import descriptors
from tofrom.abi.objects import HostObject
from tofrom.compilation import mypyc_attr
from tofrom.devices.device import BadAddress, DeviceFull
from tofrom.events.environment import Environment, Overflow
from tofrom.events.evidence import (
    DirectiveFault,
    Fatal,
    OverflowingSection,
    StridedMap,
    TeamLocalMapped,
)
from tofrom.events.stream import ConstructEvent, Phase, PlanEvent
from tofrom.mapping.enter import enter
from tofrom.mapping.faults import AttachConflict, MappingFault
from tofrom.mapping.items import IMPLICIT, IMPLIED, POINTER_SIZE, Construct, Item
from tofrom.mapping.leave import finish, leave
from tofrom.mapping.plan import Copy, Plan
from tofrom.mapping.update import update
from tofrom.runtime import transit
from tofrom.runtime.copies import one_by_one
from tofrom.runtime.state import Runtime
from tofrom.runtime.storage import free_entry

_MOST_ITEMS_IN_TRANSIT: Final = 256


@mypyc_attr(acyclic=True, free_list_len=1)
class Execution:
    """One construct on one device. `event` is None when nobody subscribes."""

    def __init__(self, runtime: Runtime, environment: Environment, construct: Construct) -> None:
        self.runtime = runtime
        self.environment = environment
        self.construct = construct
        self.event: ConstructEvent | None = None

    def begin(self, task: int) -> None:
        for item in self.construct.items:
            if item.size < 0:
                raise self.fatal(BadAddress(item.begin))
        runtime, environment = self.runtime, self.environment
        if environment.in_transit:
            transit.wait_for_others(environment, self.construct)
        if environment.team_locals:
            self._notice_team_locals()
        if runtime.subscribers:
            operation = runtime.new_operation(self.construct.directive, environment.number, task)
            event = ConstructEvent(operation, environment, self.construct)
            self.event = event
            for subscriber in runtime.subscribers:
                subscriber.construct_began(event)

    def enter(self) -> Plan:
        try:
            plan = enter(self.environment.table, self.construct)
        except (MappingFault, DeviceFull) as fault:
            raise self.fatal(fault) from None
        find_exceeded = self.runtime.find_exceeded
        if find_exceeded is not None and plan.created:
            self._find_gaps(plan)
            self._find_overflows(plan, find_exceeded)
        self._carry_out(plan, Phase.ENTER)
        return plan

    def leave(self) -> None:
        try:
            plan = leave(self.environment.table, self.construct)
        except MappingFault as fault:
            raise self.fatal(fault) from None
        self._carry_out(plan, Phase.LEAVE)

    def update(self) -> None:
        try:
            plan = update(self.environment.table, self.construct)
        except MappingFault as fault:
            raise self.fatal(fault) from None
        self._carry_out(plan, Phase.UPDATE)

    def finish(self, entered: Plan) -> None:
        if self.environment.in_transit:
            transit.wait_for_others(self.environment, self.construct)
        self._carry_out(finish(self.environment.table, self.construct, entered), Phase.LEAVE)

    def end(self) -> None:
        event = self.event
        if event is not None:
            for subscriber in self.runtime.subscribers:
                subscriber.construct_ended(event)
        self.runtime.report_evidence()

    def _carry_out(self, plan: Plan, phase: Phase) -> None:
        environment = self.environment
        for fault in plan.faults:
            self._notice(fault)
        if environment.strided:
            environment.strided.difference_update(plan.removed)
        if environment.overflows:
            self._clip(plan)
        within = self.event
        if within is None:
            self._copy(plan)
        else:
            event = PlanEvent(within, plan, phase)
            for subscriber in self.runtime.subscribers:
                subscriber.plan_began(event)
            if self.runtime.copy_watchers:
                one_by_one(self.runtime, event, self._copy)
            else:
                self._copy(plan)
            for subscriber in self.runtime.subscribers:
                subscriber.plan_ended(event)
        for entry in plan.removed:
            if entry.separate:
                free_entry(environment.device, entry, self.construct.directive)

    def _copy(self, plan: Plan) -> None:
        device = self.environment.device
        try:
            for copy in plan.to_host:
                if copy.size >= device.least_unlocked_copy and self._may_unlock(plan):
                    transit.copy_unlocked(
                        self.environment, self.construct, plan, copy, inward=False
                    )
                else:
                    device.copy_out(copy.begin, copy.device, copy.size)
            for copy in plan.to_device:
                if copy.size >= device.least_unlocked_copy and self._may_unlock(plan):
                    transit.copy_unlocked(self.environment, self.construct, plan, copy, inward=True)
                else:
                    device.copy_in(copy.device, copy.begin, copy.size)
            for attachment in plan.attached:
                address = attachment.holder.translate(attachment.begin)
                rest = attachment.end - attachment.begin - POINTER_SIZE
                if rest:  # a descriptor's bounds
                    device.copy_in(address + POINTER_SIZE, attachment.begin + POINTER_SIZE, rest)
                device.write_word(address, attachment.device_value)
            device.flush()
        except BadAddress as error:
            raise self.fatal(error) from None

    def _may_unlock(self, plan: Plan) -> bool:
        """Subscribers count on whole steps, and a long plan would be slow to compare with."""
        return self.event is None and len(plan.entries) <= _MOST_ITEMS_IN_TRANSIT

    def _find_gaps(self, plan: Plan) -> None:
        """Flang maps a strided array as so many neighbouring bytes, which are not its elements."""
        process, environment = self.runtime.process, self.environment
        for request in self.construct.attach_requests:
            item = request.item
            entry = None if item is None or request.size == POINTER_SIZE else plan.entry_of(item)
            if item is None or entry is None or not entry.separate or not plan.creates(entry):
                continue
            whole = descriptors.element_count(process, request.pointer)
            unbroken = descriptors.contiguous_bytes(process, request.pointer)
            size = descriptors.element_size(process, request.pointer)
            if unbroken < min(item.size, whole * size):
                environment.strided.add(entry)
                self.runtime.evidence.append(StridedMap(environment, entry, item))

    def _find_overflows(
        self, plan: Plan, find_exceeded: Callable[[Item], HostObject | None]
    ) -> None:
        overflows = self.environment.overflows
        for item in self.construct.items:
            entry = plan.entry_of(item)
            if entry is None or item.size == 0 or item.flags & IMPLIED or not plan.creates(entry):
                continue
            is_outermost = item.begin == entry.begin or item.begin + item.size == entry.end
            exceeded = find_exceeded(item) if is_outermost and entry not in overflows else None
            if exceeded is not None:
                overflow = Overflow(item, exceeded)
                overflows[entry] = overflow
                self.runtime.evidence.append(OverflowingSection(self.environment, entry, overflow))

    def _clip(self, plan: Plan) -> None:
        """Copy only the part of a section that exists, so that the run can go on unharmed."""
        overflows = self.environment.overflows
        for copies in (plan.to_host, plan.to_device):
            for position, copy in enumerate(copies):
                overflow = overflows.get(copy.entry)
                if overflow is not None and copy.item.base == overflow.item.base:
                    begin = max(copy.begin, overflow.exceeded.begin)
                    end = min(copy.begin + copy.size, overflow.exceeded.end)
                    copies[position] = Copy(copy.entry, begin, max(end - begin, 0), copy.item)
        for entry in plan.removed:
            overflows.pop(entry, None)

    def _notice(self, fault: MappingFault) -> None:
        environment = self.environment
        if isinstance(fault, AttachConflict) and environment.table.on_conflict == "during-kernels":
            self.runtime.conflicts[fault.chain[-1].begin] = fault
        else:
            evidence = DirectiveFault(environment, self.construct, fault, is_fatal=False)
            self.runtime.evidence.append(evidence)

    def _notice_team_locals(self) -> None:
        """Such a global has no storage that the host could map."""
        for item in self.construct.items:
            for symbol in self.environment.team_locals:
                begin = symbol.address
                overlaps = item.begin < begin + symbol.size and begin < item.begin + item.size
                if overlaps and not item.flags & IMPLICIT:
                    self.environment.mapped_team_locals.add(symbol.name)
                    evidence = TeamLocalMapped(
                        self.environment.number, self.construct.directive, item
                    )
                    self.runtime.evidence.append(evidence)

    def fatal(self, fault: Exception) -> Fatal:
        return Fatal(DirectiveFault(self.environment, self.construct, fault, is_fatal=True))
