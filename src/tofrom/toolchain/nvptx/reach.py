"""The functions and globals that each kernel may use."""

from collections.abc import Collection

from tofrom.toolchain.ir.enumerations import Linkage, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX

_NAMED = (ValueKind.FUNCTION, ValueKind.GLOBAL)


def is_kernel(function: Value) -> bool:
    return function.name.startswith(KERNEL_PREFIX) and function.linkage == Linkage.WEAK_ODR


class Reach:
    def __init__(self, module: Module) -> None:
        self.kernels = [function for function in module.definitions() if is_kernel(function)]
        self._uses: dict[Value, set[Value]] = {function: set() for function in module.definitions()}
        pointed_to: set[Value] = set()
        for named in [*module.functions(), *module.globals()]:
            for user in _users_through_constants(named):
                if user.opcode:
                    self._uses[user.function].add(named)
                is_called = user.is_call and user.callee == named
                if named in self._uses and not is_called and not is_kernel(named):
                    pointed_to.add(named)
        for function, uses in self._uses.items():
            if any(map(is_call_through_pointer, function.instructions())):
                uses |= pointed_to

    def of(self, functions: Collection[Value], left_out: Collection[Value] = ()) -> set[Value]:
        """It does not look inside the functions that are left out."""
        reached, pending = set(functions), list(functions)
        while pending:
            found = self._uses.get(pending.pop(), set()) - reached
            reached |= found
            pending += [each for each in found if each not in left_out]
        return reached


def is_call_through_pointer(instruction: Value) -> bool:
    if not instruction.is_call:
        return False
    return instruction.callee.opcode != 0 or instruction.callee.kind == ValueKind.ARGUMENT


def _users_through_constants(named: Value) -> set[Value]:
    """The instructions and globals that mention it."""
    found: set[Value] = set()
    pending = list(named.users())
    while pending:
        user = pending.pop()
        if user.opcode or user.kind in _NAMED:
            found.add(user)
        else:
            pending += user.users()
    return found
