"""Where host objects begin and end."""

from __future__ import annotations

from typing import Final

from tofrom.abi.libraries import Symbol
from tofrom.abi.modules import loaded_modules
from tofrom.mapping.ranges import RangeIndex, Span
from tofrom.native import calls
from tofrom.native.bridge import read_words

GLOBAL: Final = "global"
STACK: Final = "stack"
HEAP: Final = "heap"


class HostObject(Span):
    def __init__(self, kind: str, begin: int, end: int, name: str = "") -> None:
        self.begin = begin
        self.end = end
        self.kind = kind
        self.name = name


class _Globals:
    """The globals that the compiler commands recorded, as of some change to the loaded files."""

    def __init__(self) -> None:
        self.changes = 0
        self.index: RangeIndex[HostObject] = RangeIndex()

    def containing(self, address: int) -> HostObject | None:
        changes = calls.module_changes()
        if changes != self.changes:
            self.changes = changes
            self.index = RangeIndex()
            for module in loaded_modules():
                for symbol in module.variables():
                    self._add(symbol)
        return self.index.containing(address)

    def _add(self, symbol: Symbol) -> None:
        """Files may disagree on the size of a common block, and the linker takes the largest."""
        found = HostObject(GLOBAL, symbol.address, symbol.address + symbol.size, symbol.name)
        for other in self.index.overlapping(found.begin, found.end):
            self.index.remove(other)
            found.begin = min(found.begin, other.begin)
            found.end = max(found.end, other.end)
        self.index.add(found)


_globals: Final = _Globals()


def global_at(address: int, *, or_symbol: bool) -> Symbol | None:
    """`or_symbol` falls back on the symbol table, for files built by plain Clang or Flang."""
    found = _globals.containing(address)
    if found is not None:
        return Symbol(found.name, found.begin, found.end - found.begin)
    if not or_symbol:
        return None
    from tofrom.explain.places import symbol_at

    return symbol_at(address)


def is_global(address: int) -> bool:
    return _globals.containing(address) is not None


def object_at(address: int) -> HostObject | None:
    """A recorded global, or a stack object of the calling thread."""
    found = calls.stack_object(address)
    if found:
        words = read_words(found, 2)
        return HostObject(STACK, words[0], words[0] + words[1])
    return _globals.containing(address)
