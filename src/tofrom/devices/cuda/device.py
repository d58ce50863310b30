"""An NVIDIA GPU as a device."""

from __future__ import annotations

import os
import struct
from typing import Final

from tofrom.abi.libraries import Image
from tofrom.devices.arena import Allocation
from tofrom.devices.cuda.cache import Cache
from tofrom.devices.cuda.cards import Card
from tofrom.devices.cuda.driver import (
    KERNEL_FAULTS,
    OUT_OF_MEMORY,
    SHUTTING_DOWN,
    Driver,
    DriverError,
)
from tofrom.devices.cuda.foreign import ForeignStream
from tofrom.devices.cuda.geometry import ENVIRONMENT, Shape
from tofrom.devices.cuda.heap import Heap, Need
from tofrom.devices.cuda.images import GpuImage, runs_on
from tofrom.devices.cuda.kernels import GpuKernel, Launcher
from tofrom.devices.cuda.pool import ANY_STREAM, LINE_SIZE, Pool
from tofrom.devices.cuda.staging import Staging
from tofrom.devices.cuda.streams import Context
from tofrom.devices.device import (
    BadAddress,
    Device,
    DeviceSettings,
    ForeignQueue,
    Grid,
    Kernel,
    LoadedImage,
    Rows,
)
from tofrom.devices.traps import Trap
from tofrom.errors import DeviceError, UnsupportedError, UsageError
from tofrom.native import calls, waiting
from tofrom.native.bridge import address_of, write_words
from tofrom.native.layout import GPU_HEAP_SUFFIX, TRAP_GPU_FAULT

_INVALID_VALUE: Final = 1
_WORTH_UNLOCKING: Final = 1 << 20
_POINTERS: Final = range(1 << 32, 1 << 47)
_WORTH_SEARCHING: Final = 64 << 10
_WIDEST_GATHERED_ROW: Final = 256 << 10
_WIDEST_PITCH: Final = (1 << 31) - 1
_PAUSE_MICROSECONDS: Final = 50
_LIMITS: Final = {
    "LIBOMPTARGET_STACK_SIZE": "STACK_SIZE",
    "LIBOMPTARGET_HEAP_SIZE": "MALLOC_HEAP_SIZE",
}
# LLVM's: debugging, device count, number, dynamic memory, clock rate, indirect calls, warps.
_DEVICE_ENVIRONMENT: Final = struct.Struct("<4I4Q")
_HEAP_NEED: Final = struct.Struct("<2Q")
_CLOCK_RATE: Final = 1_000_000_000


