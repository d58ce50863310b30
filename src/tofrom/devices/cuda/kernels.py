"""Launching kernels."""

from __future__ import annotations

from typing import Any, Final

from tofrom.devices.cuda.geometry import Shape
from tofrom.devices.cuda.heap import Heap, Need
from tofrom.devices.cuda.images import GpuImage
from tofrom.devices.cuda.streams import Context, Stream
from tofrom.devices.device import Grid, Kernel
from tofrom.errors import UnsupportedError
from tofrom.native.bridge import address_of, write_words
from tofrom.native.layout import (
    GPU_ENVIRONMENT_ROOM,
    GPU_STATIC_TEAM_MEMORY,
    GPU_TEAM_MEMORY_ALIGNMENT,
    GPU_THREAD_SIZE,
)

_MOST_PARAMETERS: Final = 512  # 4 KiB
_SLOTS_VERSION: Final = 5


class GpuKernel(Kernel):
    """`declared` is the size of its own variables in team memory."""

    def __init__(
        self, name: str, image: GpuImage, handle: Any, shape: Shape, declared: int
    ) -> None:
        super().__init__(name, image, 0)
        self.handle = handle
        self.shape = shape
        self.allowed_shared = GPU_STATIC_TEAM_MEMORY - declared
        self.has_our_runtime = image.has_our_runtime
        self.heap_need: Need | None = None


class Launcher:
    def __init__(self, context: Context, heap: Heap) -> None:
        self._heap = heap
        self._driver = context.driver
        # The driver takes a pointer to each parameter, and has copied them when it returns.
        self._storage = bytearray(2 * 8 * _MOST_PARAMETERS)
        self._values = address_of(self._storage)
        self._pointers = self._values + 8 * _MOST_PARAMETERS
        write_words(self._pointers, list(range(self._values, self._pointers, 8)))

    def start(self, kernel: GpuKernel, parameters: list[int], grid: Grid, stream: Stream) -> None:
        if len(parameters) >= _MOST_PARAMETERS:
            raise UnsupportedError(f"a kernel may have at most {_MOST_PARAMETERS - 1} parameters")
        if grid.version >= _SLOTS_VERSION and not kernel.has_our_runtime:
            raise UnsupportedError(
                "GPU code from a complete LLVM 23 is not supported, since its device runtime wants "
                "another launch environment; build it with tofrom's compilers, or with LLVM 22"
            )
        shape = kernel.shape
        threads = shape.threads(grid)
        teams = shape.teams(grid, threads)
        if kernel.heap_need is not None and grid.teams == 0:
            teams = self._heap.most_teams(kernel.heap_need, threads, teams)
        environment = 0
        if shape.record_size:
            records = max(teams, shape.records) if kernel.has_our_runtime else shape.records
            environment = self._launch_environment(stream, records * shape.record_size)
        if grid.version >= _SLOTS_VERSION:  # it has a slot of its own, the last
            write_words(self._values, [*parameters[:-1], environment])
        else:
            write_words(self._values, [environment, *parameters])
        shared = threads * GPU_THREAD_SIZE if kernel.has_our_runtime else 0
        if grid.team_memory:
            shared += GPU_TEAM_MEMORY_ALIGNMENT + grid.team_memory
        self._allow(kernel, shared)
        self.start_function(kernel.handle, teams, threads, shared, stream)

    def _allow(self, kernel: GpuKernel, shared: int) -> None:
        """A kernel gets more than 48 KiB of team memory only if that was announced."""
        if shared > kernel.allowed_shared:
            api = self._driver.api
            attribute = api.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            returned = api.cuFuncSetAttribute(kernel.handle, attribute, min(shared, 2**31 - 1))
            self._driver.check(f"give each team {shared} bytes of memory", returned)
            kernel.allowed_shared = shared

    def start_function(
        self, handle: Any, teams: int, threads: int, shared: int, stream: Stream
    ) -> None:
        returned = self._driver.api.cuLaunchKernel(
            handle, teams, 1, 1, threads, 1, 1, shared, stream.handle, self._pointers, 0
        )
        self._driver.check("start a kernel", returned)

    def _launch_environment(self, stream: Stream, buffer_size: int) -> int:
        """Each reduction leaves the counters at zero, so the stream's next one can use them."""
        if stream.scratch_size < buffer_size:
            api, check = self._driver.api, self._driver.check
            if stream.scratch:
                check("free a reduction's buffer", api.cuMemFree(stream.scratch))
            size = max(2 * buffer_size, 1 << 20)
            allocated = api.cuMemAlloc(GPU_ENVIRONMENT_ROOM + size)
            stream.scratch = int(check("allocate a reduction's buffer", allocated))
            stream.scratch_size = size
            write_words(self._values, [0, stream.scratch + GPU_ENVIRONMENT_ROOM])
            stream.upload(stream.scratch, self._values, 16)
            stream.wait()
        return stream.scratch
