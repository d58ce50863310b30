"""Asking the program's own MPI library, which also says whose handles and constants it has."""

from __future__ import annotations

from typing import Final, NamedTuple

from tofrom.native.access import Process
from tofrom.native.mpi_routines import QUERIES

_VERSION_ROOM: Final = 8192
_WORDS_OF_ANSWERS: Final = 4


class Abi(NamedTuple):
    """A handle is a number, or the name of the variable whose address it is."""

    handle_size: int
    status_size: int
    nobody: int  # MPI_PROC_NULL
    root: int
    cartesian: int
    graph: int
    self_communicator: int | str
    byte: int | str
    null_type: int | str
    no_operation: int | str


_STANDARD: Final = Abi(8, 32, -3, -4, 211, 212, 0x102, 0x247, 0x200, 0x3D)
_MPICH: Final = Abi(4, 20, -1, -3, 2, 1, 0x44000001, 0x4C00010D, 0x0C000000, 0x5800000E)
_OPEN_MPI: Final = Abi(8, 24, -2, -4, 1, 2, *QUERIES[-4:])
# How each library names itself. Those after MPICH have promised to keep its binary interface.
_FAMILIES: Final = {
    "Open MPI": _OPEN_MPI,
    "MPICH": _MPICH,
    "MVAPICH": _MPICH,
    "Intel(R) MPI": _MPICH,
}


class UnknownLibrary(Exception):
    """Its argument is what the library calls itself."""


class Library:
    """`symbols` is the address of an array that has the address of each of QUERIES, or null."""

    def __init__(self, process: Process, symbols: int) -> None:
        self._process = process
        self._symbols = dict(zip(QUERIES, process.read_words(symbols, len(QUERIES)), strict=True))
        self._call = process.function("tofrom_ask_mpi")
        self._storage = bytearray(8 * _WORDS_OF_ANSWERS)
        self._answers = process.address_of(self._storage)
        self.abi: Final = self._identify()

    def _identify(self) -> Abi:
        version = self._version()
        abi = next((abi for name, abi in _FAMILIES.items() if name in version), None)
        if self._symbols["PMPI_Abi_get_version"] and self.integers("Abi_get_version", 2)[0] > 0:
            abi = _STANDARD
        needed = [name for name in QUERIES if name.startswith("PMPI") and "Abi" not in name]
        needed += [each for each in abi or () if isinstance(each, str)]
        if abi is None or not all(self._symbols[name] for name in needed):
            raise UnknownLibrary(" ".join(version.strip().partition("\n")[0].split())[:60])
        return abi

    def _version(self) -> str:
        if not self._symbols["PMPI_Get_library_version"]:
            return ""
        text = bytearray(_VERSION_ROOM + 1)
        self.call("Get_library_version", self._process.address_of(text), self._answers)
        return text.partition(b"\0")[0].decode(errors="replace")

    def constant(self, handle: int | str) -> int:
        return self._symbols[handle] if isinstance(handle, str) else handle

    def handle(self, word: int) -> int:
        """From a register, whose upper half may hold anything."""
        return as_int(word) if self.abi.handle_size == 4 else word

    def call(self, routine: str, *arguments: int) -> int:
        return as_int(self._call(self._symbols[f"PMPI_{routine}"], *arguments))

    def words(self, routine: str, count: int, *arguments: int) -> list[int]:
        """The answers of a routine whose last `count` parameters point to them."""
        self._process.write_words(self._answers, [0] * _WORDS_OF_ANSWERS)
        self.call(routine, *arguments, *range(self._answers, self._answers + 8 * count, 8))
        return self._process.read_words(self._answers, count)

    def integers(self, routine: str, count: int, *arguments: int) -> list[int]:
        return [as_int(word) for word in self.words(routine, count, *arguments)]

    def integer(self, routine: str, *arguments: int) -> int:
        return self.integers(routine, 1, *arguments)[0]

    def bytes_received(self, status: int, *, is_of_file: bool) -> int:
        """Open MPI does not fill in whether a file's request was cancelled."""
        if not is_of_file and self.integer("Test_cancelled", status):
            return 0
        return max(self.words("Get_elements_x", 1, status, self.constant(self.abi.byte))[0], 0)

    def neighbours(self, communicator: int) -> tuple[list[bool], list[bool]]:
        """For each source and each destination, whether there is a process."""
        topology = self.integer("Topo_test", communicator)
        if topology == self.abi.cartesian:
            axes = range(self.integer("Cartdim_get", communicator))
            ranks = [n for at in axes for n in self.integers("Cart_shift", 2, communicator, at, 1)]
            both = [rank != self.abi.nobody for rank in ranks]
            return both, both
        if topology == self.abi.graph:
            rank = self.integer("Comm_rank", communicator)
            both = [True] * self.integer("Graph_neighbors_count", communicator, rank)
            return both, both
        if topology < 0:  # the call is about to fail
            return [], []
        sources, destinations, _ = self.integers("Dist_graph_neighbors_count", 3, communicator)
        return [True] * sources, [True] * destinations


def as_int(word: int) -> int:
    """The low half of a word, as C's `int`."""
    return (word + 0x8000_0000 & 0xFFFF_FFFF) - 0x8000_0000
