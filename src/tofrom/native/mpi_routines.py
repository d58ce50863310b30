"""What each MPI routine reads and writes, from the MPI 4.1 standard.

The build turns this table into the functions that libtofrom.so puts in front of the program's MPI
(see header.py and host/mpi.c), and tofrom.libraries.mpi interprets it.
"""

from collections.abc import Iterator
from typing import Final, NamedTuple

READS: Final = 1
WRITES: Final = 2

# Which ranks use a buffer. The others may pass anything for it, its count and its type.
EVERY: Final = "every rank"
ROOT: Final = "the root"
LEAVES: Final = "all but the root"
MEMBERS: Final = "all, but on an intercommunicator not the root's group"
LATER: Final = "all but rank 0"
EARLIER: Final = "all but the last rank"
OPERATES: Final = "unless the operation is MPI_NO_OP"

# How many blocks of `length` elements a buffer holds. `length` may be an array, as may `type`.
ONE: Final = "one"
PEERS: Final = "one for each rank of the remote group"
GROUP: Final = "one for each rank of the local group, without gaps"
SHARE: Final = "one, of this rank's count"
SOURCES: Final = "one for each neighbour that sends"
DESTINATIONS: Final = "one for each neighbour that receives"

# What MPI_IN_PLACE for one buffer means for the other.
HOLDS_INPUT: Final = "it is read as the missing one would be"
KEEPS_OWN: Final = "this rank's block is not touched"
SENDS_OWN: Final = "this rank's block is read, not written"
EXCHANGES: Final = "the other ranks' blocks are read too"

# When a routine is done with its buffers.
BLOCKING: Final = "blocking"
IMMEDIATE: Final = "immediate"  # when its request completes
PERSISTENT: Final = "persistent"  # likewise, after each start
ONE_SIDED: Final = "one-sided"  # when its window is next synchronised
SPLIT: Final = "split"  # when the matching routine ends it, on the same file
# Routines of other kinds.
ENDS_SPLIT: Final = "ends a split collective"
EXPOSES: Final = "exposes"
SYNCHRONIZES: Final = "synchronizes"
FREES_WINDOW: Final = "frees a window"
FREES_TYPE: Final = "frees a type"
TAKES_ADDRESS: Final = "takes an address"

# The symbols that Python asks the library about. The last four are Open MPI's handles.
QUERIES: Final = (
    *("PMPI_Type_size_x", "PMPI_Type_get_extent", "PMPI_Type_get_true_extent", "PMPI_Unpack"),
    *("PMPI_Get_library_version", "PMPI_Abi_get_version", "PMPI_Get_elements_x"),
    *("PMPI_Test_cancelled", "PMPI_Comm_rank", "PMPI_Comm_size", "PMPI_Comm_remote_size"),
    *("PMPI_Comm_test_inter", "PMPI_Topo_test", "PMPI_Cartdim_get", "PMPI_Cart_shift"),
    *("PMPI_Graph_neighbors_count", "PMPI_Dist_graph_neighbors_count"),
    *("ompi_mpi_comm_self", "ompi_mpi_byte", "ompi_mpi_datatype_null", "ompi_mpi_op_no_op"),
)


class Buffer(NamedTuple):
    """Its fields name parameters. Nothing is moved if `peer` is MPI_PROC_NULL."""

    access: int
    address: str
    length: str = ""  # or else one element
    type: str = ""  # or else the routine only passes the address on
    users: str = EVERY
    blocks: str = ONE
    offsets: str = ""  # in elements, or in bytes where each block has a type of its own
    peer: str = ""


class Routine(NamedTuple):
    name: str
    parameters: list[str]
    buffers: tuple[Buffer, ...]
    kind: str = BLOCKING
    in_place: str = ""

    @property
    def is_large(self) -> bool:
        """Whether its counts have 64 bits."""
        return self.name.endswith("_c")

    @property
    def is_plain(self) -> bool:
        """Whether every rank gives a valid count and type for each buffer, which is one block."""
        simple = all(each.blocks == ONE and each.length and each.type for each in self.buffers)
        return simple and self.kind in (BLOCKING, IMMEDIATE) and "win" not in self.parameters

    @property
    def has_short_receive(self) -> bool:
        """Whether its status tells how much was received. That of MPICH's Isendrecv does not."""
        name = self.name.lower()
        return ("recv" in name or name.startswith("file_")) and not name.startswith("isendrecv")

    def position(self, name: str) -> int:
        return self.parameters.index(name) if name in self.parameters else -1


