"""What the compiler commands record about each source file: `tofrom_module` in native/."""

from collections.abc import Iterator
from typing import Final

from tofrom.abi.libraries import Symbol
from tofrom.native import calls
from tofrom.native.bridge import read_string, read_words

_CHECKED: Final = 1


class Module:
    def __init__(self, address: int) -> None:
        header, self.requirements, self._count, self._table, self.next = read_words(address, 5)
        self.checked = header >> 32 & _CHECKED != 0

    def variables(self) -> list[Symbol]:
        words = read_words(self._table, 3 * self._count)
        return [
            Symbol(read_string(words[at + 2]), words[at], words[at + 1])
            for at in range(0, len(words), 3)
        ]


def loaded_modules() -> Iterator[Module]:
    address = calls.modules()
    while address:
        module = Module(address)
        yield module
        address = module.next
