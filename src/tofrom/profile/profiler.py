"""Adding up launches, copies, time and memory, by directive and by variable."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import Final

from tofrom.devices.arena import Allocation
from tofrom.events.environment import Environment, Launch
from tofrom.events.stream import (
    ConstructEvent,
    EntryEvent,
    KernelEvent,
    PlanEvent,
    StorageEvent,
    Subscriber,
    TransferEvent,
)
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import IMPLIED, NAMELESS, TEMPORARY, Directive, DirectiveKind, Name
from tofrom.mapping.plan import Copy, Plan
from tofrom.native.access import Process
from tofrom.profile.contents import Contents
from tofrom.profile.identity import Identity, identity_of
from tofrom.profile.timeline import Clock, Track
from tofrom.profile.waste import Judge
from tofrom.report.profile import (
    IN_KERNEL,
    MAPPED,
    TO_DEVICE,
    TO_HOST,
    Link,
    Totals,
)

MOST_VARIABLES: Final = 500

_MOST_GLOBALS: Final = 200
_COPY_ROUTINE: Final = Directive(DirectiveKind.COPY)
_OTHERS: Final = Name("(others)")
_RAW: Final = Name("(omp_target_alloc)")
_PRIVATE: Final = Name("(firstprivate)")


class Account:
    """One variable on one device. Without names, variables are told apart by their `size`."""

    def __init__(self, name: Name, directive: Directive, device: int, clock: Clock) -> None:
        self.name = name
        self.directive = directive
        self.device = device
        self.size = 0
        self.totals = Totals()
        self.held = 0
        self.entries = 0  # in the whole run
        self.track = Track(clock)


def _is_counted(entry: Entry) -> bool:
    """In OpenACC no clause stands for a variable's descriptor, so it is our own affair."""
    return not (entry.flags & TEMPORARY and entry.directive.openacc)


