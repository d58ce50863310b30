"""The emulated device: another process, whose memory the program cannot touch."""

from __future__ import annotations

import os
from typing import Final

from tofrom.abi.libraries import Image
from tofrom.devices.arena import Allocation
from tofrom.devices.channels import Output, trap_in
from tofrom.devices.device import BadAddress, Device, DeviceSettings, LoadedImage
from tofrom.devices.memory import LONG_ARRAY, Memory
from tofrom.devices.process import DeviceProcess, new_sparse_file
from tofrom.devices.served import CHANNELS_SIZE, ServedDevice, words_of
from tofrom.devices.traps import Trap
from tofrom.errors import DeviceClosed, DeviceError
from tofrom.mapping.ranges import RangeIndex, Span
from tofrom.native import calls, layout
from tofrom.native.bridge import address_of, write_words
from tofrom.native.layout import DEVICE_SPAN, PAGE_SIZE, WINDOW
from tofrom.native.memory import map_memory

# Memory that all sides share lies where this device's would: above the others and their windows.
_SHARED_NUMBER: Final = 2 * layout.MAX_DEVICES


class _Globals(Span):
    """An image's writable data, which the device has moved into its memory file."""

    def __init__(self, begin: int, end: int, window: int) -> None:
        super().__init__(begin, end)
        self.window = window


