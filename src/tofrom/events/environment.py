"""One device's state. The runtime changes it; subscribers and `diagnose` only read it."""

from __future__ import annotations

from typing import Final

from tofrom.abi.arguments import Arguments
from tofrom.abi.libraries import Library, Symbol
from tofrom.abi.objects import HostObject
from tofrom.compilation import mypyc_attr
from tofrom.devices.arena import Allocation
from tofrom.devices.device import Device, Kernel, LoadedImage
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Item
from tofrom.mapping.plan import FEW, Plan
from tofrom.mapping.table import Table


@mypyc_attr(acyclic=True, free_list_len=1)
class Launch:
    """A kernel that is running. `plan` mapped its data, and its traps carry `tag`."""

    def __init__(self, kernel: Kernel, arguments: Arguments, plan: Plan, tag: int) -> None:
        self.kernel: Final = kernel
        self.arguments: Final = arguments
        self.plan: Final = plan
        self.tag: Final = tag
        self.style = 0  # how subscribers want it watched, in the STYLE bits of native/layout.py
        self.stack = 0  # the number of the calls that led to it, if the checker has noted them
        self.paused = 0.0  # the seconds that its traps have taken
        self.parameters: list[int] = []
        self.privates: dict[Item, Allocation] = {}
        self._items: dict[Entry | None, list[Item]] | None = None

    def items_of(self, entry: Entry) -> list[Item]:
        if len(self.arguments.items) <= FEW:
            return [item for item in self.arguments.items if self.plan.entry_of(item) is entry]
        if self._items is None:
            self._items = {}
            for item in self.arguments.items:
                self._items.setdefault(self.plan.entry_of(item), []).append(item)
        return self._items.get(entry, [])

    def entries(self) -> list[Entry]:
        return [entry for entry in self.plan.entries if entry is not None]


class Overflow:
    """A mapped section that does not fit in its host object."""

    def __init__(self, item: Item, exceeded: HostObject) -> None:
        self.item: Final = item
        self.exceeded: Final = exceeded


class LoadedLibrary:
    """What one executable or shared library has on one device. It may have no image for it."""

    def __init__(self, image: LoadedImage | None) -> None:
        self.image: Final = image
        self.declared: Final[list[Entry]] = []


class Environment:
    def __init__(self, device: Device, table: Table) -> None:
        self.device: Final = device
        self.number: Final = device.number
        self.table: Final = table
        self.libraries: Final[dict[Library, LoadedLibrary]] = {}
        self.kernels: Final[dict[int, Kernel]] = {}  # by host identifier
        self.functions: Final[dict[int, int]] = {}  # indirect ones, from host to device address
        self.team_locals: Final[list[Symbol]] = []  # globals in team-shared memory
        self.mapped_team_locals: set[str] = set()  # those that a directive has named
        self.overflows: Final[dict[Entry, Overflow]] = {}
        self.strided: Final[set[Entry]] = set()  # mapped for an array that has gaps
        self.running: Final[list[Launch]] = []
        self.in_transit: Final[list[Plan]] = []  # see runtime/transit.py

    def images(self) -> list[LoadedImage]:
        return [each.image for each in self.libraries.values() if each.image is not None]

    def launch_with(self, tag: int) -> Launch | None:
        """The running kernel with that tag. A thread that has no tag gets the only kernel."""
        for launch in self.running:
            if launch.tag == tag:
                return launch
        return self.running[0] if len(self.running) == 1 else None


def in_use(environments: list[Environment | None]) -> list[Environment]:
    """A device has no environment until the program first uses it."""
    return [environment for environment in environments if environment is not None]
