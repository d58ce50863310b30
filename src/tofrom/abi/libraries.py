"""What an executable or shared library registers: device images, kernels and globals."""

from typing import Final

from tofrom.abi.marks import MAPPER_ENTRY
from tofrom.errors import UnsupportedError
from tofrom.native.access import Process
from tofrom.native.layout import PAGE_SIZE

REVERSE_OFFLOAD: Final = 0x2
UNIFIED_SHARED_MEMORY: Final = 0x8
REFERENCE_SUFFIX: Final = "_decl_tgt_ref_ptr"

_INDIRECT: Final = 0x8
_REQUIRES: Final = 0x10
_VIRTUAL_TABLE: Final = 0x20
_OPENMP: Final = 1

_MAX_IMAGES: Final = 256
_MAX_IMAGE_SIZE: Final = 1 << 32
_MAX_ENTRIES: Final = 1_000_000
_SEGMENT_HEADER_SIZE: Final = 56


class Symbol:
    """A kernel, global or indirect function: its host address, and its name in the image."""

    def __init__(self, name: str, address: int, size: int) -> None:
        self.name = name
        self.address = address
        self.size = size


class Image:
    def __init__(self, process: Process, begin: int, end: int) -> None:
        self._process = process
        self.begin = begin
        self.size = end - begin

    @property
    def machine(self) -> int:
        """The ELF machine number, or 0 for anything but ELF."""
        if self.size < 64 or self._process.read_word(self.begin) & 0xFFFFFFFF != 0x464C457F:
            return 0
        return self._process.read_word(self.begin + 16) >> 16 & 0xFFFF

    def require_whole(self) -> None:
        """The loader trusts an ELF file's headers, and crashes where they point past its end."""
        table, _, sizes, counts = self._process.read_words(self.begin + 32, 4)
        end = table + (counts & 0xFFFF) * _SEGMENT_HEADER_SIZE
        if sizes >> 48 != _SEGMENT_HEADER_SIZE or not 0 < table < end <= self.size:
            raise _damaged("a device image has no table of segments")
        for at in range(table, end, _SEGMENT_HEADER_SIZE):
            _, offset, _, _, size = self._process.read_words(self.begin + at, 5)
            if size and not 0 <= offset < offset + size <= self.size:
                raise _damaged("a device image is cut short")


class Library:
    def __init__(self, process: Process, registration: int) -> None:
        self._process = process
        self.kernels: list[Symbol] = []
        self.variables: list[Symbol] = []
        self.functions: list[Symbol] = []
        self.mappers: list[tuple[int, int]] = []  # a derived type, and its default mapper
        self.requirements = 0
        count, images, first, end = self._process.read_words(registration, 4)
        self.images = _read_images(self._process, images, count & 0xFFFFFFFF)
        if first != end:
            _require_readable(
                self._process, "the offload entries", first, end - first, 56 * _MAX_ENTRIES
            )
            self._read_entries(first, end)

    def _read_entries(self, first: int, end: int) -> None:
        zero, second = self._process.read_words(first, 2) if end - first >= 16 else (0, 0)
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
                _, header, address, name, size, data = self._process.read_words(at, 6)
                if header >> 16 & 0xFFFF == _OPENMP:
                    self._add(header >> 32, _symbol(self._process, name, address, size), data)
            else:
                address, name, size, last = self._process.read_words(at, 4)
                self._add(
                    last & 0xFFFFFFFF, _symbol(self._process, name, address, size), last >> 32
                )

    def _add(self, flags: int, symbol: Symbol, data: int) -> None:
        if flags & _REQUIRES:
            self.requirements |= data
        elif flags & MAPPER_ENTRY:
            self.mappers.append((symbol.address, data))
        elif flags & _INDIRECT:
            self.functions.append(symbol)
        elif symbol.size == 0:
            self.kernels.append(symbol)
        elif not flags & _VIRTUAL_TABLE:
            self.variables.append(symbol)


def _read_images(process: Process, table: int, count: int) -> list[Image]:
    _require_readable(process, "the list of device images", table, 32 * count, 32 * _MAX_IMAGES)
    images = [
        Image(process, *process.read_words(table + 32 * number, 2)) for number in range(count)
    ]
    for image in images:
        _require_readable(process, "a device image", image.begin, image.size, _MAX_IMAGE_SIZE)
    return images


def _symbol(process: Process, name: int, address: int, size: int) -> Symbol:
    _require_readable(process, "an offload entry's name", name, 1, 1)
    if size < 0:
        raise _damaged("an offload entry has an impossible size")
    return Symbol(process.read_string(name), address, size)


def _require_readable(process: Process, what: str, begin: int, size: int, limit: int) -> None:
    if not 0 <= size <= limit:
        raise _damaged(f"the size of {what} is impossible")
    pages = range(begin & -PAGE_SIZE, begin + size, PAGE_SIZE) if size else ()
    if any(process.try_read(page, 1) is None for page in pages):
        raise _damaged(f"the program's memory does not hold {what}")


def _damaged(defect: str) -> UnsupportedError:
    return UnsupportedError(f"{defect}; the program is damaged, or not from LLVM 19 to 23")