class EmulatedDevice(ServedDevice):
    def __init__(self, settings: DeviceSettings) -> None:
        self.process = DeviceProcess(settings.number, settings.count)
        memory = Memory(settings.number, self.process.memory_file, WINDOW, settings.checked)
        channels = self._map(CHANNELS_SIZE, memory.base + DEVICE_SPAN - CHANNELS_SIZE)
        super().__init__(settings, memory, channels)
        self.kernel_channels.on_trap = self._answer
        self.kernel_channels.lifeline = self.process.lifeline
        self.kernel_channels.output = Output(self.process.output, self.process.require_files)
        self.process.request_server(0)
        self._globals: RangeIndex[_Globals] = RangeIndex()
        self._images: list[LoadedImage] = []
        self._shared: Memory | None = None  # the first device holds it for all
        self._shared_reached = 0
        calls.add_device_range(0, 0)
        self._share_states(memory.base, memory.arena.end - memory.base)

    def describe(self) -> str:
        return f"emulated, {len(os.sched_getaffinity(0))} cores, {self.memory.capacity} bytes"

    def memory_left(self) -> tuple[int, int]:
        return self.memory.capacity - self.memory.used, self.memory.capacity

    def start_server(self, number: int, channel: int) -> None:
        self.process.request_server(number)

    def perform(self) -> None:
        if self.kernel_channels.closed:
            raise DeviceClosed
        while (state := calls.exchange(self.control, self.process.lifeline)) != layout.STATE_DONE:
            self.process.require_files()
            reply = self._answer(trap_in(self.control, state))
            write_words(self.control + layout.CHANNEL_RESULT, [reply])

    def _answer(self, trap: Trap) -> int:
        if trap.kind == layout.TRAP_DIED:
            self.process.raise_last_words()
        return self.on_trap(trap)

    def load(self, image: Image) -> LoadedImage:
        staging = self._staging(image.size)
        self.copy_in(staging.address, image.begin, image.size)
        loaded, begin, end = self.load_bytes(image, staging.address)
        self.free(staging)
        self._images.append(loaded)
        calls.add_device_range(loaded.bias, loaded.end)
        if begin < end:
            for old in self._globals.overlapping(begin, end):
                self._globals.remove(old)
            self._globals.add(_Globals(begin, end, self._map(end - begin, begin) - begin))
            self._share_states(begin, end - begin)
        return loaded

    def unload(self, image: LoadedImage) -> None:
        super().unload(image)
        self._images.remove(image)
        for data in self._globals.overlapping(image.bias, image.end):
            self._globals.remove(data)
            calls.madvise(data.begin + data.window, data.end - data.begin, 9)  # MADV_REMOVE

    def window_of(self, address: int) -> int | None:
        if 0 <= address - self.memory.base < self.memory.mapped:
            return WINDOW
        data = self._globals.containing(address)
        return None if data is None else data.window

    def owns(self, address: int) -> bool:
        if 0 <= address - self.memory.base < DEVICE_SPAN:
            return True
        return any(image.bias <= address < image.end for image in self._images)

    def copy_in(self, address: int, host_address: int, size: int) -> None:
        window = self.window_of(address)
        if window is not None:
            if size < LONG_ARRAY:
                self.copy_here(address + window, host_address, size)
            else:
                self._copy_long_array_in(address, window, host_address, size)
        elif not self.owns(address):  # else it is a constant, which already has its value
            staging = self._staging(size)
            self.copy_here(staging.address + WINDOW, host_address, size)
            self._copy_there(address, staging.address, size)
            self.free(staging)

    def copy_out(self, host_address: int, address: int, size: int) -> None:
        window = self.window_of(address)
        if window is not None:
            self.copy_here(host_address, address + window, size)
            return
        staging = self._staging(size)
        self._copy_there(staging.address, address, size)
        self.copy_here(host_address, staging.address + WINDOW, size)
        self.free(staging)

    def write_word(self, address: int, value: int) -> None:
        window = self.window_of(address)
        if window is not None:
            calls.write_word(address + window, value)
        else:
            word = bytearray(8)
            write_words(address_of(word), [value])
            self.copy_in(address, address_of(word), len(word))

    def allocate_shared(self, size: int, devices: list[Device]) -> int:
        if self._shared is None:
            self._shared = Memory(_SHARED_NUMBER, new_sparse_file("tofrom-shared-memory"), 0, False)
        allocation = self._shared.allocate(size, 0, 0)
        for device in devices:
            assert isinstance(device, EmulatedDevice)
            device._reach_shared(self._shared)
        return 0 if allocation is None else allocation.address

    def free_shared(self, address: int) -> None:
        shared = self._shared
        allocation = None if shared is None else shared.arena.allocations.containing(address)
        if shared is not None and allocation is not None:
            shared.free(allocation)

    def _reach_shared(self, shared: Memory) -> None:
        reached = self._shared_reached
        if reached < shared.mapped:
            path = words_of(f"/proc/{os.readlink('/proc/self')}/fd/{shared.file}")
            place = [shared.base + reached, shared.mapped - reached]
            if error := self.ask(layout.REQUEST_SHARE, place + path):
                reason = os.strerror(error)
                raise DeviceError(f"device {self.number} cannot share the host's memory: {reason}")
            self._shared_reached = shared.mapped

    def close(self) -> None:
        super().close()
        self.process.end()

    def _copy_long_array_in(self, address: int, window: int, source: int, size: int) -> None:
        """New pages are quickest to fill through their file, which does not clear them first.

        The next copy then has to map them, so this only pays beside the checks' other costs. One
        call maps them on the device, far quicker than a kernel's faults on each would.
        """
        allocation = self.allocation_at(address)
        is_new = allocation is not None and not allocation.reached
        done = 0
        while is_new and self.checked and done < size:
            written = calls.write_at(self.memory.file, source + done, size - done, address + done)
            if written <= 0:  # the plain copy finds the address that is to blame
                break
            done += written
        self.copy_here(address + window + done, source + done, size - done)
        if allocation is not None and is_new:
            allocation.reached = True
            self.ask(layout.REQUEST_MAP_PAGES, [address & -PAGE_SIZE, size])

    def _copy_there(self, to: int, source: int, size: int) -> None:
        """For what only the device can reach, such as the memory that a kernel allocated."""
        fault = self.ask(layout.REQUEST_COPY, [to, source, size])
        if fault:
            raise BadAddress(fault - 1)

    def _staging(self, size: int) -> Allocation:
        self.memory.capacity += size  # our own needs do not count against the program's
        allocation = self.allocate(size, 0, 0)
        self.memory.capacity -= size
        if allocation is None:
            raise DeviceError(f"device {self.number} is out of memory")
        return allocation

    def _map(self, size: int, offset: int) -> int:
        address = map_memory(0, size, self.process.memory_file, offset)
        if address == 0:
            raise DeviceError("there is no address space left for a device; check `ulimit -v`")
        return address

    def _share_states(self, begin: int, size: int) -> None:
        file = self.process.memory_file
        if self.checked and not calls.share_states(file, self.number, begin, size) & 1:
            raise DeviceError("cannot map the checker's view of a device")