class Profiler(Subscriber):
    """Must hear of each event before whoever keeps the byte states.

    `line_of` finds a directive, and `owner_of` a better name for an entry than its clause has.
    """

    def __init__(
        self,
        process: Process,
        link: Link | None,
        line_of: Callable[[Directive], tuple[str, int]],
        owner_of: Callable[[Entry, Directive], str],
        *,
        judges: bool,
    ) -> None:
        self.link = link
        self.contents = Contents(process)
        self.judge = Judge(self.contents, line_of, judges)
        self.clock = Clock(self.contents.shadow)
        self.started = perf_counter()
        self.total = Totals()
        self.directives: dict[Directive, Totals] = {}
        self.accounts: dict[tuple[Identity, int, int], Account] = {}
        self._owner_of = owner_of
        self._by_entry: dict[Entry, Account] = {}
        self._unowned: dict[Entry, Totals] = {}  # with their copies, until a kernel gets them
        self._declared: list[tuple[Environment, Entry]] = []
        self._tracked: dict[Account, None] = {}  # those whose track has an entry
        self._held: dict[int, int] = {}  # bytes, by device
        self._kernel_starts: dict[Launch, float] = {}
        self._copy_start = 0.0

    def construct_began(self, event: ConstructEvent) -> None:
        self.judge.before_construct(event.construct)
        while self._declared:  # only now does the checker know them
            self._account_of(*self._declared.pop()).track.state = MAPPED
        written = [
            account.track
            for account in self._tracked
            if (entry := account.track.entry)
            and self.contents.is_newly_written(entry.begin, entry.end - entry.begin)
        ]
        if written:
            self.clock.tick(None)
            for track in written:
                track.written(on_device=False)

    def plan_began(self, event: PlanEvent) -> None:
        environment, construct, plan = event.environment, event.construct, event.plan
        if plan.created or plan.to_device or plan.to_host or plan.removed:
            self.clock.tick(construct.directive)
            self._directive(construct.directive)
            for entry in filter(_is_counted, plan.created):
                account = self._account_of(environment, entry)
                account.track.mapped()
                if entry.separate:
                    self._hold(account, construct.directive, entry.end - entry.begin)
        elif construct.directive.kind is not DirectiveKind.ENTER:
            return
        self.judge.before_copies(environment, construct, plan)
        self._copy_start = perf_counter()

    def plan_ended(self, event: PlanEvent) -> None:
        environment, construct, plan = event.environment, event.construct, event.plan
        if plan.to_host or plan.to_device:
            self._count_copies(environment, construct.directive, plan)
        if plan.removed:
            self.judge.after_copies(environment, plan)
        for entry in filter(_is_counted, plan.removed):
            account = self._account_of(environment, entry)
            del self._by_entry[entry]
            self._unowned.pop(entry, None)
            account.track.unmapped(entry)
            if account.track.entry is None:
                self._tracked.pop(account, None)
            if entry.separate:
                self._hold(account, construct.directive, entry.begin - entry.end)
        if self.contents.tracking is not None:
            for entry in plan.created:
                self._follow(environment, entry)

    def construct_ended(self, event: ConstructEvent) -> None:
        self.judge.after_construct()

    def _count_copies(self, environment: Environment, directive: Directive, plan: Plan) -> None:
        elapsed = perf_counter() - self._copy_start
        directions: tuple[tuple[list[Copy], bool], ...] = (
            (plan.to_host, False),
            (plan.to_device, True),
        )
        moved = sum(copy.size for copies, _ in directions for copy in copies) or 1
        for copies, to_device in directions:
            for copy in (each for each in copies if _is_counted(each.entry)):
                account = self._account_of(environment, copy.entry)
                account.track.copied(copy, to_device)
                seconds = elapsed * copy.size / moved
                self._count(account, directive, copy.size, to_device, seconds, copy.entry)

    def _count(
        self,
        account: Account,
        directive: Directive,
        size: int,
        to_device: bool,
        measured: float,
        entry: Entry | None = None,
    ) -> None:
        seconds = measured if self.link is None else self.link.seconds(size, 1)
        tallies = [self.total, self._directive(directive), account.totals]
        if entry in self._unowned:
            tallies.append(self._unowned[entry])
        for totals in tallies:
            totals.transfer_seconds += seconds
            if to_device:
                totals.copies_to_device += 1
                totals.bytes_to_device += size
            else:
                totals.copies_to_host += 1
                totals.bytes_to_host += size

    def _hold(self, account: Account, directive: Directive, change: int) -> None:
        held = self._held[account.device] = self._held.get(account.device, 0) + change
        account.held += change
        account.totals.peak_bytes = max(account.totals.peak_bytes, account.held)
        for totals in (self.total, self._directive(directive)):
            totals.peak_bytes = max(totals.peak_bytes, held - min(change, 0))

    def _follow(self, environment: Environment, entry: Entry) -> None:
        if self.contents.is_tracked(environment, entry) and not entry.flags & IMPLIED:
            account = self._account_of(environment, entry)
            known = account.track.entry
            if known is None or known.end - known.begin < entry.end - entry.begin:
                account.track.entry = entry
                self._tracked[account] = None

    def _directive(self, directive: Directive) -> Totals:
        totals = self.directives.get(directive)
        if totals is None:
            totals = self.directives[directive] = Totals()
        return totals

    def _account_of(self, environment: Environment, entry: Entry) -> Account:
        account = self._by_entry.get(entry)
        if account is None:
            owner = "" if entry.permanent else self._owner(entry, entry.directive)
            if not owner and entry.directive.kind is DirectiveKind.ENTER:
                self._unowned[entry] = Totals()
            name = Name(owner) if owner else entry.name
            size = entry.end - entry.begin if name is NAMELESS else 0
            account = self._account(name, entry.directive, environment.number, size)
            self._by_entry[entry] = account
            account.entries += 1
            if entry.permanent:
                self._follow(environment, entry)
        return account

    def _owner(self, entry: Entry, directive: Directive) -> str:
        asked = perf_counter()
        owner = self._owner_of(entry, directive)
        self.started += perf_counter() - asked  # that time is not the program's
        return owner

    def _find_late_owner(self, environment: Environment, entry: Entry, kernel: Directive) -> None:
        """An allocator maps its storage before any container points to it."""
        copied, owner = self._unowned.pop(entry), self._owner(entry, kernel)
        if not owner:
            return
        old, size = self._by_entry[entry], entry.end - entry.begin if entry.separate else 0
        new = self._by_entry[entry] = self._account(Name(owner), kernel, environment.number)
        old.totals -= copied
        old.held -= size
        old.entries -= 1
        old.track.unmapped(entry)
        if not old.entries:
            self.accounts = {key: each for key, each in self.accounts.items() if each is not old}
        new.totals += copied
        new.held += size
        new.entries += 1
        new.totals.peak_bytes = max(new.totals.peak_bytes, new.held)
        new.track.mapped()
        if self.contents.tracking is not None:
            self._follow(environment, entry)

    def _account(self, name: Name, directive: Directive, device: int, size: int = 0) -> Account:
        key = (identity_of(name), device, size)
        account = self.accounts.get(key)
        if account is None:
            if len(self.accounts) >= MOST_VARIABLES and name is not _OTHERS:
                return self._account(_OTHERS, directive, device)
            account = self.accounts[key] = Account(name, directive, device, self.clock)
            account.size = size
        elif not account.name.text:
            account.name = name
        return account

    def declared(self, event: EntryEvent) -> None:
        self.judge.declared()
        if (
            event.entry.begin not in event.environment.functions
            and len(self._declared) < _MOST_GLOBALS
        ):
            self._declared.append((event.environment, event.entry))

    def undeclared(self, event: EntryEvent) -> None:
        entry = event.entry
        self._declared = [each for each in self._declared if each[1] is not entry]
        self.judge.undeclared(event.environment, entry)
        account = self._by_entry.pop(entry, None)
        if account is not None and account.track.entry is entry:
            account.track.entry = None

    def kernel_began(self, event: KernelEvent) -> None:
        environment, launch = event.environment, event.launch
        for entry in launch.entries():
            if entry in self._unowned:
                self._find_late_owner(environment, entry, launch.arguments.directive)
        self.judge.before_kernel(environment, launch)
        self._kernel_starts[launch] = perf_counter()

    def kernel_ended(self, event: KernelEvent) -> None:
        environment, launch = event.environment, event.launch
        seconds = max(perf_counter() - self._kernel_starts.pop(launch) - launch.paused, 0.0)
        directive = launch.arguments.directive
        self.clock.tick(directive, True)
        totals = self._directive(directive)
        totals.peak_bytes = max(totals.peak_bytes, self._held.get(environment.number, 0))
        for each in (self.total, totals):
            each.launches += 1
            each.kernel_seconds += seconds
        entries = (each for each in launch.entries() if each.live and _is_counted(each))
        used = {self._account_of(environment, entry) for entry in entries}
        for account in used:
            account.totals.launches += 1
            account.totals.kernel_seconds += seconds
            account.track.note(IN_KERNEL)
        for account in self._tracked:
            track, entry = account.track, account.track.entry
            is_here = account.device == environment.number
            if (
                entry
                and is_here
                and self.contents.is_newly_written(entry.device, entry.end - entry.begin)
            ):
                track.written(on_device=True)

    def allocated(self, event: StorageEvent) -> None:
        environment, allocation = event.environment, event.allocation
        account, directive = self._account_of_allocation(environment, allocation)
        self._hold(account, directive, allocation.size)
        if account.name is not _PRIVATE:
            self.clock.tick(directive)
            account.track.mapped()
            self.judge.allocated(environment, allocation)

    def freed(self, event: StorageEvent) -> None:
        environment, allocation = event.environment, event.allocation
        account, directive = self._account_of_allocation(environment, allocation)
        self._hold(account, directive, -allocation.size)
        if account.name is not _PRIVATE:
            self.clock.tick(allocation.freed_by)
            account.track.unmapped(None)
            self.judge.freed(environment, allocation)

    def _account_of_allocation(
        self, environment: Environment, allocation: Allocation | None
    ) -> tuple[Account, Directive]:
        directive = (allocation and allocation.allocated_by) or _COPY_ROUTINE
        if allocation is not None and allocation.entry is not None and allocation.entry.live:
            return self._account_of(environment, allocation.entry), _COPY_ROUTINE
        name = _PRIVATE if directive.kind is DirectiveKind.TARGET else _RAW
        return self._account(name, directive, environment.number), directive

    def transfer_began(self, event: TransferEvent) -> None:
        if event.of is not None:
            self.judge.touched_directly(event.of, event.source)
        self._copy_start = perf_counter()

    def transfer_ended(self, event: TransferEvent) -> None:
        if event.has_failed:
            return
        to, address, of, source, size = event.to, event.address, event.of, event.source, event.size
        elapsed = perf_counter() - self._copy_start
        if to is not None:
            self.judge.touched_directly(to, address)
        if source == 0 or to is of:  # nothing crosses the link
            return
        ends = [(each, at) for each, at in ((of, source), (to, address)) if each is not None]
        for environment, at in ends:
            allocation = environment.device.allocation_at(at)
            account, directive = self._account_of_allocation(environment, allocation)
            if account.name is not _PRIVATE:
                directive = _COPY_ROUTINE
                self.clock.tick(directive)
                account.track.note(TO_DEVICE if environment is to else TO_HOST)
            self._count(account, directive, size, environment is to, elapsed / len(ends))
