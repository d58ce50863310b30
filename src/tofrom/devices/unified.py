"""The emulated device under `requires unified_shared_memory`: threads of the program itself."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Final

from tofrom.abi.libraries import Image
from tofrom.devices import channel
from tofrom.devices.device import LoadedImage
from tofrom.devices.events import Event
from tofrom.devices.memory import Memory
from tofrom.devices.process import MAX_TEAM_THREADS
from tofrom.devices.served import ServedDevice
from tofrom.errors import DeviceError
from tofrom.native import calls
from tofrom.native.bridge import write_words
from tofrom.native.memory import map_memory, round_up

_CHANNELS_SIZE: Final = channel.COUNT * channel.SIZE
_CRASH_SIGNALS: Final = (4, 6, 8)  # SIGILL, SIGABRT and SIGFPE; SIGSEGV is always caught


def prepare_openmp() -> None:
    """Kernels share the host's libomp, which would refuse more teams than there are cores."""
    os.environ.setdefault("KMP_TEAMS_THREAD_LIMIT", str(MAX_TEAM_THREADS))


class UnifiedDevice(ServedDevice):
    def __init__(self, number: int, on_event: Callable[[Event], int], checked: bool) -> None:
        space = map_memory(0, _CHANNELS_SIZE + 2 * channel.SIZE)
        if space == 0:
            raise DeviceError("there is no address space left for a device; check `ulimit -v`")
        self._own_channel = round_up(space, channel.SIZE)
        memory = Memory(number, -1, 0, checked)
        super().__init__(number, on_event, memory, self._own_channel + channel.SIZE)
        for signal in _CRASH_SIGNALS:
            calls.catch_signal(signal)

    def describe(self) -> str:
        return f"emulated with unified memory, {len(os.sched_getaffinity(0))} cores"

    def start_server(self, number: int, address: int) -> None:
        error = calls.serve(address)
        if error:
            raise DeviceError(f"cannot start a thread for kernels: {os.strerror(error)}")

    def ask(self, operation: int, arguments: list[int]) -> list[int]:
        """On this thread, which may be holding the loader's lock."""
        write_words(self._own_channel + channel.REQUEST, [operation, 0, *arguments])
        calls.perform(self._own_channel)
        return self.answer_in(self._own_channel)

    def load(self, image: Image) -> LoadedImage:
        return self.load_bytes(image, image.begin)[0]

    def window_of(self, address: int) -> int | None:
        return 0

    def owns(self, address: int) -> bool:
        return False

    def copy_in(self, address: int, host_address: int, size: int) -> None:
        self.copy_here(address, host_address, size)

    def copy_out(self, host_address: int, address: int, size: int) -> None:
        self.copy_here(host_address, address, size)

    def write_word(self, address: int, value: int) -> None:
        write_words(address, [value])

    def close(self) -> None:
        self.closed = True
