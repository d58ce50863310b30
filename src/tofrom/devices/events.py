"""What happened in the middle of the program's own code; see native/device/events.h."""

from typing import Final

from tofrom.native.bridge import read_words

DIED: Final = 0
SIGNAL: Final = 1
EXITED: Final = 2
HOST_FAULT: Final = 3
HOST_CALL: Final = 4
STALE_READ: Final = 5
UNDEFINED_READ: Final = 6
REWRITTEN: Final = 7
STALE_COPY: Final = 8
SPECIAL_READ: Final = 9
SPECIAL_WRITE: Final = 10
WATCHED_WRITE: Final = 11
GPU_FAULT: Final = 64  # only from devices/cuda; `detail` is the driver's status


class Event:
    """`frames` are return addresses, innermost first."""

    def __init__(self, kind: int) -> None:
        self.kind = kind
        self.address = 0
        self.size = 0
        self.detail = 0
        self.stack = 0
        self.frames: list[int] = []


def read_event(address: int) -> Event:
    words = read_words(address, 6)
    event = Event(words[0])
    event.address, event.size, event.detail, event.stack = words[1:5]
    event.frames = read_words(address + 48, words[5])
    return event
