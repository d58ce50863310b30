"""A device whose kernels are x86-64 code, run by server threads on this machine's cores."""

from __future__ import annotations

from typing import Final

from tofrom.abi.libraries import Image
from tofrom.devices.arena import Allocation
from tofrom.devices.channels import KernelChannels
from tofrom.devices.device import BadAddress, Device, DeviceSettings, Grid, Kernel, LoadedImage
from tofrom.devices.memory import Memory
from tofrom.devices.settings import settings_words
from tofrom.errors import DeviceError, UnsupportedError
from tofrom.native import calls, layout
from tofrom.native.bridge import read_string, read_word, read_words, write_words

CHANNELS_SIZE: Final = layout.MAX_CHANNELS * layout.CHANNEL_SIZE

_X86_64: Final = 62
_SLOTS_VERSION: Final = 5
_MAX_PARAMETERS: Final = layout.MAX_ARGUMENTS - 8
_SMALL_COPY: Final = 1 << 16


class ServedDevice(Device):
    """`channels` is the address of the first channel, which carries everything but kernels."""

    def __init__(self, settings: DeviceSettings, memory: Memory, channels: int) -> None:
        super().__init__(settings)
        self.memory = memory
        self.checked = memory.checked
        self.control = channels
        self._is_configured = False
        self.kernel_channels = KernelChannels(channels, self.start_server, settings.on_trap)

    def start_server(self, number: int, channel: int) -> None:
        raise NotImplementedError

    def perform(self) -> None:
        """Have the device do what the control channel asks, without letting other threads in."""
        raise NotImplementedError

    def ask(self, request: int, arguments: list[int]) -> int:
        words = [request, self.memory.extent(), *arguments]
        write_words(self.control + layout.CHANNEL_REQUEST, words)
        self.perform()
        return read_word(self.control + layout.CHANNEL_RESULT)

    def accepts(self, image: Image) -> bool:
        return image.machine == _X86_64

    def load_bytes(self, image: Image, address: int) -> tuple[LoadedImage, int, int]:
        """Returns the image, and the range of its writable data."""
        image.require_whole()
        if not self._is_configured:
            self._is_configured = True
            self.ask(layout.REQUEST_CONFIGURE, [self.number, *settings_words(self.number)])
        handle = self.ask(layout.REQUEST_LOAD, [address, image.size, self.number])
        answer = self.control + layout.CHANNEL_ARGUMENTS
        if handle == 0:
            reason = read_string(answer + layout.IMAGE_ERROR)
            raise DeviceError(f"device {self.number} cannot load the program's kernels: {reason}")
        bias, end, data_begin, data_end = read_words(answer, 4)
        return LoadedImage(image, handle, bias, end), data_begin, data_end

    def unload(self, image: LoadedImage) -> None:
        self.ask(layout.REQUEST_UNLOAD, [image.handle])

    def find_variable(self, image: LoadedImage, name: str) -> int:
        words = words_of(name)
        if len(words) > _MAX_PARAMETERS:
            raise UnsupportedError(
                f"the symbol {name[:60]}... has over {8 * _MAX_PARAMETERS} bytes"
            )
        address = self.ask(layout.REQUEST_FIND, [image.handle, *words])
        return address if image.bias <= address < image.end else 0

    def find_kernel(self, image: LoadedImage, name: str) -> Kernel | None:
        function = self.find_variable(image, name)
        if function == 0:
            return None
        kernel = Kernel(name, image, function)
        # Flang's kernels are made for a GPU, which enters them once for each team.
        if self.find_variable(image, f"{name}_kernel_environment"):
            kernel.style = layout.STYLE_ONCE_PER_TEAM
        if self.checked:
            kernel.written = self.find_variable(image, name + layout.WRITTEN_SUFFIX)
            kernel.shared = self.find_variable(image, name + layout.SHARED_SUFFIX)
            kernel.is_checked = self.find_variable(image, name + layout.CHECKED_SUFFIX) != 0
            kernel.is_traced = self.find_variable(image, name + layout.TRACED_SUFFIX) != 0
        return kernel

    def allocate(self, size: int, like: int, lead: int) -> Allocation | None:
        return self.memory.allocate(size, like, lead)

    def free(self, allocation: Allocation) -> None:
        self.memory.free(allocation)

    def allocation_at(self, address: int) -> Allocation | None:
        return self.memory.arena.allocations.containing(address)

    def copy_here(self, to: int, source: int, size: int) -> None:
        if size < _SMALL_COPY:
            fault = calls.copy(to, source, size)
        else:
            fault = calls.copy_slowly(to, source, size)
        if fault:
            raise BadAddress(fault - 1)

    def fill(self, address: int, value: int, size: int) -> None:
        if self.ask(layout.REQUEST_FILL, [address, value, size]):
            raise BadAddress(address)

    def launch(self, kernel: Kernel, parameters: list[int], grid: Grid) -> None:
        if len(parameters) > _MAX_PARAMETERS:
            raise UnsupportedError(f"a kernel may have at most {_MAX_PARAMETERS} parameters")
        style = (kernel.style if grid.teams >= 0 else 0) | grid.style
        if kernel.is_checked:
            style |= layout.STYLE_POLLS
        takes_slots = grid.version >= _SLOTS_VERSION
        request = [
            layout.REQUEST_RUN,
            self.memory.extent(),
            kernel.function,
            grid.tag,
            style | layout.STYLE_TAKES_SLOTS if takes_slots else style,
            grid.teams,
            grid.threads,
            grid.trip_count,
            grid.team_memory,
            len(parameters) if takes_slots else len(parameters) + 1,
        ]
        if not takes_slots:
            request.append(0)  # the hidden launch environment
        request.extend(parameters)
        self.kernel_channels.run(request, grid.tag)

    def close(self) -> None:
        self.kernel_channels.closed = True


def words_of(text: str) -> list[int]:
    """A C string, as arguments."""
    encoded = text.encode(errors="surrogateescape") + b"\0"
    return [int.from_bytes(encoded[at : at + 8], "little") for at in range(0, len(encoded), 8)]
