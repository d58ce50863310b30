"""The parts of tofrom that import in plain Python, given a process through ctypes."""

import ctypes
import os
import signal
import struct

import pytest

from tofrom.native import RUNTIME_LIBRARY, layout
from tofrom.native.access import Process


class PlainBridge:
    """What native/bridge.pyi describes."""

    def __init__(self):
        self._library = ctypes.CDLL(RUNTIME_LIBRARY)

    def bind(self, name, mode):
        function = self._library[name]
        function.restype = ctypes.c_int64
        return lambda *words: function(*map(ctypes.c_int64, words))

    def read_word(self, address):
        return self.read_words(address, 1)[0]

    def read_words(self, address, count):
        self.bind("tofrom_note_reads", 0)(address, count)
        return list(struct.unpack(f"{count}q", ctypes.string_at(address, 8 * count)))

    def read_columns(self, address, width, height):
        columns = self.read_words(address, width)
        return [
            self.read_word(at + 8 * row) if at else 0 for row in range(height) for at in columns
        ]

    def copy_columns(self, address, width, height):
        columns = self.read_words(address, width)
        return b"".join(
            ctypes.string_at(at, 8 * height) if at else bytes(8 * height) for at in columns
        )

    def write_words(self, address, words):
        ctypes.memmove(address, struct.pack(f"{len(words)}q", *words), 8 * len(words))

    def read_string(self, address):
        return os.fsdecode(ctypes.string_at(address))

    def address_of(self, buffer):
        if isinstance(buffer, bytes):
            return ctypes.cast(buffer, ctypes.c_void_p).value
        return ctypes.addressof((ctypes.c_char * len(buffer)).from_buffer(buffer))


@pytest.fixture(scope="session")
def process():
    process = Process(PlainBridge())
    # Registering a checked file reserves the shadow.
    module = bytearray(struct.pack("II32x", layout.MODULE_VERSION, layout.MODULE_CHECKED))
    process.function("__tofrom_register_module")(process.address_of(module))
    # Naming an object follows pointers that may dangle.
    process.function("tofrom_catch_signal")(signal.SIGSEGV)
    yield process
    process.function("__tofrom_unregister_module")(process.address_of(module))


@pytest.fixture
def place(process):
    """`place(bytes, or a list of words)` gives the address of a copy that lasts for the test."""
    kept = []

    def put(content):
        if isinstance(content, list):
            content = struct.pack(f"{len(content)}q", *content)
        kept.append(bytearray(content + bytes(512)))
        return process.address_of(kept[-1])

    return put
