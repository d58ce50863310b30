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
from tofrom.devices.device import LoadedImage
from tofrom.events.environment import Environment, Launch
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Construct, Directive, Item
from tofrom.mapping.plan import Plan


@mypyc_attr(acyclic=True, free_list_len=1)
class Operation:
    """One execution of a directive or routine. `task` is 0 where it is not known."""

    def __init__(self, id: int, directive: Directive, device: int, thread: int, task: int) -> None:
        self.id: Final = id
        self.directive: Final = directive
        self.device: Final = device
        self.thread: Final = thread
        self.task: Final = task


@mypyc_attr(acyclic=True, free_list_len=1)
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


@mypyc_attr(acyclic=True, free_list_len=1)
class PlanEvent:
    def __init__(self, within: ConstructEvent, plan: Plan, phase: Phase) -> None:
        self.operation: Final = within.operation
        self.environment: Final = within.environment
        self.construct: Final = within.construct
        self.plan: Final = plan
        self.phase: Final = phase


@mypyc_attr(acyclic=True, free_list_len=1)
class KernelEvent:
    """`teams` is what the program asks for: -1 without a teams construct, and 0 for any number."""

    def __init__(self, within: ConstructEvent, launch: Launch, teams: int = 0) -> None:
        self.teams: Final = teams
        self.operation: Final = within.operation
        self.environment: Final = within.environment
        self.launch: Final = launch


class StorageEvent:
    """Storage outside the table: from omp_target_alloc, or a kernel's private copy of `host`."""

    def __init__(
        self, operation: Operation, environment: Environment, allocation: Allocation, host: int = 0
    ) -> None:
        self.host: Final = host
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


class CopyEvent:
    """One copy between host bytes and a device's `address`, as part of a plan or a transfer."""

    def __init__(
        self,
        operation: Operation,
        environment: Environment,
        address: int,
        host: int,
        size: int,
        is_inward: bool,
    ) -> None:
        self.operation: Final = operation
        self.environment: Final = environment
        self.address: Final = address
        self.host: Final = host
        self.size: Final = size
        self.is_inward: Final = is_inward
        self.is_attachment = False


class EntryEvent:
    """A permanent entry, for a declare-target global or from a routine's call at `caller`."""

    def __init__(self, environment: Environment, entry: Entry, caller: int = 0) -> None:
        self.environment: Final = environment
        self.entry: Final = entry
        self.caller: Final = caller


class ImageEvent:
    def __init__(self, environment: Environment, image: LoadedImage) -> None:
        self.environment: Final = environment
        self.image: Final = image


@mypyc_attr(allow_interpreted_subclasses=True)
class Subscriber:
    """Watches a run, and changes nothing that an event shows it.

    It is called under the runtime's lock, and must not load a shared library there.
    """

    def library_registered(self, library: Library) -> None:
        """No device has loaded it yet."""

    def image_loaded(self, event: ImageEvent) -> None:
        """Its kernels and globals are ready for use."""

    def offloading_ended(self) -> None:
        """The program is ending, or has closed its last library. It may yet open another."""

    def construct_began(self, event: ConstructEvent) -> None:
        """The host has run since the last event. Nothing is planned yet."""

    def construct_ended(self, event: ConstructEvent) -> None:
        """Every subscriber has seen all the construct's other events."""

    def plan_began(self, event: PlanEvent) -> None:
        """The plan's entries exist, but no byte has moved."""

    def plan_ended(self, event: PlanEvent) -> None:
        """The copies are made. The removed entries still have their storage."""

    def copy_skipped(self, directive: Directive, item: Item, entry: Entry, to_device: bool) -> None:
        """An OpenACC region has only counted the entry, which takes no plan."""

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

    def copy_began(self, event: CopyEvent) -> None:
        """Only for the runtime's `copy_watchers`, since copying one by one is slower."""

    def copy_ended(self, event: CopyEvent) -> None:
        """The bytes have arrived."""

    def declared(self, event: EntryEvent) -> None:
        """The entry now stands for storage that exists already."""

    def undeclared(self, event: EntryEvent) -> None:
        """The entry has left the table."""
