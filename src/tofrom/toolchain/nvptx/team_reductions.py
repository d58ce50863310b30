"""A `teams` reduction that only one of several `distribute` loops adds to.

Flang combines the teams' results after each of the loops. A kernel has one buffer for that, so
teams that are at different loops spoil each other's results. The other loops add nothing, so we
leave their combining out.
"""

from tofrom.toolchain.instrument.launches import element_stores
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_REDUCE = "__kmpc_nvptx_teams_reduce_nowait_v2"
_LIST = 4


def drop_idle(module: Module) -> None:
    for call in module.calls_to(_REDUCE):
        stores = element_stores(call.operand(_LIST)).values()
        if stores and all(map(_is_idle, stores)):
            call.replace_with(module.i32(0))  # That is the answer for a thread without a result.
            call.erase()


def _is_idle(listing: Value) -> bool:
    """The variable gets its starting value, and its address goes only into the list of results."""
    variable = listing.operand(0)
    others = [each for each in variable.users() if each != listing and each.opcode != Opcode.LOAD]
    if variable.opcode != Opcode.ALLOCA or len(others) != 1:
        return False
    return others[0].opcode == Opcode.STORE and others[0].operand(1) == variable
