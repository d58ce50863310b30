"""Made by bridge.c, inside a program that runs on tofrom. Words are signed 64-bit integers."""

from collections.abc import Callable

OWNS_INTERPRETER: int

def bind(name: str, mode: int, /) -> Callable[..., int]:
    """A C function of up to eight words. Mode 1 releases the GIL, and 2 the runtime's lock too."""

def read_word(address: int, /) -> int: ...
def read_words(address: int, count: int, /) -> list[int]: ...
def read_columns(address: int, width: int, height: int, /) -> list[int]:
    """Read `width` pointers to arrays, and return their words row by row. Null gives zeros."""

def copy_columns(address: int, width: int, height: int, /) -> bytes:
    """The same words, in a form that is quick to compare."""

def write_words(address: int, words: list[int], /) -> None: ...
def read_string(address: int, /) -> str: ...
def address_of(buffer: bytes | bytearray, /) -> int: ...
