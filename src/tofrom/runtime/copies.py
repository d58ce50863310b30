"""Making copies one at a time, for the subscribers that time each of them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tofrom.events.stream import CopyEvent, Phase, PlanEvent
from tofrom.mapping.items import POINTER_SIZE
from tofrom.mapping.plan import Copy, Plan
from tofrom.runtime.state import Runtime


def make(runtime: Runtime, event: CopyEvent) -> None:
    """Carry out the copy that the event describes."""
    device = event.environment.device

    def copy() -> None:
        if event.is_inward:
            device.copy_in(event.address, event.host, event.size)
        else:
            device.copy_out(event.host, event.address, event.size)
        device.flush()

    watch(runtime, event, copy)


def watch(runtime: Runtime, event: CopyEvent, copy: Callable[[], None]) -> None:
    for watcher in runtime.copy_watchers:
        watcher.copy_began(event)
    copy()
    for watcher in runtime.copy_watchers:
        watcher.copy_ended(event)


def one_by_one(runtime: Runtime, within: PlanEvent, carry_out: Callable[[Plan], None]) -> None:
    """Hand `carry_out` a plan for each copy and attachment."""
    plan, operation, environment = within.plan, within.operation, within.environment
    for copy, is_inward in _in_llvm_order(plan, within.phase):
        step = Plan()
        step.to_device, step.to_host = ([copy], []) if is_inward else ([], [copy])
        event = CopyEvent(operation, environment, copy.device, copy.begin, copy.size, is_inward)
        watch(runtime, event, partial(carry_out, step))
    for attachment in plan.attached:
        step = Plan()
        step.attached = [attachment]
        size = attachment.end - attachment.begin
        # What the device gets is nowhere on the host: its own address, and a descriptor's bounds.
        sent = bytearray(runtime.process.try_read(attachment.begin, size) or size)
        sent[:POINTER_SIZE] = attachment.device_value.to_bytes(POINTER_SIZE, "little", signed=True)
        source = runtime.process.address_of(sent)
        address = attachment.holder.translate(attachment.begin)
        event = CopyEvent(operation, environment, address, source, size, True)
        event.is_attachment = True
        watch(runtime, event, partial(carry_out, step))


def _in_llvm_order(plan: Plan, phase: Phase) -> list[tuple[Copy, bool]]:
    """By item, and last first on the way out, wherever that cannot change the result."""
    copies = [(copy, False) for copy in plan.to_host] + [(copy, True) for copy in plan.to_device]
    if {copy.entry for copy in plan.to_host}.isdisjoint(copy.entry for copy in plan.to_device):
        copies.sort(key=lambda each: each[0].item.position, reverse=phase is Phase.LEAVE)
    return copies
