"""The events of a run, and the base class of those who subscribe to them.

A construct's events nest: it begins, each of its plans begins and ends, and it ends. A `target`
region has two plans, with its kernel between them. All of them share one `Operation`.
"""

from __future__ import annotations

from enum import Enum
from typing import Final

from tofrom.abi.libraries import Library
from tofrom.compilation import mypyc_attr
from tofrom.devices.arena import Allocation
from tofrom.events.environment import Environment, Launch
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Construct, Directive
from tofrom.mapping.plan import Plan


@mypyc_attr(acyclic=True)
class Operation:
    """One execution of a directive or routine. `task` is 0 where it is not known."""

    def __init__(self, id: int, directive: Directive, device: int, thread: int, task: int) -> None:
        self.id: Final = id
        self.directive: Final = directive
        self.device: Final = device
        self.thread: Final = thread
        self.task: Final = task


@mypyc_attr(acyclic=True)
class ConstructEvent:
    def __init__(
        self, operation: Operation, environment: Environment, construct: Construct
    ) -> None:
        self.operation: Final = operation
        self.environment: Final = environment
        self.construct: Final = construct


class Phase(Enum):
    ENTER = "enter"
    LEAVE = "leave"
    UPDATE = "update"


@mypyc_attr(acyclic=True)
class PlanEvent:
    def __init__(self, within: ConstructEvent, plan: Plan, phase: Phase) -> None:
        self.operation: Final = within.operation
        self.environment: Final = within.environment
        self.construct: Final = within.construct
        self.plan: Final = plan
        self.phase: Final = phase


@mypyc_attr(acyclic=True)
class KernelEvent:
    def __init__(self, within: ConstructEvent, launch: Launch) -> None:
        self.operation: Final = within.operation
        self.environment: Final = within.environment
        self.launch: Final = launch


class StorageEvent:
    """Storage outside the table: from omp_target_alloc, or a kernel's private copy."""

    def __init__(
        self, operation: Operation, environment: Environment, allocation: Allocation
    ) -> None:
        self.operation: Final = operation
        self.environment: Final = environment
        self.allocation: Final = allocation


class TransferEvent:
    """A copy outside the table. An environment of None is the host, and a `source` of 0 a fill."""

    def __init__(
        self,
        operation: Operation,
        to: Environment | None,
        address: int,
        of: Environment | None,
        source: int,
        size: int,
    ) -> None:
        self.operation: Final = operation
        self.to: Final = to
        self.address: Final = address
        self.of: Final = of
        self.source: Final = source
        self.size: Final = size
        self.has_failed = False  # set before the transfer ends


class EntryEvent:
    """A permanent entry, for a declare-target global or from omp_target_associate_ptr."""

    def __init__(self, environment: Environment, entry: Entry) -> None:
        self.environment: Final = environment
        self.entry: Final = entry


@mypyc_attr(allow_interpreted_subclasses=True)
class Subscriber:
    """Watches a run, and changes nothing that an event shows it.

    It is called under the runtime's lock, and must not load a shared library there.
    """

    def library_registered(self, library: Library) -> None:
        """No device has loaded it yet."""

    def construct_began(self, event: ConstructEvent) -> None:
        """The host has run since the last event. Nothing is planned yet."""

    def construct_ended(self, event: ConstructEvent) -> None:
        """Every subscriber has seen all the construct's other events."""

    def plan_began(self, event: PlanEvent) -> None:
        """The plan's entries exist, but no byte has moved."""

    def plan_ended(self, event: PlanEvent) -> None:
        """The copies are made. The removed entries still have their storage."""

    def kernel_began(self, event: KernelEvent) -> None:
        """Its data is in place. Other threads' events may come before it ends."""

    def kernel_ended(self, event: KernelEvent) -> None:
        """It still counts as running."""

    def allocated(self, event: StorageEvent) -> None:
        """Nothing has been copied into it."""

    def freed(self, event: StorageEvent) -> None:
        """It can still be read."""

    def transfer_began(self, event: TransferEvent) -> None:
        """No byte has moved."""

    def transfer_ended(self, event: TransferEvent) -> None:
        """The bytes have moved, unless it has failed."""

    def declared(self, event: EntryEvent) -> None:
        """The entry now stands for storage that exists already."""

    def undeclared(self, event: EntryEvent) -> None:
        """The entry has left the table."""
