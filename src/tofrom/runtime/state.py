"""The runtime's state in one process."""

from __future__ import annotations

import os
from _thread import get_ident
from collections.abc import Callable
from typing import Final

from tofrom.abi.libraries import Library
from tofrom.abi.objects import HostObject
from tofrom.abi.sites import Decoder
from tofrom.compilation import mypyc_attr
from tofrom.devices.device import Kernel
from tofrom.errors import DeviceError
from tofrom.events.environment import Environment
from tofrom.events.evidence import Evidence
from tofrom.events.stream import Operation, Subscriber
from tofrom.mapping.faults import AttachConflict
from tofrom.mapping.items import Directive, Item
from tofrom.mapping.ranges import RangeIndex, Span
from tofrom.native.access import Process
from tofrom.options import Options

INITIAL_DEVICE: Final = -1


@mypyc_attr(allow_interpreted_subclasses=True)
class Services:
    """What the runtime needs from the session. Other threads may enter the runtime meanwhile."""

    def make_ready(self, number: int) -> Environment:
        """Start the device if need be, and load every registered library."""
        raise NotImplementedError

    def first_launch(self, kernel: Kernel, directive: Directive) -> None:
        raise NotImplementedError

    def report(self, evidence: list[Evidence]) -> None:
        raise NotImplementedError


class Runtime:
    def __init__(self, process: Process, options: Options, services: Services) -> None:
        self.process: Final = process
        self.options: Final = options
        self.services: Final = services
        self.offload: Final = os.environ.get("OMP_TARGET_OFFLOAD", "").strip().lower()
        self.decoder: Final = Decoder(process)
        self.libraries: Final[dict[int, Library]] = {}  # by the address of their registration
        count = 0 if self.offload == "disabled" else options.devices or 1
        self.environments: Final[list[Environment | None]] = [None] * count
        self.subscribers: Final[list[Subscriber]] = []
        self.copy_watchers: Final[list[Subscriber]] = []  # those among them that time each copy
        # Finds the host object that a section does not fit in. Only checked runs can tell.
        self.find_exceeded: Callable[[Item], HostObject | None] | None = None
        # Evidence waits here until its construct is whole, since reporting gives up the lock.
        self.evidence: list[Evidence] = []
        self.conflicts: Final[dict[int, AttachConflict]] = {}  # behind each deferred pointer
        self.descriptor_copies: Final[dict[tuple[int, int], bytearray]] = {}
        self.pinned: Final[RangeIndex[Span]] = RangeIndex()
        self.shared: Final[RangeIndex[Span]] = RangeIndex()  # from the shared allocator
        self.launches = 0
        self._operations = 0

    def is_host(self, number: int) -> bool:
        return number == len(self.environments) or number == INITIAL_DEVICE

    def is_device(self, number: int) -> bool:
        return 0 <= number < len(self.environments)

    def environment(self, number: int) -> Environment | None:
        """The device with that number, ready for use, or None for the host.

        Other threads may enter the runtime meanwhile, so call it before anything else.
        """
        if not self.is_device(number):
            if self.is_host(number) or self.offload == "disabled":
                return None
            raise self.no_such_device(number)
        environment = self.environments[number]
        if environment is None or len(environment.libraries) != len(self.libraries):
            return self.services.make_ready(number)
        return environment

    def no_such_device(self, number: int) -> DeviceError:
        count = len(self.environments)
        have = f"{count} devices" if count != 1 else "1 device"
        return DeviceError(
            f"there is no device {number}: the program has {have}, and the host is number {count};"
            " --devices=N gives it more"
        )

    def new_operation(self, directive: Directive, device: int, task: int) -> Operation:
        self._operations += 1
        return Operation(self._operations, directive, device, get_ident(), task)

    def report_evidence(self) -> None:
        """Only between constructs, or just before a kernel runs."""
        if self.evidence:
            evidence, self.evidence = self.evidence, []
            self.services.report(evidence)
