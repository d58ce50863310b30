"""Assignments that only move a value about within a kernel's own storage.

A tile is often copied whole, with edges that nobody wrote and nobody will use. So such a load is
no read, but a piece of a copy, which pieces.py checks where it is used.
"""

from collections.abc import Iterator

from tofrom.toolchain.instrument.own_variables import ALLOCATORS, TAKE_LOCAL
from tofrom.toolchain.instrument.reads import MOVE_TAG, PIECE_TAG, READ_TAG
from tofrom.toolchain.instrument.scalars import receivers
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_SOURCES = (TAKE_LOCAL, "__tofrom_team_copy", "tofrom.team_copy", *ALLOCATORS)
_DERIVING = (Opcode.ELEMENT_POINTER, Opcode.PHI, Opcode.SELECT)


def count_as_copies(module: Module) -> None:
    own, move_tag = _own_addresses(module), module.metadata_kind(MOVE_TAG)
    moves = [
        load
        for address in own
        for load in address.users()
        if load.opcode == Opcode.LOAD
        and load.has_metadata(move_tag)
        and all(_stays_within(load, user, own) for user in load.users())
    ]
    module.untag(moves, READ_TAG)
    module.tag(moves, PIECE_TAG)


def _stays_within(load: Value, user: Value, own: set[Value]) -> bool:
    """A use in another block may never happen."""
    if user.opcode == Opcode.STORE and user.operand(0) == load:
        return user.operand(1) in own or user.operand(1).base.opcode == Opcode.ALLOCA
    return user.opcode in (Opcode.PHI, Opcode.SELECT) or user.block != load.block


def _own_addresses(module: Module) -> set[Value]:
    """Those that may lead into own storage, as far as this file shows."""
    waiting = [call for name in _SOURCES for call in module.calls_to(name)]
    found = set(waiting)
    while waiting:
        derived = set(_derived_from(waiting.pop())) - found
        found |= derived
        waiting += derived
    return found


def _derived_from(address: Value) -> Iterator[Value]:
    for user in address.users():
        if user.opcode in _DERIVING:
            yield user
        elif user.is_call:
            yield from receivers(user, address)
        elif user.opcode == Opcode.STORE and user.operand(0) == address:
            # Without optimisation, each pointer waits in a variable.
            holder = user.operand(1)
            if holder.opcode == Opcode.ALLOCA:
                yield from (each for each in holder.users() if each.opcode == Opcode.LOAD)
