"""Access to the program's process, as an object that can be handed to whoever needs it.

The bridge to C exists only inside a running program. Packages that are given a `Process` in place
of importing the bridge can be imported, and tested, in plain Python.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from tofrom.native.layout import CALL_QUICK


class Process:
    """`bridge` has the functions that bridge.pyi describes.

    Compiled code frees a local after its last use, so use a buffer again after its address.
    """

    def __init__(self, bridge: Any) -> None:
        self.bind: Final[Callable[[str, int], Callable[..., int]]] = bridge.bind
        self.read_word: Final[Callable[[int], int]] = bridge.read_word
        self.read_words: Final[Callable[[int, int], list[int]]] = bridge.read_words
        self.read_columns: Final[Callable[[int, int, int], list[int]]] = bridge.read_columns
        self.copy_columns: Final[Callable[[int, int, int], bytes]] = bridge.copy_columns
        self.write_words: Final[Callable[[int, list[int]], None]] = bridge.write_words
        self.read_string: Final[Callable[[int], str]] = bridge.read_string
        self.address_of: Final[Callable[[bytes | bytearray], int]] = bridge.address_of
        self.run_mapper: Final = self.function("tofrom_run_mapper")
        self._peek = self.function("tofrom_peek")
        self._file_at = self.function("tofrom_file_at")

    def function(self, name: str) -> Callable[..., int]:
        """A C function that returns quickly. It takes and returns integers."""
        return self.bind(name, CALL_QUICK)

    def try_read(self, address: int, size: int) -> bytes | None:
        """None if any of the bytes is not readable."""
        buffer = bytearray(size)
        return None if self._peek(self.address_of(buffer), address, size) else bytes(buffer)

    def is_writable(self, address: int) -> bool:
        """It finds out by writing back the byte that is there."""
        byte = self.try_read(address, 1)
        return byte is not None and not self._peek(address, self.address_of(byte), len(byte))

    def file_at(self, address: int) -> tuple[int, str] | None:
        """The load bias and path of the file that holds an address. The program's path is empty."""
        found = bytearray(16)
        if not self._file_at(address, self.address_of(found)):
            return None
        bias, path = memoryview(found).cast("q")
        return bias, self.read_string(path)
