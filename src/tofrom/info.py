"""LIBOMPTARGET_INFO: a running account of what the runtime does, with LLVM's bits."""

from __future__ import annotations

import contextlib
import os
from typing import Final

from tofrom.events.environment import Environment
from tofrom.events.stream import ConstructEvent, KernelEvent, PlanEvent, Subscriber
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import (
    ALWAYS,
    CLOSE,
    DELETE,
    FROM,
    HOLD,
    IMPLICIT,
    PRESENT,
    TO,
    Directive,
    Item,
)
from tofrom.mapping.plan import Copy

_ARGUMENTS: Final = 0x01
_EXISTING: Final = 0x02
_TABLE: Final = 0x04
_CHANGES: Final = 0x08
_KERNELS: Final = 0x10
_COPIES: Final = 0x20

_MODIFIERS: Final = {ALWAYS: "always", CLOSE: "close", PRESENT: "present", HOLD: "ompx_hold"}
_TYPES: Final = {0: "alloc", TO: "to", FROM: "from", TO | FROM: "tofrom"}


class InfoPrinter(Subscriber):
    def __init__(self, flags: int) -> None:
        self.flags = flags

    def construct_began(self, event: ConstructEvent) -> None:
        environment, construct = event.environment, event.construct
        if self.flags & _ARGUMENTS:
            directive = construct.directive
            count = len(construct.items)
            say(environment, f"{directive.kind.value} at {_place(directive)} with {count} items:")
            for item in construct.items:
                say(environment, f"  {_clause(item)}")

    def plan_began(self, event: PlanEvent) -> None:
        environment, plan = event.environment, event.plan
        if self.flags & _CHANGES:
            for entry in plan.created:
                say(environment, f"Creating new map entry with {_describe(entry)}")
        if self.flags & _EXISTING:
            for entry in dict.fromkeys(filter(None, plan.entries)):
                if entry.live and not plan.creates(entry):
                    say(environment, f"Mapping exists with {_describe(entry)}")
        if self.flags & _COPIES:
            for copy in plan.to_host:
                say(environment, f"Copying data from device to host, {_transfer(copy)}")
            for copy in plan.to_device:
                say(environment, f"Copying data from host to device, {_transfer(copy)}")
            for attachment in plan.attached:
                name = attachment.name.text or "unknown"
                say(
                    environment,
                    f"Attaching {attachment.begin:#x} to {attachment.device_value:#x}, Name={name}",
                )

    def plan_ended(self, event: PlanEvent) -> None:
        environment, plan = event.environment, event.plan
        if self.flags & _CHANGES:
            for entry in plan.removed:
                say(environment, f"Removing map entry with {_describe(entry)}")

    def kernel_began(self, event: KernelEvent) -> None:
        environment, launch = event.environment, event.launch
        if self.flags & _KERNELS:
            count = len(launch.parameters)
            say(environment, f"Launching kernel {launch.kernel.name} with {count} parameters")

    def kernel_ended(self, event: KernelEvent) -> None:
        if self.flags & _TABLE:
            print_table(event.environment)


def print_table(environment: Environment) -> None:
    entries = environment.table.entries.spans()
    say(environment, f"OpenMP host-device pointer mappings: {len(entries)}")
    for entry in entries:
        say(environment, f"  {_describe(entry)}")


def say(environment: Environment, text: str) -> None:
    line = f"omptarget device {environment.number} info: {text}\n"
    with contextlib.suppress(OSError):
        os.write(2, os.fsencode(line))


def _place(directive: Directive) -> str:
    return f"{os.path.basename(directive.file) or 'unknown'}:{directive.line}"


def _clause(item: Item) -> str:
    words = [word for bit, word in _MODIFIERS.items() if item.flags & bit]
    words.append("delete" if item.flags & DELETE else _TYPES[item.flags & (TO | FROM)])
    implicit = " (implicit)" if item.flags & IMPLICIT else ""
    return f"{', '.join(words)}({item.name.text or 'unknown'})[{item.size}]{implicit}"


def _describe(entry: Entry) -> str:
    return (
        f"HstPtrBegin={entry.begin:#x}, TgtPtrBegin={entry.device:#x}, "
        f"Size={entry.end - entry.begin}, DynRefCount={'INF' if entry.permanent else entry.count}, "
        f"HoldRefCount={entry.hold_count}, Name={entry.name.text or 'unknown'}"
    )


def _transfer(copy: Copy) -> str:
    name = copy.item.name.text or "unknown"
    return f"HstPtr={copy.begin:#x}, TgtPtr={copy.device:#x}, Size={copy.size}, Name={name}"
