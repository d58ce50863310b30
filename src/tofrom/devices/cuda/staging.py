"""Large copies. One core cannot fill pinned buffers as fast as the bus empties them."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from tofrom.devices.cuda.streams import Context, Stream
from tofrom.devices.device import BadAddress
from tofrom.native import calls

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

_MOST_LANES: Final = 8
_BUFFER_SIZE: Final = 2 << 20
_LEAST_PER_LANE: Final = 1 << 20
_SMALLEST_PIECE: Final = 256 << 10


class _Lane:
    """Two pinned buffers: the bus works on one while a core works on the other."""

    def __init__(self, context: Context) -> None:
        self._context = context
        pinned = context.pinned(2 * _BUFFER_SIZE)
        self._buffers = (pinned, pinned + _BUFFER_SIZE)
        self._stream = Stream(context.driver)

    def copy_in(self, address: int, host_address: int, size: int) -> None:
        self._context.enter()
        for turn, (offset, part) in enumerate(_pieces(size)):
            fault = calls.copy_slowly(self._buffers[turn & 1], host_address + offset, part)
            self._stream.wait()
            if fault:
                raise BadAddress(fault - 1)
            self._stream.upload(address + offset, self._buffers[turn & 1], part)
        self._stream.wait()

    def copy_out(self, address: int, host_address: int, size: int) -> None:
        self._context.enter()
        pieces = _pieces(size)
        self._stream.download(self._buffers[0], address, pieces[0][1])
        for turn, (offset, part) in enumerate(pieces):
            self._stream.wait()
            if turn + 1 < len(pieces):
                following = address + offset + part
                self._stream.download(self._buffers[~turn & 1], following, pieces[turn + 1][1])
            if fault := calls.copy_slowly(host_address + offset, self._buffers[turn & 1], part):
                self._stream.wait()
                raise BadAddress(fault - 1)


class Staging:
    """Each copy is finished when its call returns."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._most_lanes = min(_MOST_LANES, len(os.sched_getaffinity(0)))
        self._lanes: list[_Lane] = []
        self._helpers: ThreadPoolExecutor | None = None

    def copy_in(self, address: int, host_address: int, size: int) -> None:
        self._spread(_Lane.copy_in, address, host_address, size)

    def copy_out(self, host_address: int, address: int, size: int) -> None:
        self._spread(_Lane.copy_out, address, host_address, size)

    def _spread(
        self, copy: Callable[[_Lane, int, int, int], None], address: int, host: int, size: int
    ) -> None:
        count = max(1, min(self._most_lanes, size // _LEAST_PER_LANE))
        while len(self._lanes) < count:
            self._lanes.append(_Lane(self._context))
        if count == 1:
            copy(self._lanes[0], address, host, size)
            return
        share = -(-size // count)
        helpers = self._start_helpers()
        futures = [
            helpers.submit(copy, lane, address + at, host + at, min(share, size - at))
            for lane, at in zip(self._lanes, range(0, size, share), strict=False)
        ]
        for error in [future.exception() for future in futures]:  # all must end first
            if error is not None:
                raise error

    def _start_helpers(self) -> ThreadPoolExecutor:
        if self._helpers is None:
            from concurrent.futures import ThreadPoolExecutor

            self._helpers = ThreadPoolExecutor(self._most_lanes)
        return self._helpers


def _pieces(size: int) -> list[tuple[int, int]]:
    step = max(_SMALLEST_PIECE, min(_BUFFER_SIZE, size // 4))
    return [(offset, min(step, size - offset)) for offset in range(0, size, step)]
