"""Device memory. The driver is slow to allocate and free, so it is asked seldom."""

from __future__ import annotations

from typing import Any, Final

from tofrom.devices.arena import Allocation, Arena
from tofrom.devices.cuda.driver import OUT_OF_MEMORY
from tofrom.devices.cuda.streams import Context

# Whatever the pool holds begins and ends at a multiple of this, so that any block's surroundings
# can be copied with it.
LINE_SIZE: Final = 1 << 16

_SLAB_SIZE: Final = 32 << 20
_LARGE: Final = 1 << 20
_MOST_SPARE: Final = 1 << 30  # other libraries in the program need memory too
_WIDEST_ACCESS: Final = 16
_ANY_STREAM: Final = 1


class Pool:
    """Small blocks share slabs. A large one has an allocation of its own."""

    def __init__(self, context: Context, unified: bool) -> None:
        self._context = context
        self._unified = unified
        self._arena = Arena(0, 0)
        self.blocks = self._arena.blocks
        self._allocations: dict[Allocation, int] = {}  # what the driver gave for each large block
        self._spare: list[Allocation] = []  # large ones, oldest first
        self._spare_size = 0

    def allocate(self, size: int, like: int, lead: int) -> Allocation | None:
        if size >= _LARGE:
            # An array that starts on a boundary lets a warp's accesses fall into fewer lines.
            return self._allocate_large(size, like % (4096 if lead else _WIDEST_ACCESS))
        block = self._arena.take(size, like, 0, 0)
        if block is None and (slab := self._from_driver(_SLAB_SIZE)):
            self._arena.top = _next_line(slab)
            self._arena.end = self._arena.top + _SLAB_SIZE
            block = self._arena.take(size, like, 0, 0)
        return block

    def is_large(self, block: Allocation) -> bool:
        return block.size >= _LARGE

    def free(self, block: Allocation) -> None:
        block.live = False
        if not self.is_large(block):
            self._arena.give_back(block)
            return
        self._spare.append(block)
        self._spare_size += block.end - block.begin
        # Giving memory back waits for every kernel, so the newest block is always kept.
        while self._spare_size > _MOST_SPARE and len(self._spare) > 1:
            self._release_oldest()

    def _allocate_large(self, size: int, offset: int) -> Allocation | None:
        block = self._take_spare(offset + size)
        if block is None:
            span = _next_line(offset + size)
            allocation = self._from_driver(span)
            if not allocation:
                return None
            block = Allocation(_next_line(allocation), _next_line(allocation) + span)
            self._allocations[block] = allocation
            self.blocks.add(block)
        block.address = block.begin + offset
        block.size = size
        block.live = True
        block.entry = None
        block.freed_by = None
        return block

    def _take_spare(self, size: int) -> Allocation | None:
        for block in reversed(self._spare):
            if size <= block.end - block.begin <= size + size // 8:
                self._spare.remove(block)
                self._spare_size -= block.end - block.begin
                return block
        return None

    def _from_driver(self, size: int) -> int:
        """With room to move up to the next line, or 0."""
        driver = self._context.driver
        self._context.enter()
        returned = self._ask_for(size + LINE_SIZE)
        while returned[0] == OUT_OF_MEMORY:
            if not self._spare:
                return 0
            self._release_oldest()
            returned = self._ask_for(size + LINE_SIZE)
        return int(driver.check("allocate device memory", returned))

    def _ask_for(self, size: int) -> Any:
        """Under unified memory, the host may use a device's storage too."""
        api = self._context.driver.api
        return api.cuMemAllocManaged(size, _ANY_STREAM) if self._unified else api.cuMemAlloc(size)

    def _release_oldest(self) -> None:
        block, driver = self._spare.pop(0), self._context.driver
        self._spare_size -= block.end - block.begin
        self.blocks.remove(block)
        self._context.enter()
        driver.check("free device memory", driver.api.cuMemFree(self._allocations.pop(block)))


def _next_line(address: int) -> int:
    return (address + LINE_SIZE - 1) & -LINE_SIZE
