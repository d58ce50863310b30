"""Comparing the host's accesses, directives and kernels with the constructs that are pending."""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Callable, Iterator
from typing import Final

from tofrom.events.environment import Environment, Launch
from tofrom.events.evidence import Access, Evidence
from tofrom.events.stream import (
    ConstructEvent,
    KernelEvent,
    Phase,
    PlanEvent,
    Subscriber,
    TransferEvent,
)
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import ALWAYS, FROM, IMPLIED, TEMPORARY, TO, Directive, DirectiveKind
from tofrom.mapping.plan import Copy
from tofrom.native import layout
from tofrom.native.access import Process
from tofrom.native.shadow import Shadow
from tofrom.races.evidence import (
    MAPS,
    NEEDS,
    RUNS,
    UNMAPS,
    UPDATES,
    PendingRace,
    Storage,
    Use,
    parties_of,
    storage_at,
)
from tofrom.races.ordering import Dependence, Ordering, Place, Work
from tofrom.races.tables import Tables
from tofrom.races.uses import conflict, is_live

_MOST_PIECES: Final = 64


class Pending(Subscriber):
    """`notice` takes evidence that must wait for the end of its construct."""

    def __init__(self, process: Process, notice: Callable[[Evidence], None]) -> None:
        self._process = process
        self._notice = notice
        self._shadow = Shadow(process)
        self._tables = Tables(process)
        self._ordering = Ordering()
        self._running: dict[int, Work] = {}  # by thread
        self._guards: dict[Launch, list[tuple[Work, Use]]] = {}
        self._level = process.function("tofrom_parallel_level")
        self._remember_stack = process.function("tofrom_remember_stack")
        self._set_any_pending = process.function("tofrom_set_any_pending")

    def nowait_began(
        self, task: int, level: int, taskgroups: int, is_in_task: int, count: int, address: int
    ) -> None:
        place, dependences = Place(task, level, taskgroups), self._dependences(count, address)
        self._ordering.synchronize(layout.SYNCHRONIZED_BY_JOIN, place, [])
        work = self._running[get_ident()] = Work(place, dependences, is_in_task=bool(is_in_task))
        self._ordering.add(work)
        self._set_any_pending(True)
        self._watch_host()

    def nowait_ended(self, _: int) -> None:
        if work := self._running.pop(get_ident(), None):
            self._ordering.drop_covered_by(work)
        self._watch_host()

    def host_synchronized(
        self, event: int, task: int, level: int, taskgroups: int, count: int, address: int
    ) -> None:
        place = Place(task, level, taskgroups)
        if self._ordering.synchronize(event, place, self._dependences(count, address)):
            self._set_any_pending(bool(self._ordering.pending))
            self._watch_host()

    def _dependences(self, count: int, address: int) -> list[Dependence]:
        size = layout.DEPENDENCE_WORDS
        words = self._process.read_words(address, size * count) if count else []
        return [Dependence(words[at], words[at + 2] & 0xFF) for at in range(0, len(words), size)]

    def _leave_regions(self, level: int) -> None:
        """Nothing tells us when a parallel region ends, so we look before we judge."""
        if any(work.place.level > level for work in self._ordering.pending):
            self.host_synchronized(layout.SYNCHRONIZED_BY_JOIN, 0, level, 0, 0, 0)

    def _unordered(self) -> list[Work]:
        return self._ordering.unordered_with(self._running.get(get_ident()))

    def _watch_host(self) -> None:
        uses = (use for work in self._ordering.pending for use in work.uses.all)
        self._tables.watch(None, [use for use in uses if use.side is None])

    def construct_began(self, event: ConstructEvent) -> None:
        if self._ordering.pending:
            self._leave_regions(self._level())

    def plan_began(self, event: PlanEvent) -> None:
        if not self._ordering.pending:
            return
        plan, environment, directive = event.plan, event.environment, event.construct.directive
        uses = [
            use
            for copies, to_device in ((plan.to_device, True), (plan.to_host, False))
            for copy in copies
            if not copy.entry.flags & TEMPORARY and not copy.item.flags & IMPLIED
            for use in self._uses_of_copy(event, copy, to_device)
        ]
        uses += [_whole(environment, entry, directive, UNMAPS) for entry in plan.removed]
        self._add(uses)

    def _uses_of_copy(self, event: PlanEvent, copy: Copy, to_device: bool) -> Iterator[Use]:
        directive, environment = event.construct.directive, event.environment
        action = UPDATES if event.phase is Phase.UPDATE or copy.item.flags & ALWAYS else MAPS
        storage = Storage(copy.begin, copy.entry, environment.device.allocation_at(copy.device))
        end = copy.begin + copy.size
        yield Use(
            environment, copy.device, copy.device + copy.size, to_device, directive, storage, action
        )
        yield Use(None, copy.begin, end, False, directive, storage, action)
        # A copy back of what the host holds already cannot disturb a reader.
        for begin, last in () if to_device else self._outdated(copy.begin, end):
            yield Use(None, begin, last, True, directive, storage._replace(address=begin), action)

    def _outdated(self, begin: int, end: int) -> Iterator[tuple[int, int]]:
        for _ in range(_MOST_PIECES):
            first = self._shadow.find_state(begin, end - begin, layout.BAD) if begin < end else 0
            if not first:
                return
            begin = self._shadow.skip_state(first, end - first, layout.BAD)
            yield first, begin

    def transfer_began(self, event: TransferEvent) -> None:
        directive = event.operation.directive
        if not self._ordering.pending or directive.kind is DirectiveKind.TARGET:
            return
        self._leave_regions(self._level())
        ends = ((event.to, event.address, True), (event.of, event.source, False))
        self._add(
            [
                Use(side, at, at + event.size, writes, directive, _storage(side, at), UPDATES)
                for side, at, writes in ends
                if at
            ]
        )

    def kernel_began(self, event: KernelEvent) -> None:
        launch, environment = event.launch, event.environment
        if not self._ordering.pending:
            return
        guards = [
            (work, guard)
            for work in self._unordered()
            for use in work.uses.all
            for guard in _guards_for(use, environment, launch)
        ]
        self._guards[launch] = guards
        if guards and not environment.table.unified:
            launch.style |= layout.STYLE_GUARDED
            self._tables.watch(environment, [use for _, use in guards])
        if event.operation.thread in self._running:
            launch.style |= layout.STYLE_LEAVES_FOOTPRINT

    def kernel_ended(self, event: KernelEvent) -> None:
        launch, environment = event.launch, event.environment
        self._guards.pop(launch, None)
        if launch.style & layout.STYLE_GUARDED:
            self._tables.watch(environment, [])
        work = self._running.get(event.operation.thread)
        if work is None or not launch.style & layout.STYLE_LEAVES_FOOTPRINT:
            return
        directive, side = launch.arguments.directive, _side_of(environment)
        work.stack = self._remember_stack(directive.caller)
        for begin, end, site, how in self._tables.take_footprint(environment, launch):
            storage, writes = storage_at(environment, begin), bool(how & layout.ACCESS_WRITES)
            if storage.entry or storage.allocation or side is None:
                use = Use(side, begin, end, writes, directive, storage, RUNS, site)
                work.uses.add([use._replace(is_atomic=bool(how & layout.ACCESS_IS_ATOMIC))])
        work.uses.add(
            _whole(environment, entry, directive, NEEDS)
            for entry in set(launch.entries())
            if entry.separate and not _maps_itself(launch, entry, TO | FROM)
        )

    def _add(self, uses: list[Use]) -> None:
        for work in self._unordered():
            found = (
                (pending, use)
                for use in uses
                for pending in work.uses.overlapping(use.side, use.begin, use.end)
                if conflict(pending, use)
            )
            for pending, use in found:
                address = max(pending.begin, use.begin)
                self._notice(PendingRace(pending, work.stack, use, address, writes=use.writes))
                break
        if (own := self._running.get(get_ident())) and uses:
            own.uses.add(use for use in uses if use.action != UNMAPS)
            own.stack = own.stack or self._remember_stack(uses[0].directive.caller)

    def judge(self, access: Access) -> tuple[int, Evidence | None]:
        """The reply to a trap at watched bytes, and the race if there is one."""
        trap, launch = access.trap, access.launch
        party, end = parties_of(self._process, trap)[0], trap.address + trap.size
        writes = party.writes
        if launch is None:
            self._leave_regions(trap.detail)
            uses = [
                (work, use)
                for work in self._unordered()
                for use in work.uses.overlapping(None, trap.address, end)
            ]
        else:
            uses = self._guards.get(launch, [])
        # Which accesses made the results that came through the host is no longer known.
        uses = [each for each in uses if not (party.is_atomic and _may_be_atomic(each[1]))]
        for work, use in uses:
            if use.begin < end and trap.address < use.end and (writes or use.writes):
                trap.mute_only(self._process, use.begin, use.end)
                address = max(use.begin, trap.address)
                return layout.REPLY_MUTE, PendingRace(
                    use, work.stack, access, address, writes=writes
                )
        if launch is None:
            return layout.REPLY_GO_ON, None
        # The lists are the whole process's, so they may be meant for another kernel or the host.
        begin = max((use.end for _, use in uses if use.end <= trap.address), default=1)
        limit = min((use.begin for _, use in uses if use.begin >= end), default=1 << 47)
        is_apart = all(use.end <= trap.address or end <= use.begin for _, use in uses)
        trap.mute_only(self._process, *((begin, limit) if is_apart else (trap.address, end)))
        return layout.REPLY_MUTE, None


def _may_be_atomic(use: Use) -> bool:
    return use.is_atomic or (use.action == RUNS and not use.site)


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


def _guards_for(use: Use, environment: Environment, launch: Launch) -> Iterator[Use]:
    """The use, in the addresses at which this kernel could run into it."""
    entry = use.storage.entry
    if use.side is _side_of(environment):
        is_harmless = use.action == MAPS and entry is not None and _maps_itself(launch, entry, TO)
        if use.action != NEEDS and is_live(use) and not is_harmless:
            yield use
    elif use.side is None and use.writes and use.directive.kind is DirectiveKind.TARGET:
        # The other kernel's results have come through the host, because this one ran second.
        for created in launch.plan.created:
            begin, end = max(use.begin, created.begin), min(use.end, created.end)
            if begin < end:
                first = created.translate(begin)
                storage = use.storage._replace(address=begin)
                yield use._replace(
                    begin=first, end=first + end - begin, storage=storage, action=RUNS
                )
