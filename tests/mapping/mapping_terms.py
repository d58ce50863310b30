"""The terms in which tests speak to both our rules and the reference model.

Memory is a list with a value for each byte, and each value shows where it came from.
"""

from typing import NamedTuple

HOST = 0x1000
DEVICE = 0x100000
UNDEFINED = "undefined"


class PointerByte(NamedTuple):
    address: int
    number: int


def pointer_bytes(address):
    return [PointerByte(address, number) for number in range(8)]


def pointer_value(values):
    """The address that eight bytes hold, or 0 if they are no whole pointer."""
    address = getattr(values[0], "address", 0)
    return address if list(values) == pointer_bytes(address) else 0


def is_device_address(value):
    return isinstance(value, PointerByte) and value.address >= DEVICE // 2


class Clause(NamedTuple):
    """One list item. `words` holds its map type and modifiers.

    With a `pointer`, it is a section of what that points to; the pointer then holds `value`. The
    words `forced` and `older` ask for forced attachment and for the pointer-and-object form.
    """

    begin: int
    size: int
    words: frozenset[str]
    pointer: int = 0
    pointer_size: int = 8
    value: int = 0

    @property
    def addresses(self):
        return range(self.begin, self.begin + self.size)


def clause(begin, size, words="", **pointer):
    return Clause(begin, size, frozenset(words.replace("tofrom", "to from").split()), **pointer)
