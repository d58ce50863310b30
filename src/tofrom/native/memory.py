"""Reading and mapping this process's memory."""

import os
from typing import Final

from tofrom.native import bridge, calls
from tofrom.native.access import Process
from tofrom.native.bridge import address_of

THIS_PROCESS: Final = Process(bridge)

_READ_WRITE: Final = 0x3
_SHARED: Final = 0x1
_PRIVATE_ANONYMOUS: Final = 0x22
_NO_RESERVE: Final = 0x4000
_EXACTLY_THERE: Final = 0x100000  # MAP_FIXED_NOREPLACE


def map_memory(address: int, size: int, file: int = -1, offset: int = 0) -> int:
    """Map a file or fresh pages, at `address` or, for 0, anywhere. Returns 0 on failure."""
    flags = _NO_RESERVE | (_PRIVATE_ANONYMOUS if file < 0 else _SHARED)
    if address:
        flags |= _EXACTLY_THERE
    return max(calls.mmap(address, size, _READ_WRITE, flags, file, offset), 0)


def new_memory_file(name: str) -> int:
    """Pythons that were built for an old C library, as conda's are, lack os.memfd_create."""
    encoded = name.encode()
    file = calls.new_memory_file(address_of(encoded))
    if file < 0:
        raise OSError(-file, os.strerror(-file))
    return file


def round_up(size: int, unit: int) -> int:
    return (size + unit - 1) & -unit
