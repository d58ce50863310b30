"""Gathering small copies into few transfers, in a write-back cache of the pool's memory.

While only the runtime can touch the device, writes wait here for the next kernel, and a line
that was fetched once serves every later read. While a kernel runs, or once the program holds a
device address, the cache is emptied after each construct and sends only the bytes written.
"""

from __future__ import annotations

from typing import Final

from tofrom.devices.cuda.pool import LINE_SIZE
from tofrom.devices.cuda.streams import Context, Stream
from tofrom.devices.device import BadAddress
from tofrom.native import calls

_LINES_PER_BATCH: Final = 32
_MOST_LINES: Final = 512
_MOST_PIECES: Final = 4  # beyond this, fetching the line and sending it whole is quicker


class _Line:
    def __init__(self, pinned: int) -> None:
        self.pinned = pinned
        self.address = 0
        self.complete = False  # whether every byte is here, and not only those written
        self.written: list[int] = []  # offsets: begin, end, begin, end, ...


class Cache:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._lines: dict[int, _Line] = {}
        self._unused: list[_Line] = []
        self._line_count = 0
        self._uploads_done = context.new_event()
        self._uploading: Stream | None = None  # which has yet to reach that event
        self.other_users = 0  # of device memory: running kernels, and the program

    def write(self, address: int, host_address: int, size: int) -> None:
        while size > 0:
            offset = address & (LINE_SIZE - 1)
            part = min(size, LINE_SIZE - offset)
            line = self._line_at(address - offset)
            if len(line.written) >= 2 * _MOST_PIECES and not (line.complete or self.other_users):
                self._fetch(line)
            _copy(line.pinned + offset, host_address, part)
            self._note_written(line, offset, offset + part)
            address, host_address, size = address + part, host_address + part, size - part

    def read(self, host_address: int, address: int, size: int) -> None:
        while size > 0:
            offset = address & (LINE_SIZE - 1)
            part = min(size, LINE_SIZE - offset)
            line = self._line_at(address - offset)
            if not line.complete:
                self._fetch(line)
            _copy(host_address, line.pinned + offset, part)
            address, host_address, size = address + part, host_address + part, size - part

    def empty(self) -> None:
        """Afterwards the device's memory is up to date, and may be reached in other ways."""
        self._wait_for_uploads()
        if self._lines:
            stream = self._context.stream()
            if self._send_all(stream):
                stream.wait()

    def before_kernel(self, stream: Stream) -> None:
        """Like `empty`, but the stream's own order spares the kernel a wait."""
        self._wait_for_uploads()
        if self._lines and self._send_all(stream):
            self._context.record(self._uploads_done, stream)
            self._uploading = stream
        self.other_users += 1

    def after_kernel(self, stream: Stream) -> None:
        self.other_users -= 1
        if self._uploading is stream:
            self._uploading = None

    def _wait_for_uploads(self) -> None:
        """Those that went ahead of another thread's kernel."""
        if self._uploading is not None:
            self._context.wait_for(self._uploads_done)
            self._uploading = None

    def _line_at(self, address: int) -> _Line:
        line = self._lines.get(address)
        if line is None:
            self._wait_for_uploads()
            if not self._unused:
                self._make_room()
            line = self._lines[address] = self._unused.pop()
            line.address = address
            line.complete = False
        return line

    def _make_room(self) -> None:
        if self._line_count == _MOST_LINES:
            self.empty()
            return
        pinned = self._context.pinned(_LINES_PER_BATCH * LINE_SIZE)
        self._unused = [_Line(pinned + n * LINE_SIZE) for n in range(_LINES_PER_BATCH)]
        self._line_count += _LINES_PER_BATCH

    def _note_written(self, line: _Line, begin: int, end: int) -> None:
        written = line.written
        may_span_gaps = line.complete and not self.other_users
        if written and (may_span_gaps or (begin <= written[-1] and written[-2] <= end)):
            written[-2] = min(written[-2], begin)
            written[-1] = max(written[-1], end)
        else:
            written.append(begin)
            written.append(end)

    def _fetch(self, line: _Line) -> None:
        stream = self._context.stream()
        _send(line, stream)
        stream.download(line.pinned, line.address, LINE_SIZE)
        stream.wait()
        line.complete = True

    def _send_all(self, stream: Stream) -> bool:
        sent = False
        for line in self._lines.values():
            sent = sent or len(line.written) > 0
            _send(line, stream)
            self._unused.append(line)
        self._lines.clear()
        return sent


def _send(line: _Line, stream: Stream) -> None:
    written = line.written
    for at in range(0, len(written), 2):
        begin = written[at]
        stream.upload(line.address + begin, line.pinned + begin, written[at + 1] - begin)
    written.clear()


def _copy(to: int, source: int, size: int) -> None:
    fault = calls.copy(to, source, size)
    if fault:
        raise BadAddress(fault - 1)
