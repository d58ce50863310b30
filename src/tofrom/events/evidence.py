"""What the runtime itself notices. Evidence holds facts, and `diagnose` finds the words."""

from __future__ import annotations

from tofrom.devices.traps import Trap
from tofrom.events.environment import Environment, Overflow
from tofrom.mapping.entries import Entry
from tofrom.mapping.faults import AttachConflict
from tofrom.mapping.items import Construct, Directive, Item


class Evidence:
    def site(self) -> object:
        """Evidence whose site was seen before is dropped, since wording it takes far longer."""
        return self


class Fatal(Exception):
    """The run cannot go on after this evidence."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__()
        self.evidence = evidence


class DirectiveFault(Evidence):
    """`fault` is a MappingFault, a BadAddress or a DeviceFull."""

    def __init__(
        self, environment: Environment, construct: Construct, fault: Exception, *, is_fatal: bool
    ) -> None:
        self.environment = environment
        self.directive = construct.directive
        self.items = list(construct.items)  # a call site's next execution reuses its construct
        self.fault = fault
        self.is_fatal = is_fatal

    def site(self) -> object:
        return (self.directive, str(self.fault))


class OverflowingSection(Evidence):
    def __init__(self, environment: Environment, entry: Entry, overflow: Overflow) -> None:
        self.environment = environment
        self.entry = entry
        self.overflow = overflow

    def site(self) -> object:
        return (OverflowingSection, self.entry.directive, self.overflow.item.name)


class StridedMap(Evidence):
    def __init__(self, environment: Environment, entry: Entry, item: Item) -> None:
        self.environment = environment
        self.entry = entry
        self.item = item

    def site(self) -> object:
        return (StridedMap, self.entry.directive, self.item.name)


class OverlappingKernel(Evidence):
    """Under --attach-conflict=during-kernels, host code may run beside this kernel."""

    def __init__(self, device: int, directive: Directive, conflict: AttachConflict) -> None:
        self.device = device
        self.directive = directive
        self.conflict = conflict


class TeamLocalMapped(Evidence):
    def __init__(self, device: int, directive: Directive, item: Item) -> None:
        self.device = device
        self.directive = directive
        self.item = item

    def site(self) -> object:
        return (TeamLocalMapped, self.directive, self.item.name)


class InvalidPointer(Evidence):
    """A routine got a pointer that is not valid on that device, or on the host for None."""

    def __init__(
        self, routine: str, caller: int, environment: Environment | None, address: int, size: int
    ) -> None:
        self.routine = routine
        self.caller = caller
        self.environment = environment
        self.address = address
        self.size = size

    def site(self) -> object:
        return (InvalidPointer, self.caller)


class FreedByHost(Evidence):
    """The host's allocator was asked to free device memory."""

    def __init__(self, caller: int, address: int) -> None:
        self.caller = caller
        self.address = address


class Leak(Evidence):
    """The entries that one clause made, and that are still mapped at the end."""

    def __init__(self, environment: Environment, entries: list[Entry]) -> None:
        self.environment = environment
        self.entries = entries

    def site(self) -> object:
        return (Leak, self.entries[0].directive, self.entries[0].name)


class Access:
    """A trap, and who made it: a kernel on that device, or the host for None."""

    def __init__(self, environment: Environment | None, trap: Trap) -> None:
        self.environment = environment
        self.trap = trap
        self.launch = environment.launch_with(trap.launch) if environment else None
        # For a library on the host that reads a device's memory: that device, and the routine.
        self.lender: Environment | None = None
        self.routine = ""


class NotPortable(Evidence):
    """A kernel calls the host's `function`, or else has a frame of the trap's size."""

    def __init__(self, access: Access, function: str) -> None:
        self.access = access
        self.function = function


class HostCrash(Evidence):
    """The host's code faulted, which may have been while it worked out a directive's items."""

    def __init__(self, trap: Trap) -> None:
        self.trap = trap


class Crash(Evidence):
    def __init__(self, access: Access) -> None:
        self.access = access
