"""Large copies during which other threads go on, so that a GPU can overlap them with other work.

A construct still acts as one step: another that touches any of its entries waits until it is done.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tofrom.abi.arguments import Arguments
from tofrom.events.environment import Environment
from tofrom.mapping.items import Construct
from tofrom.mapping.plan import Copy, Plan


def copy_unlocked(
    environment: Environment, construct: Construct, plan: Plan, copy: Copy, *, inward: bool
) -> None:
    environment.in_transit.append(plan)
    try:
        with _kept(construct):
            environment.device.copy_unlocked(copy.device, copy.begin, copy.size, inward)
    finally:
        environment.in_transit.remove(plan)


def wait_for_others(environment: Environment, construct: Construct) -> None:
    ranges = [(item.begin, item.begin + item.size) for item in construct.items]
    for request in construct.attach_requests:
        ranges += [(request.pointer, request.pointer), (request.pointee, request.pointee)]
    with _kept(construct):
        while any(_touches(plan, ranges) for plan in environment.in_transit):
            environment.device.pause()


def _touches(plan: Plan, ranges: list[tuple[int, int]]) -> bool:
    """An empty range is a pointer, which may match an entry from just outside it."""
    return any(
        begin < entry.end and entry.begin < end
        if begin < end
        else min(entry.base, entry.begin) <= begin <= max(entry.base, entry.end)
        for entry in set(plan.entries)
        if entry is not None
        for begin, end in ranges
    )


@contextmanager
def _kept(construct: Construct) -> Iterator[None]:
    """Another thread at the same call site must not reuse its items meanwhile."""
    if not isinstance(construct, Arguments) or construct.running:
        yield
        return
    construct.running = True
    try:
        yield
    finally:
        construct.running = False