def _point_to_point() -> Iterator[Routine]:
    sent = Buffer(READS, "buf", "count", "type", peer="dest")
    received = Buffer(WRITES, "buf", "count", "type", peer="source")
    for mode in ("Send", "Bsend", "Ssend", "Rsend"):
        yield from _three_forms(mode, "buf count type dest tag comm", sent, options="")
    yield from _three_forms("Recv", "buf count type source tag comm status", received, options="")
    yield from _two_forms("Mrecv", "buf count type message status", received._replace(peer=""))
    yield from _two_forms(
        "Sendrecv",
        "buf count type dest sendtag recvbuf recvcount recvtype source recvtag comm status",
        sent,
        Buffer(WRITES, "recvbuf", "recvcount", "recvtype", peer="source"),
    )
    yield from _two_forms(
        "Sendrecv_replace", "buf count type dest sendtag source recvtag comm status", sent, received
    )


def _collectives() -> Iterator[Routine]:
    def send(users: str = EVERY, blocks: str = ONE, form: str = "") -> Buffer:
        return _block(READS, "send", users, blocks, form)

    def receive(users: str = EVERY, blocks: str = ONE, form: str = "") -> Buffer:
        return _block(WRITES, "recv", users, blocks, form)

    def moving(name: str, sent: Buffer, received: Buffer, in_place: str = "") -> Iterator[Routine]:
        words = [
            word
            for each in (sent, received)
            for word in (each.address, each.length, each.offsets, each.type)
        ]
        words += ["root"] * (ROOT in (sent.users, received.users))
        return _three_forms(name, " ".join([*words, "comm"]), sent, received, in_place=in_place)

    for v in ("", "v"):
        yield from moving(f"Gather{v}", send(MEMBERS), receive(ROOT, PEERS, v), KEEPS_OWN)
        yield from moving(f"Scatter{v}", send(ROOT, PEERS, v), receive(MEMBERS), KEEPS_OWN)
        yield from moving(f"Allgather{v}", send(), receive(EVERY, PEERS, v), SENDS_OWN)
        yield from moving(f"Neighbor_allgather{v}", send(), receive(EVERY, SOURCES, v))
    for v in ("", "v", "w"):
        yield from moving(
            f"Alltoall{v}", send(EVERY, PEERS, v), receive(EVERY, PEERS, v), EXCHANGES
        )
        yield from moving(
            f"Neighbor_alltoall{v}", send(EVERY, DESTINATIONS, v), receive(EVERY, SOURCES, v)
        )
    yield from _three_forms(
        "Bcast",
        "buf count type root comm",
        Buffer(READS, "buf", "count", "type", ROOT),
        Buffer(WRITES, "buf", "count", "type", LEAVES),
    )


def _block(access: int, side: str, users: str, blocks: str, form: str) -> Buffer:
    """`form` is the letter that ends the routine's name, if its blocks differ."""
    count = f"{side}counts" if form else f"{side}count"
    type_ = f"{side}types" if form == "w" else f"{side}type"
    return Buffer(access, f"{side}buf", count, type_, users, blocks, form and f"{side}offsets")


def _reductions() -> Iterator[Routine]:
    for name, count, senders, receivers, blocks in (
        ("Reduce", "count", MEMBERS, ROOT, (ONE, ONE)),
        ("Allreduce", "count", EVERY, EVERY, (ONE, ONE)),
        ("Scan", "count", EVERY, EVERY, (ONE, ONE)),
        ("Exscan", "count", EARLIER, LATER, (ONE, ONE)),
        ("Reduce_scatter_block", "count", EVERY, EVERY, (GROUP, ONE)),
        ("Reduce_scatter", "counts", EVERY, EVERY, (GROUP, SHARE)),
    ):
        yield from _three_forms(
            name,
            f"sendbuf recvbuf {count} type op {'root' * (receivers == ROOT)} comm",
            Buffer(READS, "sendbuf", count, "type", senders, blocks[0]),
            Buffer(WRITES, "recvbuf", count, "type", receivers, blocks[1]),
            in_place=HOLDS_INPUT,
        )


def _one_sided() -> Iterator[Routine]:
    origin = Buffer(READS, "buf", "count", "type", peer="rank")
    result = Buffer(WRITES, "result", "resultcount", "resulttype", peer="rank")
    operand = origin._replace(users=OPERATES)
    target = "rank offset targetcount targettype"
    buffers: tuple[Buffer, ...]
    for name, words, buffers in (
        ("Put", target, (origin,)),
        ("Get", target, (origin._replace(access=WRITES),)),
        ("Accumulate", f"{target} op", (origin,)),
        ("Get_accumulate", f"result resultcount resulttype {target} op", (operand, result)),
    ):
        parameters = f"buf count type {words} win".split()
        yield from _with_large(Routine(name, parameters, buffers, ONE_SIDED))
        yield from _with_large(
            Routine(f"R{name.lower()}", [*parameters, "request"], buffers, IMMEDIATE)
        )
    single, fetched = origin._replace(length=""), result._replace(length="", type="type")
    for name, words, buffers in (
        ("Fetch_and_op", "buf result type rank offset op", (operand._replace(length=""), fetched)),
        (
            "Compare_and_swap",
            "buf compare result type rank offset",
            (single, single._replace(address="compare"), fetched),
        ),
    ):
        yield Routine(name, f"{words} win".split(), buffers, ONE_SIDED)


