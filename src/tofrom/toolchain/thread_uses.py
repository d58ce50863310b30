"""Finding out whether a kernel's code can tell which of its team's threads runs an iteration."""

import enum
import re

from tofrom.toolchain.instrument.nowait import is_polling_read
from tofrom.toolchain.instrument.portability import is_portable
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.values import Value

_ASKING = re.compile(r"omp_get_(ancestor_)?thread_num_?$")
_WAITING = re.compile(r"omp_(set|test)(_nest)?_lock|__kmpc_(flush|omp_task|taskloop|doacross)")


class ThreadUse(enum.IntEnum):
    """Each includes those before it."""

    NONE = 0
    POSSIBLE = 1  # It may wait for another thread, or calls code that we cannot see.
    ASKS = 2


class ThreadUses:
    def __init__(self) -> None:
        self._examined: dict[Value, tuple[ThreadUse, set[Value]]] = {}

    def of(self, function: Value) -> ThreadUse:
        """With every function that it calls, or hands to the runtime."""
        use, reached, waiting = ThreadUse.NONE, {function}, [function]
        while waiting:
            each = waiting.pop()
            if each not in self._examined:
                self._examined[each] = _examine(each)
            own, others = self._examined[each]
            use = max(use, own)
            waiting += others - reached
            reached |= others
        return use


def _examine(function: Value) -> tuple[ThreadUse, set[Value]]:
    """What the function itself does, and the functions that it names in calls."""
    if function.is_declaration:
        name = function.name
        if _ASKING.match(name):
            return ThreadUse.ASKS, set()
        ends_kernel = function.has_attribute("noreturn") or name == "_ZSt9terminatev"
        is_harmless = ends_kernel or (is_portable(name) and not _WAITING.match(name))
        return ThreadUse.NONE if is_harmless else ThreadUse.POSSIBLE, set()
    use, others = ThreadUse.NONE, set()
    for instruction in function.instructions():
        opcode = instruction.opcode
        if opcode in Opcode.CALLS:
            others |= {each for each in instruction.operands if each.kind == ValueKind.FUNCTION}
            may_tell = instruction.callee.kind != ValueKind.FUNCTION
        elif opcode == Opcode.ATOMIC_UPDATE:
            may_tell = any(instruction.users())
        else:
            may_tell = opcode == Opcode.LOAD and is_polling_read(instruction)
        if may_tell:
            use = ThreadUse.POSSIBLE
    return use, others
