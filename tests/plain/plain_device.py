"""A device with memory and no kernels, and a checked run on it that a test plays by hand."""

import ctypes
import mmap

from tofrom.abi.objects import HostObjects
from tofrom.check.checker import Checker
from tofrom.devices.arena import Arena
from tofrom.devices.device import Device, DeviceSettings
from tofrom.devices.traps import Trap
from tofrom.diagnose.findings import finding_for
from tofrom.diagnose.scene import Scene
from tofrom.events.evidence import Access
from tofrom.mapping.items import Construct, Directive, DirectiveKind, Item, Name
from tofrom.native import layout
from tofrom.native.shadow import Shadow
from tofrom.options import Options
from tofrom.runtime.loading import new_environment
from tofrom.runtime.state import Runtime, Services
from tofrom.runtime.steps import Execution

SIZE = 1 << 16


class PlainDevice(Device):
    def __init__(self, settings, begin):
        super().__init__(settings)
        self._arena = Arena(begin, begin + SIZE)

    def allocate(self, size, like, lead):
        return self._arena.take(size, like, 64, 64)

    def free(self, allocation):
        allocation.live = False

    def allocation_at(self, address):
        return self._arena.allocations.containing(address)

    def copy_in(self, address, host_address, size):
        ctypes.memmove(address, host_address, size)

    def copy_out(self, host_address, address, size):
        ctypes.memmove(host_address, address, size)

    def window_of(self, address):
        return 0


class Run(Services):
    """One array, `a`, of 64 bytes that start as ones. Each directive is on the next line."""

    def __init__(self, process):
        self._memory = mmap.mmap(-1, 2 * SIZE)
        self.host = process.address_of(self._memory)
        ctypes.memset(self.host, 1, 64)
        self.shadow = Shadow(process)
        self.shadow.forget(self.host, 2 * SIZE)
        self.shadow.mark_mapped(self.host, 2 * SIZE, False)
        self._store = process.function("__tofrom_store")
        self.runtime = Runtime(process, Options(), self)
        device = PlainDevice(DeviceSettings(0, 1, False, True, lambda trap: 0), self.host + SIZE)
        self.environment = self.runtime.environments[0] = new_environment(
            self.runtime, device, False
        )
        objects = HostObjects(process)
        self.checker = Checker(process, objects, self.runtime.environments)
        self.runtime.subscribers.append(self.checker.states)
        self.scene = Scene(
            process, self.runtime.environments, objects, lambda: self.checker.records
        )
        self._line = self._reads = 0

    def enter(self, flags):
        self._run(DirectiveKind.ENTER, flags, 0, 64, Execution.enter)

    def exit(self, flags):
        self._run(DirectiveKind.EXIT, flags, 0, 64, Execution.leave)

    def update(self, flags, offset=0, size=64):
        self._run(DirectiveKind.UPDATE, flags, offset, size, Execution.update)

    def _run(self, kind, flags, offset, size, step):
        self._line += 1
        construct = Construct(Directive(kind, "main.c", self._line))
        construct.directive.is_region = False
        construct.add(Item(self.host, self.host + offset, size, flags, Name("a")))
        execution = Execution(self.runtime, self.environment, construct)
        execution.begin(0)
        step(execution)
        execution.end()

    def address(self, side, offset):
        address = self.host + offset
        return (
            address if side == "host" else self.environment.table.match(address).translate(address)
        )

    def write(self, side, offset, content):
        address = self.address(side, offset)
        ctypes.memmove(address, content, len(content))
        self._store(address, len(content))
        self.update(0)  # any construct lets the other side hear of it
        self._line -= 1

    def state(self, side, offset):
        states = ("OWN", "SYNCED", "BAD", "SPECIAL")
        address = self.address(side, offset)
        return next(s for s in states if self.shadow.find_state(address, 1, getattr(layout, s)))

    def read(self, side, offset):
        """The finding that a read of this byte gives, if any."""
        if self.state(side, offset) != "BAD":
            return None
        address = self.address(side, offset)
        is_poison = ctypes.string_at(address, 1)[0] == layout.POISON
        trap = Trap(layout.TRAP_UNDEFINED_READ if is_poison else layout.TRAP_STALE_READ)
        trap.address, trap.size = address, 1
        self._reads += 1
        trap.frames = [self._reads]  # each is another instruction's, so none is a repeat
        access = Access(None if side == "host" else self.environment, trap)
        _, evidence = self.checker.judge.judge(access)
        return evidence and finding_for(self.scene, evidence)