def _windows() -> Iterator[Routine]:
    base = (Buffer(0, "base"),)
    yield from _with_large(
        _routine("Win_create", "base size unit info comm created", base, EXPOSES)
    )
    for name in ("Win_allocate", "Win_allocate_shared"):
        yield from _with_large(_routine(name, "size unit info comm base_at created", (), EXPOSES))
    yield from _with_large(
        _routine("Win_shared_query", "win rank size_at unit_at base_at", (), EXPOSES)
    )
    yield _routine("Win_attach", "win base size", base, EXPOSES)
    yield _routine("Win_detach", "win base", base, EXPOSES)
    yield _routine("Win_free", "freed", (), FREES_WINDOW)
    for name in ("fence", "unlock", "flush", "flush_local"):
        yield _routine(f"Win_{name}", "number win", (), SYNCHRONIZES)
    for name in ("unlock_all", "flush_all", "flush_local_all", "complete", "wait", "test", "sync"):
        yield _routine(f"Win_{name}", "win", (), SYNCHRONIZES)


def _files() -> Iterator[Routine]:
    for verb, access in (("read", WRITES), ("write", READS)):
        buffers = (Buffer(access, "buf", "count", "type"),)
        for form in ("", "_all", "_at", "_at_all", "_shared", "_ordered"):
            name, words = f"File_{verb}{form}", f"file {'offset' * ('_at' in form)} buf count type"
            yield from _with_large(_routine(name, f"{words} status", buffers))
            if form != "_ordered":
                yield from _with_large(
                    _routine(f"File_i{verb}{form}", f"{words} request", buffers, IMMEDIATE)
                )
            if form.endswith(("_all", "_ordered")):
                yield from _with_large(_routine(f"{name}_begin", words, buffers, SPLIT))
                yield _routine(f"{name}_end", "file buf status", (Buffer(0, "buf"),), ENDS_SPLIT)


def _others() -> Iterator[Routine]:
    given, filled = Buffer(READS, "buf", "count", "type"), Buffer(WRITES, "buf", "count", "type")
    both = (given._replace(address="input"), given, filled)
    packed = "packed size position"
    for routine in (
        _routine("Reduce_local", "input buf count type op", both),
        _routine("Pack", f"buf count type {packed} comm", (given, Buffer(WRITES, "packed"))),
        _routine("Unpack", f"{packed} buf count type comm", (Buffer(READS, "packed"), filled)),
    ):
        yield from _with_large(routine)
    for name in ("Psend_init", "Precv_init", "Get_address"):
        yield _routine(name, "buf", (Buffer(0, "buf"),), TAKES_ADDRESS)
    yield _routine("Type_free", "freed", (), FREES_TYPE)


def _routine(name: str, words: str, buffers: tuple[Buffer, ...], kind: str = BLOCKING) -> Routine:
    return Routine(name, words.split(), buffers, kind)


def _with_large(routine: Routine) -> Iterator[Routine]:
    yield routine
    yield routine._replace(name=f"{routine.name}_c")


def _two_forms(name: str, words: str, *buffers: Buffer, in_place: str = "") -> Iterator[Routine]:
    immediate = [*words.removesuffix(" status").split(), "request"]
    yield from _with_large(Routine(name, words.split(), buffers, BLOCKING, in_place))
    yield from _with_large(Routine(f"I{name.lower()}", immediate, buffers, IMMEDIATE, in_place))


def _three_forms(
    name: str, words: str, *buffers: Buffer, in_place: str = "", options: str = "info"
) -> Iterator[Routine]:
    yield from _two_forms(name, words, *buffers, in_place=in_place)
    persistent = f"{words.removesuffix(' status')} {options} request".split()
    yield from _with_large(Routine(f"{name}_init", persistent, buffers, PERSISTENT, in_place))


ROUTINES: Final = [
    routine
    for family in (
        _point_to_point,
        _collectives,
        _reductions,
        _one_sided,
        _windows,
        _files,
        _others,
    )
    for routine in family()
]
