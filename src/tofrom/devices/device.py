"""What the runtime needs from a device."""

from __future__ import annotations

from collections.abc import Callable

from tofrom.abi.libraries import Image
from tofrom.compilation import mypyc_attr
from tofrom.devices.arena import Allocation
from tofrom.devices.traps import Trap
from tofrom.errors import TofromError, UnsupportedError


class DeviceFull(Exception):
    """There is no room for the copy of `size` host bytes at `begin`."""

    def __init__(self, begin: int, size: int) -> None:
        super().__init__()
        self.begin = begin
        self.size = size


class BadAddress(TofromError):
    """A copy met memory that is not there."""

    def __init__(self, address: int) -> None:
        super().__init__(f"cannot copy at the address {address:#x}")
        self.address = address


class Rows:
    """`count` pieces of `size` bytes each. A pitch is the distance from one to the next."""

    def __init__(
        self, address: int, pitch: int, source: int, source_pitch: int, size: int, count: int
    ) -> None:
        self.address = address
        self.pitch = pitch
        self.source = source
        self.source_pitch = source_pitch
        self.size = size
        self.count = count
        self.shape = (size, count)

    def pieces(self) -> list[tuple[int, int]]:
        """The address and the source of each."""
        return [
            (self.address + row * self.pitch, self.source + row * self.source_pitch)
            for row in range(self.count)
        ]

    def part(self, first: int, count: int) -> Rows:
        address, source = self.address + first * self.pitch, self.source + first * self.source_pitch
        return Rows(address, self.pitch, source, self.source_pitch, self.size, count)


class LoadedImage:
    """Code addresses from `bias` up to `end` are the image's own plus `bias`."""

    def __init__(self, image: Image, handle: int, bias: int, end: int) -> None:
        self.image = image
        self.handle = handle
        self.bias = bias
        self.end = end


class Kernel:
    def __init__(self, name: str, image: LoadedImage, function: int) -> None:
        self.name = name
        self.image = image
        self.function = function
        self.style = 0  # for the back end's own use
        self.written = 0  # where a checked kernel marks the scalar parameters that it wrote
        self.shared = 0  # where it notes writes to the parameters that Clang copies to threads
        self.is_checked = False  # whether it was built with checks, and they are on
        self.has_run = False
        self.is_traced = False  # whether hooks see all its accesses


class DeviceSettings:
    """What a back end is opened with: it is device `number` of `count`.

    `on_trap` judges a fault or check in a kernel. It returns a reply, or raises to end the run.
    """

    def __init__(
        self, number: int, count: int, unified: bool, checked: bool, on_trap: Callable[[Trap], int]
    ) -> None:
        self.number = number
        self.count = count
        self.unified = unified
        self.checked = checked
        self.on_trap = on_trap


@mypyc_attr(allow_interpreted_subclasses=True)
class ForeignQueue:
    """Where another library puts its work for the device. `properties` go by OpenMP's names."""

    properties: dict[str, int | bytes]

    def wait(self) -> None:
        """Until the work so far is done. Other threads may enter the runtime meanwhile."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError


@mypyc_attr(allow_interpreted_subclasses=True)
class Device:
    """A back end. Copies may be put off until `flush`, but keep their order.

    Only `launch`, `copy_unlocked` and `pause` may let other threads into the runtime.
    """

    def __init__(self, settings: DeviceSettings) -> None:
        self.number = settings.number
        self.on_trap = settings.on_trap
        self.checked = False  # whether its memory has states for the checker
        self.least_unlocked_copy = 1 << 60  # that is worth `copy_unlocked`

    def describe(self) -> str:
        raise NotImplementedError

    def memory_left(self) -> tuple[int, int]:
        """The bytes that are free, and all of them. Both are 0 if that is not known."""
        return 0, 0

    def accepts(self, image: Image) -> bool:
        raise NotImplementedError

    def advise_on_building(self) -> str:
        """For a program that has no image that the device accepts."""
        return "build it with tofrom-cc, tofrom-c++ or tofrom-fortran"

    def explain_missing_kernel(self) -> str:
        return (
            "the compiler made no device code for this target region; "
            "if it takes a lambda, Clang may have numbered the lambdas differently on each side, "
            "which it does not do inside an inline function or a template"
        )

    def load(self, image: Image) -> LoadedImage:
        raise NotImplementedError

    def unload(self, image: LoadedImage) -> None:
        raise NotImplementedError

    def find_variable(self, image: LoadedImage, name: str) -> int:
        """The global's device address, or 0."""
        raise NotImplementedError

    def find_kernel(self, image: LoadedImage, name: str) -> Kernel | None:
        raise NotImplementedError

    def allocate(self, size: int, like: int, lead: int) -> Allocation | None:
        """Storage aligned as the host address `like` is; None if there is no room.

        A kernel's pointer to it may point `lead` bytes lower.
        """
        raise NotImplementedError

    def free(self, allocation: Allocation) -> None:
        raise NotImplementedError

    def allocation_at(self, address: int) -> Allocation | None:
        """The allocation, live or lately freed, that the address lies in or beside."""
        raise NotImplementedError

    def allocate_shared(self, size: int, devices: list[Device]) -> int:
        """Storage that the host and all these devices can touch, or 0 if there is no room."""
        raise UnsupportedError("this device cannot share memory with the host")

    def free_shared(self, address: int) -> None:
        """For what `allocate_shared` gave."""

    def open_foreign_queue(self) -> ForeignQueue | None:
        """For an interop object, if the device has a runtime that other libraries can use."""
        return None

    def copy_in(self, address: int, host_address: int, size: int) -> None:
        raise NotImplementedError

    def copy_out(self, host_address: int, address: int, size: int) -> None:
        raise NotImplementedError

    def copy_unlocked(self, address: int, host_address: int, size: int, inward: bool) -> None:
        """Make a large copy, letting other threads into the runtime meanwhile."""
        raise NotImplementedError

    def pause(self) -> None:
        """Let another thread's `copy_unlocked` get on."""
        raise NotImplementedError

    def copy_rows(self, rows: Rows, from_device: bool, to_device: bool) -> bool:
        """False if it has no better way than `copy_in` and `copy_out` of each row."""
        return False

    def write_word(self, address: int, value: int) -> None:
        raise NotImplementedError

    def fill(self, address: int, value: int, size: int) -> None:
        raise NotImplementedError

    def flush(self) -> None:
        """Finish the copies so far: the host may change or read its memory afterwards."""

    def expose_addresses(self) -> None:
        """The program is about to get a device address, which it may pass to other libraries."""

    def launch(self, kernel: Kernel, parameters: list[int], grid: Grid) -> None:
        """Run a kernel to its end, letting other threads into the runtime meanwhile."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def lent_end(self, address: int) -> int:
        """The end of the device's memory that another library has allocated there, or 0."""
        return 0

    def window_of(self, address: int) -> int | None:
        """What to add to a device address to reach its byte from here, if anything does."""
        return None

    def owns(self, address: int) -> bool:
        """Is this an address in the device's own memory, which the host cannot touch?"""
        return self.allocation_at(address) is not None


@mypyc_attr(acyclic=True)
class Grid:
    """How a launch asks to be run. Teams are -1 without a teams construct; 0 means any."""

    def __init__(self, teams: int, threads: int, trip_count: int, version: int, tag: int) -> None:
        self.teams = teams
        self.threads = threads
        self.trip_count = trip_count
        self.version = version
        self.tag = tag  # for its traps to carry
        self.team_memory = 0  # the bytes that each team gets for itself
        self.style = 0  # how to watch it, in the STYLE bits of native/layout.py
