"""The judge of pending work: it compares each access, directive and library call with the table."""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Callable
from typing import Final

from tofrom.events.environment import Environment, Launch
from tofrom.events.evidence import Access, Evidence
from tofrom.events.stream import (
    ConstructEvent,
    KernelEvent,
    PlanEvent,
    StorageEvent,
    Subscriber,
    TransferEvent,
)
from tofrom.mapping.items import Directive, DirectiveKind
from tofrom.native import layout
from tofrom.native.access import Process
from tofrom.native.shadow import Shadow
from tofrom.races import constructs
from tofrom.races.evidence import RUNS, UNMAPS, Storage, Use, parties_of
from tofrom.races.ordering import IN_QUEUES, Dependence, Place, Task, dependences_of_queues
from tofrom.races.table import Clash, Request, Table
from tofrom.races.uses import Work, object_of
from tofrom.races.watches import Watches


class Pending(Subscriber):
    """`notice` takes evidence that must wait for the end of its construct or call.

    It must hear of each event before the checker does, because requests change byte states.
    """

    def __init__(self, process: Process, notice: Callable[[Evidence], None]) -> None:
        self.table: Final = Table(process)
        # Each of these adds to the table the requests that C has followed alone so far.
        self.latecomers: Final[list[Callable[[], None]]] = []
        self._tasks: Final = self.table.tasks
        self._process = process
        self._notice = notice
        self._shadow = Shadow(process)
        self._watches = Watches(process)
        self._running: dict[int, Task] = {}  # by thread
        self._guards: dict[Launch, list[tuple[Task, Use]]] = {}
        # The objects whose race with a kernel, or for None with the host's code, is known.
        self._reported: dict[Directive | None, set[object]] = {}
        self._level = process.function("tofrom_parallel_level")
        self._remember_stack = process.function("tofrom_remember_stack")
        self._set_any_pending = process.function("tofrom_set_any_pending")

    def task_began(
        self, parent: int, level: int, taskgroups: int, traits: int, count: int, address: int
    ) -> None:
        place, dependences = Place(parent, level, taskgroups), self._dependences(count, address)
        self._tasks.synchronize(layout.SYNCHRONIZED_BY_JOIN, place, [])
        task = self._running[get_ident()] = Task(place, dependences, traits)
        self._tasks.add(task)
        self._set_any_pending(True)
        self._watch_host()

    def queued_work_began(self, queue: tuple[int, int], awaited: list[tuple[int, int]]) -> None:
        """An OpenACC queue is a device and a number. Its work ends with `task_ended`."""
        own = dependences_of_queues([queue])
        task = self._running[get_ident()] = Task(IN_QUEUES, own + dependences_of_queues(awaited), 0)
        self._tasks.add(task)
        task.dependences = own  # so that a wait for one of the others does not wait for this
        self._set_any_pending(True)
        self._watch_host()

    def queues_awaited(self, queues: list[tuple[int, int]]) -> None:
        event = layout.SYNCHRONIZED_BY_DEPENDENCES
        self._synchronize(event, IN_QUEUES, dependences_of_queues(queues))

    def task_ended(self, stack: int, stack_end: int, record: int, record_end: int) -> None:
        """The task's own variables lay in these two ranges, which others will now reuse."""
        if task := self._running.pop(get_ident(), None):
            if task.is_host_task:
                task.uses.forget_on_host(stack, stack_end)
                task.uses.forget_on_host(record, record_end)
            self._tasks.drop_covered_by(task)
        self._watch_host()

    def host_synchronized(
        self, event: int, task: int, level: int, taskgroups: int, count: int, address: int
    ) -> None:
        place = Place(task, level, taskgroups)
        self._synchronize(event, place, self._dependences(count, address))

    def _synchronize(self, event: int, place: Place, dependences: list[Dependence]) -> None:
        if self._tasks.synchronize(event, place, dependences):
            self._set_any_pending(bool(self._tasks.pending))
            self._reported.pop(None, None)  # another line of the host's may lack another wait
            self._watch_host()

    def _dependences(self, count: int, address: int) -> list[Dependence]:
        size = layout.DEPENDENCE_WORDS
        words = self._process.read_words(address, size * count) if count else []
        return [Dependence(words[at], words[at + 2] & 0xFF) for at in range(0, len(words), size)]

    def _leave_regions(self, level: int) -> None:
        """Nothing tells us when a parallel region ends, so we look before we judge."""
        if any(task.place.level > level for task in self._tasks.pending):
            self.host_synchronized(layout.SYNCHRONIZED_BY_JOIN, 0, level, 0, 0, 0)

    def _watch_host(self) -> None:
        """A host task's own code would stop at each byte of the tasks that it comes after."""
        tasks = self._tasks.pending
        for running in self._running.values():
            if running.is_host_task:
                tasks = [each for each in tasks if running.is_unordered_with(each)]
        uses = (use for task in tasks for use in task.uses.on_host)
        self._watches.watch(None, [use for use in uses if self._is_news(use, None)])

    def _is_news(self, use: Use, kernel: Directive | None) -> bool:
        reported = self._reported.get(kernel)
        return not reported or object_of(use) not in reported

    def _catch_up(self) -> None:
        for add_latecomers in self.latecomers:
            add_latecomers()
        if self._tasks.pending:
            self._leave_regions(self._level())

    def construct_began(self, event: ConstructEvent) -> None:
        self._catch_up()

    def plan_began(self, event: PlanEvent) -> None:
        if not self.table.is_empty():
            uses = constructs.uses_of_plan(event, self._shadow)
            self._judge(uses)
            self._keep(uses, event.construct.directive)

    def transfer_began(self, event: TransferEvent) -> None:
        self._catch_up()
        if not self.table.is_empty():
            uses, directive = constructs.uses_of_transfer(event), event.operation.directive
            self._judge(uses)
            # A kernel's private copies take their values before its construct returns.
            if directive.kind is not DirectiveKind.TARGET:
                self._keep(uses, directive)

    def freed(self, event: StorageEvent) -> None:
        if not self.table.is_empty():
            begin, directive = event.allocation.address, event.operation.directive
            end = begin + event.allocation.size
            self._judge(
                [Use(event.environment, begin, end, False, directive, Storage(begin), UNMAPS)]
            )

    def library_uses(self, uses: list[Use]) -> None:
        self._catch_up()
        if not self.table.is_empty():
            self._judge(uses)

    def _judge(self, uses: list[Use]) -> None:
        """Each pending task or request is blamed at most once for these uses."""
        running = self._running.get(get_ident())
        blamed: set[Work] = set()
        for later in uses:
            for clash in self.table.task_clashes(later, running):
                if clash.work not in blamed:
                    blamed.add(clash.work)
                    self._blame(clash, later)
            self._judge_by_requests(later)

    def _judge_by_requests(self, later: Use) -> bool:
        clashes = list(self.table.request_clashes(later))
        for clash in clashes:
            self._blame(clash, later)
        return bool(clashes)

    def _blame(self, clash: Clash, later: Use) -> None:
        self._notice(clash.work.race(clash.use, later, clash.address))
        if isinstance(clash.work, Request):
            clash.work.give_up()

    def _keep(self, uses: list[Use], directive: Directive) -> None:
        """The uses stay pending if they are a task's."""
        if running := self._running.get(get_ident()):
            running.uses.add([use for use in uses if use.action != UNMAPS])
            if directive not in running.stacks:
                running.stacks[directive] = self._remember_stack(directive.caller)

    def kernel_began(self, event: KernelEvent) -> None:
        launch, environment = event.launch, event.environment
        if not self._tasks.pending:
            return
        running, kernel = self._running.get(event.operation.thread), launch.arguments.directive
        guards = [
            (task, guard)
            for task in self._tasks.unordered_with(running)
            for use in task.uses.all
            if self._is_news(use, kernel)
            for guard in constructs.guards_for(use, environment, launch)
        ]
        if guards and not environment.table.unified:
            launch.style |= layout.STYLE_GUARDED
        self._guard(environment, launch, guards)
        if running is not None:
            launch.style |= layout.STYLE_LEAVES_FOOTPRINT

    def _guard(
        self, environment: Environment, launch: Launch, guards: list[tuple[Task, Use]]
    ) -> None:
        self._guards[launch] = guards
        if launch.style & layout.STYLE_GUARDED:
            self._watches.watch(environment, [use for _, use in guards])

    def kernel_ended(self, event: KernelEvent) -> None:
        launch, environment = event.launch, event.environment
        self._guards.pop(launch, None)
        if launch.style & layout.STYLE_GUARDED:
            self._watches.watch(environment, [])
        running = self._running.get(event.operation.thread)
        if running is None or not launch.style & layout.STYLE_LEAVES_FOOTPRINT:
            return
        footprint = self._watches.take_footprint(environment, launch)
        uses = list(constructs.uses_of_footprint(environment, launch, footprint))
        # A host task may have a data region of its own, which keeps its kernel's data present.
        if not running.is_host_task:
            uses += constructs.needs_of(environment, launch)
        self._keep(uses, launch.arguments.directive)

    def races_with_request(self, access: Access) -> bool:
        """For a trap that byte states caused. If this is false, the trap is the checker's."""
        trap = access.trap
        writes = trap.kind == layout.TRAP_WATCHED_WRITE
        if not writes and trap.kind not in layout.BAD_READ_TRAPS:
            return False
        for add_latecomers in self.latecomers:
            add_latecomers()
        return self._judge_by_requests(_use_of(access, trap.size if writes else 1, writes=writes))

    def judge(self, access: Access) -> tuple[int, Evidence | None]:
        """The reply to a trap at bytes that are watched for a task, and the race, if any."""
        trap, launch = access.trap, access.launch
        party = parties_of(self._process, trap)[0]
        later = _use_of(access, trap.size, writes=party.writes)
        if launch is None:
            self._leave_regions(trap.detail)
            clashes = self.table.task_clashes(later, self._running.get(get_ident()))
            uses = [(each.work, each.use) for each in clashes if self._is_news(each.use, None)]
        else:
            uses = [(task, use) for task, use in self._guards.get(launch, [])]
        # Which accesses made the results that came through the host is no longer known.
        uses = [each for each in uses if not (party.is_atomic and _may_be_atomic(each[1]))]
        for work, use in uses:
            if use.begin < later.end and later.begin < use.end and (later.writes or use.writes):
                self._stop_watching(use, access)
                return layout.REPLY_GO_ON, work.race(use, later, max(use.begin, later.begin))
        if launch is None:
            return layout.REPLY_GO_ON, None
        # The lists are the whole process's, so they may be meant for another kernel or the host.
        begin = max((use.end for _, use in uses if use.end <= later.begin), default=1)
        limit = min((use.begin for _, use in uses if use.begin >= later.end), default=1 << 47)
        is_apart = all(use.end <= later.begin or later.end <= use.begin for _, use in uses)
        trap.mute_only(self._process, *((begin, limit) if is_apart else (later.begin, later.end)))
        return layout.REPLY_MUTE, None

    def _stop_watching(self, use: Use, access: Access) -> None:
        """Once an object's race is reported, this kernel or the host uses it at no more cost."""
        launch, environment = access.launch, access.environment
        kernel = None if launch is None else launch.arguments.directive
        self._reported.setdefault(kernel, set()).add(object_of(use))
        if launch is None or environment is None:
            self._watch_host()
        else:
            guards = [each for each in self._guards[launch] if self._is_news(each[1], kernel)]
            self._guard(environment, launch, guards)


def _use_of(access: Access, size: int, *, writes: bool) -> Use:
    begin = access.trap.address
    side = None if access.launch is None else access.environment
    return Use(side, begin, begin + size, writes, access, Storage(begin), RUNS)


def _may_be_atomic(use: Use) -> bool:
    return use.is_atomic or (use.action == RUNS and not use.site)
