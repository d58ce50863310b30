"""A team's shared memory: what belongs there, and whether each kernel's variables fit."""

from tofrom.native.layout import GPU_STATIC_TEAM_MEMORY
from tofrom.toolchain.ir.enumerations import ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.nvptx.reach import Reach

ADDRESS_SPACE = 3


def move_into(module: Module, symbols: list[str]) -> None:
    """Clang 22 accepts `groupprivate`, and then leaves the variable in global memory."""
    for symbol in symbols:
        variable = module.variable(symbol)
        if variable and variable.type.address_space != ADDRESS_SPACE:
            module.move_to_address_space(variable, ADDRESS_SPACE)


def first_excess(module: Module) -> str | None:
    """Words for a kernel that needs too much. The module must be as llc will see it."""
    reach = Reach(module)
    for kernel in reach.kernels:
        variables = [
            each
            for each in reach.of([kernel])
            if each.kind == ValueKind.GLOBAL and each.type.address_space == ADDRESS_SPACE
        ]
        sizes = {each.name: module.size_of(each.value_type) for each in variables}
        padding = sum(-sizes[each.name] % max(each.alignment, 1) for each in variables)
        if (total := sum(sizes.values()) + padding) > GPU_STATIC_TEAM_MEMORY:
            largest = max(sizes, key=sizes.__getitem__)
            return (
                f"the kernel {kernel.name} needs {total} bytes of team-shared memory, "
                f"{sizes[largest]} of them for {largest}; the limit is {GPU_STATIC_TEAM_MEMORY}"
            )
    return None
