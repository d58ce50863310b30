"""Judging each copy and allocation: did it bring anything new, and did any kernel need it?"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from tofrom.devices.arena import Allocation
from tofrom.events.environment import Environment, Launch
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import IMPLICIT, IMPLIED, Construct, Directive, DirectiveKind
from tofrom.mapping.plan import Copy, Plan
from tofrom.mapping.resolve import only_translates
from tofrom.native.layout import BAD
from tofrom.profile.contents import Contents
from tofrom.profile.evidence import Clause, Evidence
from tofrom.profile.probes import Probe, Touches
from tofrom.profile.remapping import Buffer, Buffers

# Smaller items are scalars and handles, whose values repeat by chance.
SMALLEST: Final = 32
# Nor is it worth a note that the compiler maps a small object, such as a lambda, both ways.
SMALLEST_IMPLICIT: Final = 256

_REMEMBERED_RANGES: Final = 8
_MOST_SIZES: Final = 1 << 12
# A large array that stays mapped for several kernels is hashed only once it is seen to come again.
_LARGE: Final = 16 << 20
_SEVERAL_KERNELS: Final = 4
_UNTOUCHED: Final = Touches(False, False, 0, 0)


class _Delivery:
    """A copy to the device that may yet prove needless."""

    def __init__(self, clause: Clause, copy: Copy, kernels: int) -> None:
        self.clause = clause
        self.copy = copy
        self.kernels = kernels  # launched on the device before it
        self.probe: Probe | None = None


class _Life:
    """One mapping of a buffer. A permanent entry has no buffer."""

    def __init__(self, entry: Entry, kernels: int) -> None:
        self.entry = entry
        self.kernels = kernels
        self.buffer: Buffer | None = None
        self.copies = 0
        self.copied: dict[tuple[int, int], Clause] = {}  # the latest ranges, oldest first
        self.delivery: _Delivery | None = None
        self.copy_back: Clause | None = None  # of all of it, as it is unmapped
        self.is_exposed = False  # to code that we cannot follow, through its device address


class Judge:
    """Is called before the checker, whose states then still tell who wrote what."""

    def __init__(
        self, contents: Contents, line_of: Callable[[Directive], tuple[str, int]], is_active: bool
    ) -> None:
        self._contents = contents
        self.is_active = is_active
        self.evidence = Evidence(line_of)
        self._buffers = Buffers(contents, self.evidence)
        self._lives: dict[Entry, _Life] = {}
        self._permanent: set[Entry] = set()  # those among them
        self._kernels: dict[int, int] = {}  # how many each device has launched
        self._waiting: dict[int, dict[_Life, None]] = {}  # by device: deliveries before a kernel
        self._probed: dict[int, dict[_Life, None]] = {}
        self._unmapped: list[tuple[Entry, Buffer]] = []
        self._allocations: dict[Allocation, int] = {}  # unused so far, and the kernels before each
        self._freed_sizes: set[tuple[Directive, int]] = set()

    def before_construct(self, construct: Construct) -> None:
        self._buffers.unwatch_items(construct)

    def declared(self) -> None:
        self._buffers.unwatch_all()

    def before_copies(self, environment: Environment, construct: Construct, plan: Plan) -> None:
        if not self.is_active:
            return
        number = environment.number
        for entry in plan.created:
            if _is_judged(entry):
                self._lives[entry] = _Life(entry, self._kernels.get(number, 0))
        filling: dict[Entry, Clause] = {}
        for copy in plan.to_host:
            if life := self._life_for(copy):
                clause = self.evidence.clause(construct, copy.item, number, False)
                self._copy_out(environment, life, clause, copy)
        for copy in plan.to_device:
            if life := self._life_for(copy):
                clause = self.evidence.clause(construct, copy.item, number, True)
                self._copy_in(environment, life, clause, copy)
                if _is_whole(copy):
                    filling[copy.entry] = clause
        for entry in plan.created:
            if life := self._lives.get(entry):
                life.buffer = self._buffers.mapped(number, entry, filling.get(entry))
        if construct.directive.kind is DirectiveKind.ENTER:
            for item, home in zip(construct.items, plan.entries, strict=True):
                if home is not None and only_translates(item, home):
                    self._expose(environment, home)

    def _life_for(self, copy: Copy) -> _Life | None:
        entry = copy.entry
        if entry.permanent and entry not in self._lives and _is_judged(entry):
            self._lives[entry] = _Life(entry, 0)
            self._permanent.add(entry)
        life = self._lives.get(entry)
        if life is not None and copy.item.flags & IMPLIED:  # Flang resends descriptors at will
            life.copies += 1
            return None
        return life

    def _copy_in(self, environment: Environment, life: _Life, clause: Clause, copy: Copy) -> None:
        if _count_copy(self._contents, environment, life, clause, copy):
            return  # so the earlier copy is the one that kernels read
        if delivery := life.delivery:
            touches = self._conclude(environment, life)
            earlier = delivery.copy
            if touches is None or touches.read or not _covers(copy, earlier.begin, earlier.size):
                delivery.clause.is_needed = True
            else:
                _count_unread(delivery, touches)
                delivery.clause.replaced_by = clause
        if copy.size >= SMALLEST and not life.is_exposed and life.entry.attachments is None:
            life.delivery = _Delivery(clause, copy, self._kernels.get(environment.number, 0))
            if not clause.is_needed:
                self._waiting.setdefault(environment.number, {})[life] = None

    def _copy_out(self, environment: Environment, life: _Life, clause: Clause, copy: Copy) -> None:
        is_idle = _count_copy(self._contents, environment, life, clause, copy)
        is_last = not life.entry.live and _is_whole(copy)
        if is_last:
            life.copy_back = clause
        if delivery := life.delivery:
            touches = self._conclude(environment, life)
            if touches and touches.overwritten:
                _count_unread(delivery, touches)
            elif touches == _UNTOUCHED and is_last and is_idle:
                _count_unread(delivery, touches)
                delivery.clause.returns.add(clause)
            elif (
                is_last
                and life.copies == 2
                and _count_partly_used(self._contents, delivery, touches)
            ):
                delivery.clause.returns.add(clause)
            else:
                delivery.clause.is_needed = True

    def _conclude(self, environment: Environment, life: _Life) -> Touches | None:
        """End the life's delivery. None if it is not known what became of it."""
        delivery, life.delivery = life.delivery, None
        if delivery is None:
            return None
        self._waiting.get(environment.number, {}).pop(life, None)
        if delivery.probe is not None:
            del self._probed[environment.number][life]
            return delivery.probe.close_on_device()
        no_kernel = delivery.kernels == self._kernels.get(environment.number, 0)
        return _UNTOUCHED if no_kernel and _is_sealed(environment, life.entry.device) else None

    def _expose(self, environment: Environment, entry: Entry) -> None:
        if life := self._lives.get(entry):
            life.is_exposed = True
            self._conclude(environment, life)

    def after_copies(self, environment: Environment, plan: Plan) -> None:
        for entry in plan.removed:
            life = self._lives.pop(entry, None)
            if life is not None and life.buffer is not None:
                self._end(environment, life, life.buffer)

    def _end(self, environment: Environment, life: _Life, buffer: Buffer) -> None:
        entry = life.entry
        size = entry.end - entry.begin
        if delivery := life.delivery:
            touches = self._conclude(environment, life)
            if touches and not touches.read:
                _count_unread(delivery, touches)
            elif life.copies > 1 or not _count_partly_used(self._contents, delivery, touches):
                delivery.clause.is_needed = True
        kernels = self._kernels.get(environment.number, 0) - life.kernels
        tracked = self._contents.is_tracked(environment, entry)
        buffer.origin.has_copies |= life.copies > 0
        is_quiet = not (life.copies or life.is_exposed)
        if is_quiet and _is_unused(
            self._contents, environment, entry.device, size, kernels, tracked
        ):
            buffer.origin.unused.add(size)
        is_costly = size > _LARGE and kernels > _SEVERAL_KERNELS and buffer.lives == 1
        hashed = life.copies > 0 and (tracked or not is_costly)
        self._buffers.unmapped(environment, entry, buffer, life.copy_back, hashed=hashed)
        if tracked:
            self._unmapped.append((entry, buffer))

    def after_construct(self) -> None:
        """The host's bytes have left the checker's care, unless another device has them."""
        while self._unmapped:
            entry, buffer = self._unmapped.pop()
            tracking = self._contents.tracking
            if tracking is not None and not tracking.is_mapped(entry.begin, entry.end):
                self._buffers.watch(entry, buffer)

    def undeclared(self, environment: Environment, entry: Entry) -> None:
        self._expose(environment, entry)
        self._lives.pop(entry, None)
        self._permanent.discard(entry)

    def before_kernel(self, environment: Environment, launch: Launch) -> None:
        number = environment.number
        self._kernels[number] = self._kernels.get(number, 0) + 1
        waiting = self._waiting.pop(number, None)
        if not (waiting or self._probed.get(number)) or self._contents.tracking is None:
            return
        if not launch.kernel.is_traced:
            for life in list(self._probed.get(number, ())):
                self._conclude(environment, life)
        elif waiting and not environment.running:
            for life in waiting:
                self._probe(environment, life)

    def _probe(self, environment: Environment, life: _Life) -> None:
        delivery = life.delivery
        if delivery is None or not self._contents.is_tracked(environment, life.entry):
            return
        copy = delivery.copy
        if not self._contents.shadow.has_state(copy.device, copy.device + copy.size, BAD):
            delivery.probe = self._contents.probes.open_on_device(
                environment.number, copy.device, copy.size
            )
        if delivery.probe is not None:
            self._probed.setdefault(environment.number, {})[life] = None

    def allocated(self, environment: Environment, allocation: Allocation) -> None:
        """By omp_target_alloc."""
        if self.is_active and allocation.size >= SMALLEST and allocation.allocated_by is not None:
            origin = self.evidence.origin(allocation.allocated_by, None, environment.number)
            origin.allocations.add(allocation.size)
            if (allocation.allocated_by, allocation.size) in self._freed_sizes:
                self._freed_sizes.remove((allocation.allocated_by, allocation.size))
                origin.repeated.add(allocation.size)
                origin.recurs = True
            self._allocations[allocation] = self._kernels.get(environment.number, 0)

    def freed(self, environment: Environment, allocation: Allocation) -> None:
        if allocation.size < SMALLEST or allocation.allocated_by is None:
            return
        for life in list(self._probed.get(environment.number, ())):
            if allocation.holds(life.entry.device, 1):  # through omp_target_associate_ptr
                self._expose(environment, life.entry)
        if len(self._freed_sizes) < _MOST_SIZES:
            self._freed_sizes.add((allocation.allocated_by, allocation.size))
        earlier = self._allocations.pop(allocation, None)
        if earlier is not None:
            kernels = self._kernels.get(environment.number, 0) - earlier
            tracked = environment.device.checked and not environment.table.unified
            if _is_unused(
                self._contents, environment, allocation.address, allocation.size, kernels, tracked
            ):
                origin = self.evidence.origin(allocation.allocated_by, None, environment.number)
                origin.unused.add(allocation.size)

    def touched_directly(self, environment: Environment, address: int) -> None:
        """By a device memory routine."""
        allocation = environment.device.allocation_at(address)
        if allocation is not None and allocation.entry is not None:
            self._expose(environment, allocation.entry)
            return
        if allocation is not None:
            self._allocations.pop(allocation, None)
        for entry in self._permanent:
            if 0 <= address - entry.device < entry.end - entry.begin:
                self._expose(environment, entry)


