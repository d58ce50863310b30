"""Choosing where to spend compile time on quicker checks.

LLVM takes more than linear time in a function's size, so each function has a budget, and its
deepest loops come first. A marker that is left over becomes a call of a small function.
"""

from collections import Counter

from tofrom.toolchain.instrument.induction import SimpleLoop, simple_loops
from tofrom.toolchain.instrument.loops import add_range_tests
from tofrom.toolchain.instrument.markers import Markers
from tofrom.toolchain.instrument.repeats import drop_repeated_loads, hoist_fixed_loads
from tofrom.toolchain.instrument.rows import split_into_rows
from tofrom.toolchain.ir.flow import Flow
from tofrom.toolchain.ir.values import Block, Value
from tofrom.toolchain.side import Side

_MOST_RANGED_LOOPS = 100
_MOST_LOOPS_WITH_RUNS = 16
_MOST_INLINE_TESTS = 300


def speed_up(markers: Markers, function: Value, found: list[Value], side: Side) -> None:
    """`found` are the function's markers."""
    flow = Flow(function)
    loops = _deepest_loops(flow)
    if sum(split_into_rows(markers, flow, loop) for loop in _in_order(loops, flow)):
        flow = Flow(function)
    depths = _depths(flow)
    # On a device everything counts as hot, since Flang makes a function of a parallel loop's body.
    hot = [marker for marker in found if side.device or depths[marker.block]]
    loops = _deepest_loops(flow)
    for loop in loops:
        hoist_fixed_loads(loop, markers)
    blocks = {marker.block for marker in hot}
    erased = set().union(*(drop_repeated_loads(block, markers) for block in blocks))
    hot = [marker for marker in hot if marker not in erased]
    hot.sort(key=lambda marker: -depths[marker.block])
    beside_ranges, seldom_run = [], set()
    with_runs = {loop.header for loop in loops[:_MOST_LOOPS_WITH_RUNS]}
    for loop in _in_order(loops, flow):
        remaining = add_range_tests(markers, flow, loop, may_use_runs=loop.header in with_runs)
        if remaining is not None:
            beside_ranges += remaining
            seldom_run.update(loop.blocks)
    hot.sort(key=lambda marker: marker.block in seldom_run)
    markers.inline(function, [*beside_ranges, *hot][:_MOST_INLINE_TESTS])


def _depths(flow: Flow) -> Counter[Block]:
    return Counter(block for loop in flow.loops for block in loop.blocks)


def _deepest_loops(flow: Flow) -> list[SimpleLoop]:
    """Those that get range tests, the deepest first."""
    depths = _depths(flow)
    return sorted(simple_loops(flow), key=lambda loop: -depths[loop.header])[:_MOST_RANGED_LOOPS]


def _in_order(loops: list[SimpleLoop], flow: Flow) -> list[SimpleLoop]:
    return sorted(loops, key=lambda loop: flow.rank[loop.header])
