"""Device memory. The driver is slow to allocate and free, so it is asked seldom."""

from __future__ import annotations

from typing import Any, Final

from tofrom.devices.arena import Allocation, Arena
from tofrom.devices.cuda.driver import OUT_OF_MEMORY
from tofrom.devices.cuda.streams import Context

# Whatever the pool holds begins and ends at a multiple of this, so that what surrounds any part
# can be copied with it.
LINE_SIZE: Final = 1 << 16
ANY_STREAM: Final = 1  # may use managed memory

_SLAB_SIZE: Final = 32 << 20
_LARGE: Final = 1 << 20
_MOST_SPARE: Final = 1 << 30  # other libraries in the program need memory too
_WIDEST_ACCESS: Final = 16


class Pool:
    """Small allocations share slabs. A large one has its own memory from the driver."""

    def __init__(self, context: Context, unified: bool) -> None:
        self._context = context
        self._unified = unified
        self._arena = Arena(0, 0)
        self.allocations = self._arena.allocations
        self._driver_addresses: dict[
            Allocation, int
        ] = {}  # what the driver gave for each large allocation
        self._spare: list[Allocation] = []  # large ones, oldest first
        self._spare_size = 0
        self.lowest = self.highest = 0  # of all that the driver has given

    def allocate(self, size: int, like: int, lead: int) -> Allocation | None:
        if size >= _LARGE:
            # An array that starts on a boundary lets a warp's accesses fall into fewer lines.
            return self._allocate_large(size, like % (4096 if lead else _WIDEST_ACCESS))
        allocation = self._arena.take(size, like, 0, 0)
        if allocation is None and (slab := self._from_driver(_SLAB_SIZE)):
            self._arena.top = _next_line(slab)
            self._arena.end = self._arena.top + _SLAB_SIZE
            allocation = self._arena.take(size, like, 0, 0)
        return allocation

    def is_large(self, allocation: Allocation) -> bool:
        return allocation.size >= _LARGE

    def free(self, allocation: Allocation) -> None:
        allocation.live = False
        if not self.is_large(allocation):
            self._arena.give_back(allocation)
            return
        self._spare.append(allocation)
        self._spare_size += allocation.end - allocation.begin
        # Giving memory back waits for every kernel, so the newest allocation is always kept.
        while self._spare_size > _MOST_SPARE and len(self._spare) > 1:
            self._release_oldest()

    def _allocate_large(self, size: int, offset: int) -> Allocation | None:
        allocation = self._take_spare(offset + size)
        if allocation is None:
            span = _next_line(offset + size)
            given = self._from_driver(span)
            if not given:
                return None
            allocation = Allocation(_next_line(given), _next_line(given) + span)
            self._driver_addresses[allocation] = given
            self.allocations.add(allocation)
        allocation.address = allocation.begin + offset
        allocation.size = size
        allocation.live = True
        allocation.entry = None
        allocation.freed_by = None
        return allocation

    def _take_spare(self, size: int) -> Allocation | None:
        for allocation in reversed(self._spare):
            if size <= allocation.end - allocation.begin <= size + size // 8:
                self._spare.remove(allocation)
                self._spare_size -= allocation.end - allocation.begin
                return allocation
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
        address = int(driver.check("allocate device memory", returned))
        self.lowest = min(self.lowest or address, address)
        self.highest = max(self.highest, address + size + LINE_SIZE)
        return address

    def _ask_for(self, size: int) -> Any:
        """Under unified memory, the host may use a device's storage too."""
        api = self._context.driver.api
        return api.cuMemAllocManaged(size, ANY_STREAM) if self._unified else api.cuMemAlloc(size)

    def _release_oldest(self) -> None:
        allocation, driver = self._spare.pop(0), self._context.driver
        self._spare_size -= allocation.end - allocation.begin
        self.allocations.remove(allocation)
        self._context.enter()
        driver.check(
            "free device memory", driver.api.cuMemFree(self._driver_addresses.pop(allocation))
        )


def _next_line(address: int) -> int:
    return (address + LINE_SIZE - 1) & -LINE_SIZE
