"""Made by bridge.c, inside a program that runs on tofrom. Words are signed 64-bit integers."""

from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")

OWNS_INTERPRETER: int

def bind(name: str, mode: int, /) -> Callable[..., int]:
    """A C function of up to eight words. `mode` is one of layout.py's CALL values."""

def under_loader(function: Callable[[], _T], /) -> _T:
    """Call a function that needs the dynamic loader. Other threads may enter the runtime first."""

def read_word(address: int, /) -> int: ...
def read_words(address: int, count: int, /) -> list[int]: ...
def read_columns(address: int, width: int, height: int, /) -> list[int]:
    """Read `width` pointers to arrays, and return their words row by row. Null gives zeros."""

def copy_columns(address: int, width: int, height: int, /) -> bytes:
    """The same words, in a form that is quick to compare."""

def write_words(address: int, words: list[int], /) -> None: ...
def read_string(address: int, /) -> str: ...
def address_of(buffer: bytes | bytearray, /) -> int: ...
