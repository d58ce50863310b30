"""The emulated device under `requires unified_shared_memory`: threads of the program itself."""

from __future__ import annotations

import os
from typing import Final

from tofrom.abi.libraries import Image
from tofrom.devices.cores import first_cores
from tofrom.devices.device import DeviceSettings, LoadedImage
from tofrom.devices.memory import Memory
from tofrom.devices.served import CHANNELS_SIZE, ServedDevice
from tofrom.errors import DeviceError
from tofrom.native import calls
from tofrom.native.layout import CHANNEL_SIZE
from tofrom.native.memory import map_memory, round_up

_CRASH_SIGNALS: Final = (4, 6, 8)  # SIGILL, SIGABRT and SIGFPE; SIGSEGV is always caught


class UnifiedDevice(ServedDevice):
    def __init__(self, settings: DeviceSettings) -> None:
        space = map_memory(0, CHANNELS_SIZE + CHANNEL_SIZE)
        if space == 0:
            raise DeviceError("there is no address space left for a device; check `ulimit -v`")
        memory = Memory(settings.number, -1, 0, settings.checked)
        super().__init__(settings, memory, round_up(space, CHANNEL_SIZE))
        for signal in _CRASH_SIGNALS:
            calls.catch_signal(signal)

    def describe(self) -> str:
        return f"emulated with unified memory, {len(os.sched_getaffinity(0))} cores"

    def start_server(self, number: int, channel: int) -> None:
        with first_cores():
            error = calls.serve(channel)
        if error:
            raise DeviceError(f"cannot start a thread for kernels: {os.strerror(error)}")

    def perform(self) -> None:
        """On this thread, which may be holding the loader's lock."""
        calls.perform(self.control)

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
        calls.write_word(address, value)
