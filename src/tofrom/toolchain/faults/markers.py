"""Finding and removing the calls that `wording.marker` put into the source."""

from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value


def calls(module: Module, name: str) -> list[Value]:
    """Flang ends an external name with an underscore, unless a flag says otherwise."""
    return module.calls_to(f"tofrom_{name}_") + module.calls_to(f"tofrom_{name}")


def erase(call: Value) -> None:
    """With what its `block` statement added, which would stop a loop from being vectorised."""
    restore = call.next
    call.erase()
    if restore.is_call and restore.callee_name.startswith("llvm.stackrestore"):
        save = restore.operand(0)
        restore.erase()
        if save.is_call and not any(save.users()):
            save.erase()
