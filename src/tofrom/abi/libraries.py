"""What an executable or shared library registers: device images, kernels and globals."""

from typing import Final

from tofrom.errors import UnsupportedError
from tofrom.native.bridge import read_string, read_word, read_words

REVERSE_OFFLOAD: Final = 0x2
UNIFIED_SHARED_MEMORY: Final = 0x8
REFERENCE_SUFFIX: Final = "_decl_tgt_ref_ptr"

_INDIRECT: Final = 0x8
_REQUIRES: Final = 0x10
_VIRTUAL_TABLE: Final = 0x20
_OPENMP: Final = 1


class Symbol:
    """A kernel, global or indirect function: its host address, and its name in the image."""

    def __init__(self, name: str, address: int, size: int) -> None:
        self.name = name
        self.address = address
        self.size = size


class Image:
    def __init__(self, begin: int, end: int) -> None:
        self.begin = begin
        self.size = end - begin

    @property
    def machine(self) -> int:
        """The ELF machine number, or 0 for anything but ELF."""
        if self.size < 64 or read_word(self.begin) & 0xFFFFFFFF != 0x464C457F:
            return 0
        return read_word(self.begin + 16) >> 16 & 0xFFFF


class Library:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.kernels: list[Symbol] = []
        self.variables: list[Symbol] = []
        self.functions: list[Symbol] = []
        self.requirements = 0
        count, images, first, end = read_words(descriptor, 4)
        self.images = [Image(*read_words(images + 32 * n, 2)) for n in range(count & 0xFFFFFFFF)]
        if first < end:
            self._read_entries(first, end)

    def _read_entries(self, first: int, end: int) -> None:
        zero, second = read_words(first, 2)
        # Release 19 has a name's address in the second word; later ones a version and a kind.
        versioned = zero == 0 and second & 0xFFFFFFFF < 0x100000 and second & 0xFFFF < 0x100
        if versioned and second & 0xFFFF != 1:
            raise UnsupportedError(
                f"offload entries of version {second & 0xFFFF} are unknown; use LLVM 19 to 23"
            )
        step = 56 if versioned else 32
        if (end - first) % step:
            raise UnsupportedError("the offload entries have an unknown layout; use LLVM 19 to 23")
        for at in range(first, end, step):
            if versioned:
                _, header, address, name, size, data = read_words(at, 6)
                if header >> 16 & 0xFFFF == _OPENMP:
                    self._add(header >> 32, Symbol(read_string(name), address, size), data)
            else:
                address, name, size, last = read_words(at, 4)
                self._add(last & 0xFFFFFFFF, Symbol(read_string(name), address, size), last >> 32)

    def _add(self, flags: int, symbol: Symbol, data: int) -> None:
        if flags & _REQUIRES:
            self.requirements |= data
        elif flags & _INDIRECT:
            self.functions.append(symbol)
        elif symbol.size == 0:
            self.kernels.append(symbol)
        elif not flags & _VIRTUAL_TABLE:
            self.variables.append(symbol)
