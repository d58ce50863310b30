"""A device whose kernels are x86-64 code, run by server threads on this machine's cores."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from tofrom.abi.libraries import Image
from tofrom.devices import channel
from tofrom.devices.arena import Allocation
from tofrom.devices.device import BadAddress, Device, Grid, Kernel, LoadedImage
from tofrom.devices.events import DIED, Event, read_event
from tofrom.devices.memory import Memory
from tofrom.errors import DeviceError, UnsupportedError
from tofrom.native import calls
from tofrom.native.bridge import read_string, read_word, read_words, write_words

_X86_64: Final = 62
_ONCE_PER_TEAM: Final = 1
_TAKES_SLOTS: Final = 2
_SLOTS_VERSION: Final = 5
_MAX_PARAMETERS: Final = channel.MAX_ARGUMENTS - 8
_SMALL_COPY: Final = 1 << 16


class ServedDevice(Device):
    def __init__(
        self, number: int, on_event: Callable[[Event], int], memory: Memory, channels: int
    ) -> None:
        super().__init__(number, on_event)
        self.memory = memory
        self.checked = memory.checked
        self.lifeline = -1
        self.closed = False
        self._channels = channels
        self._opened = 0
        self._idle: list[int] = []

    def start_server(self, number: int, address: int) -> None:
        raise NotImplementedError

    def ask(self, operation: int, arguments: list[int]) -> list[int]:
        """Have the device do anything but run a kernel. Returns its result, then its channel."""
        raise NotImplementedError

    def after_work(self, address: int) -> None:
        """The channel at this address has just had a word from the device."""

    def accepts(self, image: Image) -> bool:
        return image.machine == _X86_64

    def load_bytes(self, image: Image, address: int) -> tuple[LoadedImage, int, int]:
        """Returns the image, and the range of its writable data."""
        image.require_whole()
        handle, answer = self.ask(channel.LOAD, [address, image.size, self.number])
        if handle == 0:
            reason = read_string(answer + channel.ARGUMENTS + 32)
            raise DeviceError(f"device {self.number} cannot load the program's kernels: {reason}")
        bias, end, data_begin, data_end = read_words(answer + channel.ARGUMENTS, 4)
        return LoadedImage(image, handle, bias, end), data_begin, data_end

    def unload(self, image: LoadedImage) -> None:
        self.ask(channel.UNLOAD, [image.handle])

    def find_variable(self, image: LoadedImage, name: str) -> int:
        words = channel.words_of(name)
        if len(words) > _MAX_PARAMETERS:
            raise UnsupportedError(
                f"the symbol {name[:60]}... has over {8 * _MAX_PARAMETERS} bytes"
            )
        address = self.ask(channel.FIND, [image.handle, *words])[0]
        return address if image.bias <= address < image.end else 0

    def find_kernel(self, image: LoadedImage, name: str) -> Kernel | None:
        function = self.find_variable(image, name)
        if function == 0:
            return None
        kernel = Kernel(name, image, function)
        # Flang's kernels are made for a GPU, which enters them once for each team.
        if self.find_variable(image, f"{name}_kernel_environment"):
            kernel.style = _ONCE_PER_TEAM
        if self.checked:
            kernel.written = self.find_variable(image, f"{name}_written")
        return kernel

    def allocate(self, size: int, like: int, lead: int) -> Allocation | None:
        return self.memory.allocate(size, like, lead)

    def free(self, block: Allocation) -> None:
        self.memory.free(block)

    def block_at(self, address: int) -> Allocation | None:
        return self.memory.arena.blocks.containing(address)

    def copy_here(self, to: int, source: int, size: int) -> None:
        if size < _SMALL_COPY:
            fault = calls.copy(to, source, size)
        else:
            fault = calls.copy_slowly(to, source, size)
        if fault:
            raise BadAddress(fault - 1)

    def fill(self, address: int, value: int, size: int) -> None:
        if self.ask(channel.FILL, [address, value, size])[0]:
            raise BadAddress(address)

    def launch(self, kernel: Kernel, parameters: list[int], grid: Grid) -> None:
        if len(parameters) > _MAX_PARAMETERS:
            raise UnsupportedError(f"a kernel may have at most {_MAX_PARAMETERS} parameters")
        style = kernel.style if grid.teams >= 0 else 0
        request = [
            channel.RUN,
            self.memory.extent(),
            kernel.function,
            style,
            grid.teams,
            grid.threads,
        ]
        if grid.version >= _SLOTS_VERSION:
            request[3] = style | _TAKES_SLOTS
            request.append(len(parameters))
        else:
            request.append(len(parameters) + 1)
            request.append(0)  # the hidden launch environment
        request.extend(parameters)
        self.exchange(request, unlocked=True)

    def exchange(self, request: list[int], *, unlocked: bool) -> int:
        """Send a request and answer its events. The channel is good until the next request."""
        address = self._idle.pop() if self._idle else self._open_channel()
        write_words(address + channel.REQUEST, request)
        while True:
            if unlocked:
                state = calls.exchange_unlocked(address, self.lifeline)
            else:
                state = calls.exchange(address, self.lifeline)
            while self.closed:  # another thread is ending the program
                calls.sleep_unlocked(1000000)
            if state == channel.DONE:
                break
            self.after_work(0)
            event = (
                read_event(address + channel.LAST_EVENT) if state == channel.EVENT else Event(DIED)
            )
            write_words(address + channel.RESULT, [self.on_event(event)])
        self.after_work(address)
        self._idle.append(address)
        return address

    def answer_in(self, address: int) -> list[int]:
        return [read_word(address + channel.RESULT), address]

    def _open_channel(self) -> int:
        while self._opened == channel.COUNT:
            calls.sleep_unlocked(200)
            if self._idle:
                return self._idle.pop()
        address = self._channels + self._opened * channel.SIZE
        self.start_server(self._opened, address)
        self._opened += 1
        return address
