"""The host's ends of the channels that run kernels; see native/base/channel.h.

Everything here lets other threads into the runtime, so only a launch may use it.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Final

from tofrom.devices.traps import Trap, read_trap
from tofrom.native import layout, waiting
from tofrom.native.bridge import address_of, read_word, write_words
from tofrom.native.memory import THIS_PROCESS

_RETRY_MICROSECONDS: Final = 200


def trap_in(channel: int, state: int) -> Trap:
    """For a channel whose state is anything but done."""
    if state == layout.STATE_TRAPPED:
        return read_trap(THIS_PROCESS, channel + layout.CHANNEL_TRAP)
    return Trap(layout.TRAP_DIED)


class Output:
    """The file that a device's process prints into, which the host prints in its own turn."""

    def __init__(self, file: int, require_file: Callable[[], None]) -> None:
        self._file = file
        self._require_file = require_file
        self._printed = bytearray(8)  # C counts it, under the lock of the host's stream
        self._passed_on = 0  # all of these are out; another thread may be printing more

    def pass_on(self, size: int) -> None:
        if size > self._passed_on:
            self._require_file()
            waiting.pass_output_on(self._file, address_of(self._printed), size)
            self._passed_on = max(self._passed_on, size)

    def pass_all_on(self) -> None:
        self._require_file()
        self.pass_on(os.fstat(self._file).st_size)


class KernelChannels:
    """Channel 0 is not among them: it serves the requests that must not wait."""

    def __init__(
        self, first: int, start_server: Callable[[int, int], None], on_trap: Callable[[Trap], int]
    ) -> None:
        self.lifeline = -1
        self.output: Output | None = None
        self.closed = False
        self._first = first
        self._start_server = start_server
        self.on_trap = on_trap
        self._opened = 1
        self._idle: list[int] = []

    def run(self, request: list[int], tag: int) -> None:
        """Send a request, and answer its traps until it is done."""
        channel = self._idle.pop() if self._idle else self._open()
        write_words(channel + layout.CHANNEL_REQUEST, request)
        output = self.output
        while True:
            state = waiting.exchange(channel, self.lifeline)
            if self.closed:
                waiting.stay_for_good()
            if output is not None and state == layout.STATE_DEAD:
                output.pass_all_on()
            elif output is not None:
                output.pass_on(read_word(channel + layout.CHANNEL_OUTPUT_SIZE))
            if state == layout.STATE_DONE:
                break
            trap = trap_in(channel, state)
            trap.launch = tag
            write_words(channel + layout.CHANNEL_RESULT, [self.on_trap(trap)])
        self._idle.append(channel)

    def _open(self) -> int:
        while self._opened == layout.MAX_CHANNELS:
            waiting.sleep(_RETRY_MICROSECONDS)
            if self._idle:
                return self._idle.pop()
        channel = self._first + self._opened * layout.CHANNEL_SIZE
        self._start_server(self._opened, channel)
        self._opened += 1
        return channel
