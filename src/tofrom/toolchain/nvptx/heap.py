"""Telling the host how much of the heap each kernel is known to take; see devices/cuda/heap.py."""

from tofrom.native.layout import GPU_HEAP_SUFFIX, GPU_TEAM_STACK
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.nvptx import regions
from tofrom.toolchain.nvptx.reach import Reach

_SHARED = "__kmpc_alloc_shared"
_BLOCK_OVERHEAD = 128  # a generous guess, since NVIDIA does not say


def record_needs(module: Module) -> None:
    """It counts each allocation of a constant size once, for a team or for each of its threads."""
    calls = [each for name in (_SHARED, "malloc") for each in module.calls_to(name)]
    if not calls:
        return
    reach = Reach(module)
    crowded = regions.crowded_functions(module, reach)
    for kernel in reach.kernels:
        reached = reach.of([kernel])
        own = [each for each in calls if each.function in reached and each.operand(0).integer]
        alone = [each for each in own if each.function not in crowded]
        of_team, of_thread = (
            sum((each.operand(0).integer or 0) + _BLOCK_OVERHEAD for each in group)
            for group in (alone, set(own).difference(alone))
        )
        if of_team < GPU_TEAM_STACK and all(each.callee_name == _SHARED for each in alone):
            of_team = 0
        if of_team or of_thread:
            needs = module.array([module.i64(of_team), module.i64(of_thread)])
            module.add_global(kernel.name + GPU_HEAP_SUFFIX, needs, Linkage.EXTERNAL)
