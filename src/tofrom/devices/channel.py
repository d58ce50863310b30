"""The host's end of a channel to a device's server thread; see native/device/channel.h."""

from __future__ import annotations

from typing import Final

COUNT: Final = 64
SIZE: Final = 16384
MAX_ARGUMENTS: Final = 1024

# States
DONE: Final = 2
EVENT: Final = 3

# Operations
RUN: Final = 0
LOAD: Final = 1
UNLOAD: Final = 2
FIND: Final = 3
COPY: Final = 4
FILL: Final = 5
MAP_PAGES: Final = 6

# Offsets
RESULT: Final = 8
OUTPUT_SIZE: Final = 16
REQUEST: Final = 24
ARGUMENTS: Final = 40
LAST_EVENT: Final = ARGUMENTS + 8 * MAX_ARGUMENTS


def words_of(text: str) -> list[int]:
    """A C string, as arguments."""
    encoded = text.encode(errors="surrogateescape") + b"\0"
    return [int.from_bytes(encoded[at : at + 8], "little") for at in range(0, len(encoded), 8)]
