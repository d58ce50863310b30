"""The bytes that a construct's copies and its kernel use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from tofrom.events.environment import Environment, Launch
from tofrom.events.stream import Phase, PlanEvent, TransferEvent
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import ALWAYS, FROM, IMPLIED, TEMPORARY, TO, Directive, DirectiveKind
from tofrom.mapping.plan import Copy
from tofrom.native import layout
from tofrom.native.shadow import Shadow
from tofrom.races.evidence import MAPS, NEEDS, RUNS, UNMAPS, UPDATES, Storage, Use, storage_at
from tofrom.races.uses import is_live

_MOST_PIECES: Final = 64


def uses_of_plan(event: PlanEvent, shadow: Shadow) -> list[Use]:
    plan, environment, directive = event.plan, event.environment, event.construct.directive
    uses = [
        use
        for copies, to_device in ((plan.to_device, True), (plan.to_host, False))
        for copy in copies
        if not copy.entry.flags & TEMPORARY and not copy.item.flags & IMPLIED
        for use in _uses_of_copy(event, shadow, copy, to_device)
    ]
    removed = [entry for entry in plan.removed if entry.separate]
    return uses + [_whole(environment, entry, directive, UNMAPS) for entry in removed]


def _uses_of_copy(event: PlanEvent, shadow: Shadow, copy: Copy, to_device: bool) -> Iterator[Use]:
    directive, environment = event.construct.directive, event.environment
    action = UPDATES if event.phase is Phase.UPDATE or copy.item.flags & ALWAYS else MAPS
    storage = Storage(copy.begin, copy.entry, environment.device.allocation_at(copy.device))
    end = copy.begin + copy.size
    yield Use(
        environment, copy.device, copy.device + copy.size, to_device, directive, storage, action
    )
    yield Use(None, copy.begin, end, False, directive, storage, action, rewrites=not to_device)
    # A copy back of what the host holds already cannot disturb a reader.
    for begin, last in () if to_device else _outdated(shadow, copy.begin, end):
        yield Use(None, begin, last, True, directive, storage._replace(address=begin), action)


def _outdated(shadow: Shadow, begin: int, end: int) -> Iterator[tuple[int, int]]:
    for _ in range(_MOST_PIECES):
        first = shadow.find_state(begin, end - begin, layout.BAD) if begin < end else 0
        if not first:
            return
        begin = shadow.skip_state(first, end - first, layout.BAD)
        yield first, begin


def uses_of_transfer(event: TransferEvent) -> list[Use]:
    directive = event.operation.directive
    ends = ((event.to, event.address, True), (event.of, event.source, False))
    return [
        Use(side, at, at + event.size, writes, directive, _storage(side, at), UPDATES)
        for side, at, writes in ends
        if at
    ]


def uses_of_footprint(
    environment: Environment, launch: Launch, footprint: Iterator[list[int]]
) -> Iterator[Use]:
    directive, side = launch.arguments.directive, _side_of(environment)
    for begin, end, site, how in footprint:
        storage, writes = storage_at(environment, begin), bool(how & layout.ACCESS_WRITES)
        if storage.entry or storage.allocation or side is None:
            is_atomic = bool(how & layout.ACCESS_IS_ATOMIC)
            yield Use(side, begin, end, writes, directive, storage, RUNS, site, is_atomic)


def needs_of(environment: Environment, launch: Launch) -> Iterator[Use]:
    for entry in set(launch.entries()):
        if entry.separate and not _maps_itself(launch, entry, TO | FROM):
            yield _whole(environment, entry, launch.arguments.directive, NEEDS)


def guards_for(use: Use, environment: Environment, launch: Launch) -> Iterator[Use]:
    """The pending use, in the addresses at which this kernel could run into it."""
    entry, origin = use.storage.entry, use.origin
    is_of_region = isinstance(origin, Directive) and origin.kind is DirectiveKind.TARGET
    if use.side is _side_of(environment):
        is_harmless = use.action == MAPS and entry is not None and _maps_itself(launch, entry, TO)
        if use.action != NEEDS and is_live(use) and not is_harmless:
            yield use
    elif use.side is None and use.writes and is_of_region:
        # The other kernel's results have come through the host, because this one ran second.
        for created in launch.plan.created:
            begin, end = max(use.begin, created.begin), min(use.end, created.end)
            if begin < end:
                first = created.translate(begin)
                storage = use.storage._replace(address=begin)
                yield use._replace(
                    begin=first, end=first + end - begin, storage=storage, action=RUNS
                )


def _side_of(environment: Environment) -> Environment | None:
    return None if environment.table.unified else environment


def _storage(side: Environment | None, address: int) -> Storage:
    return Storage(address) if side is None else storage_at(side, address)


def _whole(environment: Environment, entry: Entry, directive: Directive, action: str) -> Use:
    storage = Storage(entry.begin, entry, environment.device.allocation_at(entry.device))
    end = entry.device + (entry.end - entry.begin)
    return Use(environment, entry.device, end, False, directive, storage, action)


def _maps_itself(launch: Launch, entry: Entry, flags: int) -> bool:
    return any(item.size and item.flags & flags for item in launch.items_of(entry))