def _is_judged(entry: Entry) -> bool:
    smallest = SMALLEST_IMPLICIT if entry.flags & IMPLICIT else SMALLEST
    return entry.separate and entry.end - entry.begin >= smallest and not entry.flags & IMPLIED


def _is_whole(copy: Copy) -> bool:
    return copy.size == copy.entry.end - copy.entry.begin


def _covers(copy: Copy, begin: int, size: int) -> bool:
    return copy.begin <= begin and begin + size <= copy.begin + copy.size


def _is_sealed(environment: Environment, address: int) -> bool:
    """On a GPU, or under unified memory, libraries can use device storage without a kernel."""
    return environment.device.window_of(address) is not None and not environment.table.unified


def _is_unused(
    contents: Contents,
    environment: Environment,
    address: int,
    size: int,
    kernels: int,
    tracked: bool,
) -> bool:
    if not _is_sealed(environment, address):
        return False
    return kernels == 0 or (tracked and contents.is_unwritten(environment, address, size))


def _count_copy(
    contents: Contents, environment: Environment, life: _Life, clause: Clause, copy: Copy
) -> bool:
    """Says whether it is idle. Storage that no copy has filled may be equal by chance."""
    clause.copies.add(copy.size)
    clause.opener = life.entry.directive
    life.copies += 1
    end = copy.begin + copy.size
    earlier = None
    for (first, last), each in life.copied.items():
        if first <= copy.begin and end <= last:
            earlier = each
    is_idle = False
    if earlier is not None and copy.size >= SMALLEST:
        is_idle = contents.changes_nothing(environment, copy)
        if is_idle:
            clause.idle.add(copy.size)
            clause.earlier = earlier
        else:
            clause.changed += 1
    if not is_idle:
        life.copied.pop((copy.begin, end), None)
        life.copied[copy.begin, end] = clause
        if len(life.copied) > _REMEMBERED_RANGES:
            del life.copied[next(iter(life.copied))]
    return is_idle


def _count_unread(delivery: _Delivery, touches: Touches) -> None:
    delivery.clause.unread.add(delivery.copy.size)
    delivery.clause.overwritten += touches.overwritten


def _count_partly_used(contents: Contents, delivery: _Delivery, touches: Touches | None) -> bool:
    """Says whether kernels have so far kept to half of the clause's section."""
    clause, copy = delivery.clause, delivery.copy
    first = clause.item
    is_same = (copy.begin - copy.item.base, copy.size) == (first.begin - first.base, first.size)
    if touches is None or not (is_same and _is_whole(copy)):
        return False
    if touches.low < touches.high:
        clause.low, clause.high = min(clause.low, touches.low), max(clause.high, touches.high)
    clause.partly_used.add(copy.size)
    clause.bounds = contents.tracking.bounds_of(copy.entry) if contents.tracking else ()
    return 2 * (clause.high - clause.low) <= copy.size
