"""The buffers of MPI calls: what is sent is output, and what is received is written."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tofrom.toolchain.instrument.site import Site
from tofrom.toolchain.ir.enumerations import ValueKind
from tofrom.toolchain.ir.values import Value

# As in native/library_hooks_mpi.c.
_RECEIVES = 1
_FORTRAN = 2
_HAS_PEER = 4
_ROOT_ONLY = 8
_EXCEPT_ROOT = 16
_PER_RANK = 32


class _Buffer(NamedTuple):
    """Positions among the arguments. The datatype always follows the length."""

    flags: int
    address: int
    length: int
    rank: int | None = None
    communicator: int | None = None


_SEND = _Buffer(_HAS_PEER, 0, 1, 3)
_RECEIVE = _Buffer(_HAS_PEER | _RECEIVES, 0, 1, 3)
_ROUTINES = {
    **dict.fromkeys(("send", "ssend", "bsend", "rsend"), (_SEND,)),
    "recv": (_RECEIVE,),
    "sendrecv": (_SEND, _Buffer(_HAS_PEER | _RECEIVES, 5, 6, 8)),
    "bcast": (_Buffer(_ROOT_ONLY, 0, 1, 3, 4), _Buffer(_EXCEPT_ROOT | _RECEIVES, 0, 1, 3, 4)),
    **dict.fromkeys(("allreduce", "scan"), (_Buffer(0, 0, 2), _Buffer(_RECEIVES, 1, 2))),
    "reduce": (_Buffer(0, 0, 2), _Buffer(_ROOT_ONLY | _RECEIVES, 1, 2, 5, 6)),
    "gather": (_Buffer(0, 0, 1), _Buffer(_ROOT_ONLY | _PER_RANK | _RECEIVES, 3, 4, 6, 7)),
    "scatter": (_Buffer(_ROOT_ONLY | _PER_RANK, 0, 1, 6, 7), _Buffer(_RECEIVES, 3, 4)),
    "allgather": (_Buffer(0, 0, 1), _Buffer(_PER_RANK | _RECEIVES, 3, 4, None, 6)),
    "alltoall": (_Buffer(_PER_RANK, 0, 1, None, 6), _Buffer(_PER_RANK | _RECEIVES, 3, 4, None, 6)),
}
# A non-blocking routine begins with the same parameters as its blocking twin.
_NAME = re.compile(r"MPI_I?(?P<c>[A-Za-z]+)|mpi_i?(?P<fortran>[a-z]+)(_f08)?_")


def action_for(name: str) -> Callable[[Site], None] | None:
    match = _NAME.fullmatch(name)
    if match and (buffers := _ROUTINES.get((match["c"] or match["fortran"]).lower())):
        return partial(_hook_buffers, buffers=buffers, fortran=bool(match["fortran"]))
    return None


def _hook_buffers(site: Site, buffers: tuple[_Buffer, ...], fortran: bool) -> None:
    def number(index: int | None) -> Value:
        if index is None:
            return site.module.i64(0)
        if fortran:
            integer = site.builder.load(site.module.integer_type(32), site.pointer(index))
            return site.builder.to_size(integer)
        return site.number(index)

    for buffer in buffers:
        address = site.pointer(buffer.address)
        if fortran and _is_marker(address.base):
            continue
        if buffer.flags & _RECEIVES:
            site.after()
        else:
            site.before()
        flags = site.module.i64(buffer.flags | _FORTRAN * fortran)
        indices = (buffer.length, buffer.length + 1, buffer.rank, buffer.communicator)
        site.hook("mpi_buffer", flags, address, *map(number, indices))


def _is_marker(variable: Value) -> bool:
    """In Fortran, MPI_IN_PLACE and MPI_BOTTOM are variables of the library's."""
    return variable.kind == ValueKind.GLOBAL and bool(
        re.search(r"mpi_fortran_|mpipriv|mpi_in_place|mpi_bottom", variable.name, re.IGNORECASE)
    )