class CudaDevice(Device):
    def __init__(self, settings: DeviceSettings) -> None:
        super().__init__(settings)
        unified = settings.unified
        self._count = settings.count
        self._driver = Driver()
        self._card = Card(self._driver, self.number)
        if unified and not self._card.reaches_pageable_memory:
            raise UnsupportedError(
                f"the program requires unified_shared_memory, but this {self._card.name()} cannot "
                "reach the host's pageable memory; the emulated device can run it"
            )
        self._context = Context(self._driver, self._card)
        self._pool = Pool(self._context, unified)
        self._cache = Cache(self._context)
        self._staging = Staging(self._context)
        self._heap = Heap(self._driver, self._card, self._set_limits())
        self._launcher = Launcher(self._context, self._heap)
        self._word_storage = bytearray(8)
        self._word = address_of(self._word_storage)
        self._exposed = False
        self._closed = False
        self._unified = unified
        self._has_launched = False
        self.least_unlocked_copy = _WORTH_UNLOCKING

    def describe(self) -> str:
        card = self._card
        return f"{card.name()}, sm_{card.capability}, {card.multiprocessors} multiprocessors"

    def accepts(self, image: Image) -> bool:
        return runs_on(image, self._card.capability)

    def advise_on_building(self) -> str:
        return f"build it with tofrom's compilers and --offload-arch=sm_{self._card.capability}"

    def explain_missing_kernel(self) -> str:
        return "this target region has no GPU code; use --offload-arch for it"

    def load(self, image: Image) -> LoadedImage:
        loaded = GpuImage(self._context, image)
        if address := loaded.variable("__omp_rtl_device_environment"):
            warps = self._card.resident_threads // 32
            content = _DEVICE_ENVIRONMENT.pack(
                0, self._count, self.number, 0, _CLOCK_RATE, 0, 0, warps
            )
            self.copy_in(address, address_of(content), len(content))
        if loaded.constructors:
            self._construct_globals(loaded)
        return loaded

    def unload(self, image: LoadedImage) -> None:
        assert isinstance(image, GpuImage)
        try:
            self._context.enter()
            image.unload()
        except DriverError as error:
            if error.code != SHUTTING_DOWN:  # at exit, the driver may have gone first
                raise

    def find_variable(self, image: LoadedImage, name: str) -> int:
        assert isinstance(image, GpuImage)
        return image.variable(name)

    def find_kernel(self, image: LoadedImage, name: str) -> Kernel | None:
        assert isinstance(image, GpuImage)
        handle, address = image.function(name), image.variable(f"{name}_kernel_environment")
        if handle is None or address == 0:
            return None
        environment, api = bytearray(ENVIRONMENT.size), self._driver.api
        self.copy_out(address_of(environment), address, len(environment))
        attributes = api.CUfunction_attribute
        limit, declared = (
            self._driver.check("describe a kernel", api.cuFuncGetAttribute(attribute, handle))
            for attribute in (
                attributes.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                attributes.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
            )
        )
        shape = Shape(bytes(environment), int(limit), self._card.resident_threads)
        shape.main_has_own_warp = shape.is_generic and not image.has_our_runtime
        kernel = GpuKernel(name, image, handle, shape, int(declared))
        if address := image.variable(name + GPU_HEAP_SUFFIX):
            sizes = bytearray(_HEAP_NEED.size)
            self.copy_out(address_of(sizes), address, len(sizes))
            kernel.heap_need = Need(*_HEAP_NEED.unpack(sizes))
            self._heap.make_room(kernel.heap_need)
        return kernel

    def allocate(self, size: int, like: int, lead: int) -> Allocation | None:
        return self._pool.allocate(size, like, lead)

    def free(self, allocation: Allocation) -> None:
        if self._pool.is_large(allocation):  # the driver may get it back
            self._cache.empty()
        self._pool.free(allocation)

    def allocation_at(self, address: int) -> Allocation | None:
        return self._pool.allocations.containing(address)

    def lent_end(self, address: int) -> int:
        api = self._driver.api
        self._context.enter()
        status, begin, size = api.cuMemGetAddressRange(address)
        return 0 if status else int(begin) + int(size)

    def _is_lent(self, value: int) -> bool:
        """Of a kernel's parameter. Most are numbers or our own addresses, and need no question."""
        may_be = value in _POINTERS and not self._pool.lowest <= value < self._pool.highest
        return may_be and self.lent_end(value) != 0

    def allocate_shared(self, size: int, devices: list[Device]) -> int:
        """Managed memory, which every card reaches."""
        self._context.enter()
        returned = self._driver.api.cuMemAllocManaged(size, ANY_STREAM)
        if returned[0] == OUT_OF_MEMORY:
            return 0
        return int(self._driver.check("allocate shared memory", returned))

    def free_shared(self, address: int) -> None:
        self._context.enter()
        self._driver.check("free shared memory", self._driver.api.cuMemFree(address))

    def open_foreign_queue(self) -> ForeignQueue:
        self.expose_addresses()
        return ForeignStream(self._context, self.number)

    def copy_in(self, address: int, host_address: int, size: int) -> None:
        if size <= LINE_SIZE and self.allocation_at(address) is not None:
            self._cache.write(address, host_address, size)
        else:
            self._copy_past_cache(address, host_address, size, True)

    def copy_out(self, host_address: int, address: int, size: int) -> None:
        if size <= LINE_SIZE and self.allocation_at(address) is not None:
            self._cache.read(host_address, address, size)
        else:
            self._copy_past_cache(address, host_address, size, False)
        self._notice_addresses(host_address, size)

    def _notice_addresses(self, host_address: int, size: int) -> None:
        """A kernel may have stored a device address, which the program can hand to a library.

        To search a large copy would cost more than the cache saves.
        """
        if self._has_launched and not self._exposed:
            pool = self._pool
            if size > _WORTH_SEARCHING or calls.holds_address(
                host_address, size, pool.lowest, pool.highest
            ):
                self.expose_addresses()

    def copy_unlocked(self, address: int, host_address: int, size: int, inward: bool) -> None:
        self._cache.other_users += 1
        try:
            self._copy_past_cache(address, host_address, size, inward, unlocked=True)
        finally:
            self._stay_if_closed()
            self._cache.other_users -= 1
        if not inward:
            self._notice_addresses(host_address, size)

    def pause(self) -> None:
        waiting.sleep(_PAUSE_MICROSECONDS)
        self._stay_if_closed()

    def copy_rows(self, rows: Rows, from_device: bool, to_device: bool) -> bool:
        is_within = from_device and to_device
        if not is_within and (
            rows.count == 1
            or rows.size > min(_WIDEST_GATHERED_ROW, rows.pitch, rows.source_pitch)
            or max(rows.pitch, rows.source_pitch) > _WIDEST_PITCH
        ):
            return False
        self.expose_addresses()
        self._cache.empty()
        try:
            if is_within:
                stream = self._context.stream()
                for address, source in rows.pieces():
                    stream.copy(address, source, rows.size)
                stream.wait()
            else:
                self._staging.copy_rows(rows, inward=to_device)
        except DriverError as error:
            raise _blame(error, rows.address if to_device else rows.source) from None
        return True

    def write_word(self, address: int, value: int) -> None:
        write_words(self._word, [value])
        self.copy_in(address, self._word, 8)

    def fill(self, address: int, value: int, size: int) -> None:
        self._cache.empty()
        stream = self._context.stream()
        try:
            stream.fill(address, value, size)
        except DriverError as error:
            raise _blame(error, address) from None
        stream.wait()

    def flush(self) -> None:
        if self._cache.other_users:
            self._cache.empty()

    def expose_addresses(self) -> None:
        if not self._exposed:
            self._exposed = True
            self._cache.empty()
            self._cache.other_users += 1

    def launch(self, kernel: Kernel, parameters: list[int], grid: Grid) -> None:
        assert isinstance(kernel, GpuKernel)
        self._has_launched = True
        if not self._exposed and (self._unified or any(map(self._is_lent, parameters))):
            self.expose_addresses()  # The host can read what the kernel stores there.
        stream = self._context.stream()
        self._cache.before_kernel(stream)
        self._launcher.start(kernel, parameters, grid, stream)
        self._driver.awaited_kernels += 1
        try:
            self._context.wait_unlocked(stream)
        except DriverError as error:
            self._stay_if_closed()
            if error.code in KERNEL_FAULTS:
                fault = Trap(TRAP_GPU_FAULT)
                fault.detail = error.code
                fault.launch = grid.tag
                self.on_trap(fault)
            raise
        self._driver.awaited_kernels -= 1
        self._stay_if_closed()
        self._cache.after_kernel(stream)

    def close(self) -> None:
        """The driver frees everything when the process ends."""
        self._closed = True

    def _stay_if_closed(self) -> None:
        if self._closed:
            waiting.stay_for_good()

    def _copy_past_cache(
        self, address: int, host_address: int, size: int, inward: bool, unlocked: bool = False
    ) -> None:
        if size == 0:
            return
        self._cache.empty()
        try:
            if self._unified and self.allocation_at(address) is None:  # it may be the host's own
                ends = (address, host_address) if inward else (host_address, address)
                stream = self._context.stream()
                stream.copy(ends[0], ends[1], size)
                stream.wait()
            else:
                self._staging.copy(address, host_address, size, inward=inward, unlocked=unlocked)
        except DriverError as error:
            raise _blame(error, address) from None

    def _construct_globals(self, image: GpuImage) -> None:
        """LLVM leaves it to the loader to list the constructors for its kernel that calls them."""
        size = 8 * len(image.constructors)
        table, kernel = self.allocate(size, 0, 0), image.function("nvptx$device$init")
        if table is None or kernel is None:
            raise DeviceError(f"device {self.number} cannot construct the program's globals")
        for index, name in enumerate(image.constructors):
            self.copy_out(self._word, image.variable(name), 8)
            self.copy_in(table.address + 8 * index, self._word, 8)
        self.write_word(image.variable("__init_array_start"), table.address)
        self.write_word(image.variable("__init_array_end"), table.address + size)
        stream = self._context.stream()
        self._launcher.start_function(kernel, 1, 1, 8, stream)
        self._driver.check("construct globals", self._driver.api.cuStreamSynchronize(stream.handle))
        self.free(table)

    def _set_limits(self) -> int:
        """Returns the size that the user has given the heap, or 0."""
        api = self._driver.api
        for variable, limit in _LIMITS.items():
            if text := os.environ.get(variable, "").strip():
                if not (text.isascii() and text.isdecimal() and len(text) < 19):
                    raise UsageError(f"{variable} must be a number of bytes, not {text!r}")
                returned = api.cuCtxSetLimit(getattr(api.CUlimit, f"CU_LIMIT_{limit}"), int(text))
                self._driver.check(f"apply {variable}", returned)
        return int(os.environ.get("LIBOMPTARGET_HEAP_SIZE", "").strip() or 0)


def _blame(error: DriverError, address: int) -> Exception:
    return BadAddress(address) if error.code == _INVALID_VALUE else error
