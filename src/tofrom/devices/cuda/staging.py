"""Large copies. One core cannot fill pinned buffers as fast as the bus empties them."""

from __future__ import annotations

import os
from _thread import get_ident
from typing import TYPE_CHECKING, Final

from tofrom.devices.cores import first_cores
from tofrom.devices.cuda.streams import Context, Stream, wait_unlocked_for
from tofrom.devices.device import BadAddress, Rows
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

    def copy_rows(self, rows: Rows, inward: bool) -> None:
        self._context.enter()
        pinned = self._buffers[0]
        if inward:
            _copy_on_host(Rows(pinned, rows.size, rows.source, rows.source_pitch, *rows.shape))
            on_bus = Rows(rows.address, rows.pitch, pinned, rows.size, *rows.shape)
        else:
            on_bus = Rows(pinned, rows.size, rows.source, rows.source_pitch, *rows.shape)
        self._stream.copy_rows(on_bus, inward)
        if not inward:
            _copy_on_host(Rows(rows.address, rows.pitch, pinned, rows.size, *rows.shape))


def _copy_on_host(rows: Rows) -> None:
    for address, source in rows.pieces():
        if fault := calls.copy(address, source, rows.size):
            raise BadAddress(fault - 1)


class Staging:
    """Each copy is finished when its call returns."""

    def __init__(self, context: Context) -> None:
        self._context = context
        with first_cores():
            self._most_lanes = min(_MOST_LANES, len(os.sched_getaffinity(0)))
        self._lanes: dict[int, _Lane] = {}  # a helper's by its thread, and one for all the others
        self._helpers: ThreadPoolExecutor | None = None

    def copy(self, address: int, host: int, size: int, *, inward: bool, unlocked: bool) -> None:
        """If `unlocked`, other threads may enter the runtime meanwhile."""
        copy = _Lane.copy_in if inward else _Lane.copy_out
        count = max(1, min(self._most_lanes, size // _LEAST_PER_LANE))
        if count == 1 and not unlocked:
            copy(self._lane(0), address, host, size)
            return
        share, helpers = -(-size // count), self._start_helpers()

        def copy_share(at: int) -> None:
            copy(self._lane(get_ident()), address + at, host + at, min(share, size - at))

        futures = [helpers.submit(copy_share, at) for at in range(0, size, share)]
        if unlocked:
            wait_unlocked_for(futures)
        for error in [future.exception() for future in futures]:  # all must end first
            if error is not None:
                raise error

    def copy_rows(self, rows: Rows, *, inward: bool) -> None:
        """The bus moves them side by side, a buffer at a time."""
        step = _BUFFER_SIZE // rows.size
        for first in range(0, rows.count, step):
            self._lane(0).copy_rows(rows.part(first, min(step, rows.count - first)), inward)

    def _lane(self, owner: int) -> _Lane:
        if owner not in self._lanes:
            self._lanes[owner] = _Lane(self._context)
        return self._lanes[owner]

    def _start_helpers(self) -> ThreadPoolExecutor:
        if self._helpers is None:
            from concurrent.futures import ThreadPoolExecutor

            self._helpers = ThreadPoolExecutor(self._most_lanes, initializer=calls.use_first_cores)
        return self._helpers


def _pieces(size: int) -> list[tuple[int, int]]:
    step = max(_SMALLEST_PIECE, min(_BUFFER_SIZE, size // 4))
    return [(offset, min(step, size - offset)) for offset in range(0, size, step)]
