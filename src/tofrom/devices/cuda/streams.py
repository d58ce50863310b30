"""A card's context, and a stream in it for each host thread."""

from __future__ import annotations

from _thread import get_ident
from typing import TYPE_CHECKING, Any, Final

from tofrom.devices.cuda.cards import Card
from tofrom.devices.cuda.driver import Driver
from tofrom.devices.device import Rows
from tofrom.native.memory import THIS_PROCESS
from tofrom.native.waiting import bind_waiting

if TYPE_CHECKING:
    from concurrent.futures import Future

_NON_BLOCKING: Final = 1
_WITHOUT_TIMING: Final = 2
_SEMAPHORE_SIZE: Final = 32

_make_semaphore: Final = THIS_PROCESS.function("sem_init")
_post: Final = THIS_PROCESS.function("sem_post")
_wait_unlocked_for_post: Final = bind_waiting("sem_wait")


def wait_unlocked_for(futures: list[Future[None]]) -> None:
    """Other threads may enter the runtime meanwhile."""
    semaphore = bytearray(_SEMAPHORE_SIZE)  # each callback keeps it alive
    _make_semaphore(THIS_PROCESS.address_of(semaphore), 0, 0)
    for future in futures:
        future.add_done_callback(lambda _: _post(THIS_PROCESS.address_of(semaphore)))
    for future in futures:
        while not future.done():
            _wait_unlocked_for_post(THIS_PROCESS.address_of(semaphore))


class Stream:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self.handle = driver.check("make a stream", driver.api.cuStreamCreate(_NON_BLOCKING))
        self.address = int(self.handle)
        # The launch environment of this thread's kernels, and the room after it for reductions.
        self.scratch = 0
        self.scratch_size = 0

    def upload(self, address: int, pinned: int, size: int) -> None:
        returned = self._driver.api.cuMemcpyHtoDAsync(address, pinned, size, self.handle)
        self._driver.check("copy to the device", returned)

    def download(self, pinned: int, address: int, size: int) -> None:
        returned = self._driver.api.cuMemcpyDtoHAsync(pinned, address, size, self.handle)
        self._driver.check("copy from the device", returned)

    def copy(self, to: int, source: int, size: int) -> None:
        """Between any two kinds of memory."""
        self._driver.check("copy", self._driver.api.cuMemcpyAsync(to, source, size, self.handle))

    def copy_rows(self, rows: Rows, inward: bool) -> None:
        """Between the card and pinned memory, to the end."""
        api = self._driver.api
        host, card = api.CUmemorytype.CU_MEMORYTYPE_HOST, api.CUmemorytype.CU_MEMORYTYPE_DEVICE
        request = api.CUDA_MEMCPY2D()
        if inward:
            request.srcMemoryType, request.srcHost = host, rows.source
            request.dstMemoryType, request.dstDevice = card, rows.address
        else:
            request.srcMemoryType, request.srcDevice = card, rows.source
            request.dstMemoryType, request.dstHost = host, rows.address
        request.srcPitch, request.dstPitch = rows.source_pitch, rows.pitch
        request.WidthInBytes, request.Height = rows.size, rows.count
        self._driver.check("copy a rectangle", api.cuMemcpy2DAsync(request, self.handle))
        self.wait()

    def fill(self, address: int, value: int, size: int) -> None:
        returned = self._driver.api.cuMemsetD8Async(address, value & 0xFF, size, self.handle)
        self._driver.check("fill device memory", returned)

    def wait(self) -> None:
        self._driver.check("finish a copy", self._driver.api.cuStreamSynchronize(self.handle))


class Context:
    """The primary one, which CUDA libraries in the same program share."""

    def __init__(self, driver: Driver, card: Card) -> None:
        self.driver = driver
        self._handle = driver.check(
            "open the card", driver.api.cuDevicePrimaryCtxRetain(card.handle)
        )
        self.address = int(self._handle)
        self._streams: dict[int, Stream] = {}
        # Bound directly, since cuda-bindings cannot let go of the runtime's lock.
        self._wait_unlocked = bind_waiting("cuStreamSynchronize")

    def enter(self) -> None:
        self.driver.check("select the card", self.driver.api.cuCtxSetCurrent(self._handle))

    def stream(self) -> Stream:
        """This thread's, with the context made current."""
        self.enter()
        thread = get_ident()
        stream = self._streams.get(thread)
        if stream is None:
            stream = self._streams[thread] = Stream(self.driver)
        return stream

    def wait_unlocked(self, stream: Stream) -> None:
        """Other threads may enter the runtime meanwhile."""
        status = self._wait_unlocked(stream.address) & 0xFFFFFFFF
        if status:
            raise self.driver.describe("run a kernel", status)

    def pinned(self, size: int) -> int:
        self.enter()
        return int(self.driver.check("pin host memory", self.driver.api.cuMemHostAlloc(size, 0)))

    def new_event(self) -> Any:
        self.enter()
        return self.driver.check("make an event", self.driver.api.cuEventCreate(_WITHOUT_TIMING))

    def record(self, event: Any, stream: Stream) -> None:
        self.driver.check("record an event", self.driver.api.cuEventRecord(event, stream.handle))

    def wait_for(self, event: Any) -> None:
        self.driver.check("finish a copy", self.driver.api.cuEventSynchronize(event))
