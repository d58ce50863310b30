"""One device with its table: carrying out plans, and loading the program's images."""

from __future__ import annotations

from tofrom.abi.arguments import Arguments
from tofrom.compilation import mypyc_attr
from tofrom.devices.arena import Allocation
from tofrom.devices.device import Device, Kernel, LoadedImage
from tofrom.errors import DeviceError
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import POINTER_SIZE, Construct, Item
from tofrom.mapping.plan import Plan
from tofrom.mapping.table import Allocator, Table


@mypyc_attr(acyclic=True)
class Launch:
    """A kernel that is running."""

    def __init__(self, kernel: Kernel, arguments: Arguments, thread: int) -> None:
        self.kernel = kernel
        self.arguments = arguments
        self.thread = thread
        self.parameters: list[int] = []
        self.privates: dict[Item, Allocation] = {}


@mypyc_attr(allow_interpreted_subclasses=True)
class Observer:
    """Watches what an environment does. It may report findings, but decides no mapping."""

    def before_construct(self, environment: Environment, construct: Construct) -> None:
        """The host has run since the last call."""

    def before_copies(self, environment: Environment, construct: Construct, plan: Plan) -> None:
        """The plan's entries exist, but no byte has moved."""

    def after_copies(self, environment: Environment, construct: Construct, plan: Plan) -> None:
        """The removed entries still have their storage."""

    def declared(self, environment: Environment, entry: Entry) -> None:
        """A permanent entry now stands for storage that exists already."""

    def undeclared(self, environment: Environment, entry: Entry) -> None:
        """A permanent entry is gone."""

    def allocated(self, environment: Environment, block: Allocation) -> None:
        """Storage outside the table."""

    def freed(self, environment: Environment, block: Allocation) -> None:
        """Storage outside the table."""

    def before_raw_copy(self, environment: Environment | None, source: int, size: int) -> None:
        """A copy outside the table is about to read the host (None) or a device."""

    def raw_copy(
        self, to: Environment | None, address: int, of: Environment | None, source: int, size: int
    ) -> None:
        """Such a copy was made. A `source` of 0 is a fill."""

    def before_kernel(self, environment: Environment, launch: Launch) -> None:
        """Its data is in place."""

    def after_kernel(self, environment: Environment, launch: Launch) -> None:
        """It still counts as running."""


class Environment(Allocator):
    def __init__(self, device: Device, unified: bool, on_conflict: str) -> None:
        self.device = device
        self.number = device.number
        self.table = Table(self, unified=unified, on_conflict=on_conflict)
        self.observers: list[Observer] = []
        self.images: dict[int, LoadedImage | None] = {}  # by library descriptor
        self.declared: dict[int, list[Entry]] = {}  # likewise
        self.kernels: dict[int, Kernel] = {}  # by host identifier
        self.functions: dict[int, int] = {}  # indirect ones, from host to device address
        self.running: list[Launch] = []

    def allocate_for(self, entry: Entry) -> int:
        block = self.allocate(entry.end - entry.begin, entry.begin, entry.base, entry.name.text)
        block.entry = entry
        entry.storage = block
        block.allocated_by = entry.directive
        return block.address

    def allocate(self, size: int, like: int, base: int, name: str) -> Allocation:
        block = self.device.allocate(size, like, like - base)
        if block is None:
            raise DeviceError(
                f"device {self.number} is out of memory: {name or 'a map'} needs {size} bytes"
            )
        return block

    def free_for(self, entry: Entry) -> None:
        self._free(entry, None)

    def _free(self, entry: Entry, construct: Construct | None) -> None:
        block = entry.storage
        if isinstance(block, Allocation):
            entry.storage = None
            block.freed_by = None if construct is None else construct.directive
            self.device.free(block)

    def prepare(self, construct: Construct) -> None:
        for observer in self.observers:
            observer.before_construct(self, construct)

    def carry_out(self, construct: Construct, plan: Plan) -> None:
        device = self.device
        for observer in self.observers:
            observer.before_copies(self, construct, plan)
        for copy in plan.to_host:
            device.copy_out(copy.begin, copy.device, copy.size)
        for copy in plan.to_device:
            device.copy_in(copy.device, copy.begin, copy.size)
        for attachment in plan.attached:
            address = attachment.holder.translate(attachment.begin)
            rest = attachment.end - attachment.begin - POINTER_SIZE
            if rest:
                device.copy_in(address + POINTER_SIZE, attachment.begin + POINTER_SIZE, rest)
            device.write_word(address, attachment.device_value)
        device.flush()
        for observer in self.observers:
            observer.after_copies(self, construct, plan)
        for entry in plan.removed:
            if entry.separate:
                self._free(entry, construct)

    def add_permanent(self, entry: Entry) -> None:
        entry.permanent = True
        self.table.add(entry)
        for observer in self.observers:
            observer.declared(self, entry)

    def remove_permanent(self, entry: Entry) -> None:
        self.table.remove(entry)
        for observer in self.observers:
            observer.undeclared(self, entry)
