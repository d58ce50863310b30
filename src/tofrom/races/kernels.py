"""Races inside kernels: choosing the launches to watch, and telling new races from known ones.

native/observers compares the accesses of a watched launch's threads, and keeps a sample small.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Final

from tofrom.events.environment import Launch
from tofrom.events.evidence import Access, Evidence
from tofrom.events.stream import KernelEvent, Subscriber
from tofrom.mapping.items import IMPLICIT, Directive, Item
from tofrom.native import layout
from tofrom.native.access import Process
from tofrom.options import Options
from tofrom.races.evidence import KernelRace, parties_of, storage_at

# By default a kernel's launches are sampled until they have cost this much, and after that only
# its launches 8, 64, 512 and so on. Even the smallest launch counts for something.
_FIRST_SAMPLES: Final = layout.SAMPLE_SIZE
_LEAST_COST: Final = 2048
# Under --races, after this much watching with nothing new, launches 4, 8, 16 and so on are watched.
_QUIET_LAUNCHES: Final = 2
_QUIET_ACCESSES: Final = 20_000_000


class _Site:
    def __init__(self) -> None:
        self.launches = 0
        self.cost = 0
        self.quiet_launches = 0
        self.quiet_accesses = 0
        self.reported: set[object] = set()

    def is_due_for_sample(self) -> bool:
        launches = self.launches
        if self.cost < _FIRST_SAMPLES:
            return True
        return launches & (launches - 1) == 0 and launches.bit_length() % 3 == 1

    def is_due_for_watch(self) -> bool:
        is_quiet = self.quiet_launches >= _QUIET_LAUNCHES and self.quiet_accesses >= _QUIET_ACCESSES
        return not is_quiet or self.launches & (self.launches - 1) == 0


class KernelRaces(Subscriber):
    """`notice` takes evidence that must wait for the end of its construct."""

    def __init__(
        self, process: Process, options: Options, notice: Callable[[Evidence], None]
    ) -> None:
        self._process = process
        self._count = process.function("tofrom_count")
        self._notice = notice
        self._watches_all = options.watch_every_launch
        self._only_samples = not (options.races or options.watch_every_launch)
        self._sites: defaultdict[Directive, _Site] = defaultdict(_Site)
        self._benign: dict[Launch, dict[object, KernelRace]] = {}

    def kernel_began(self, event: KernelEvent) -> None:
        launch = event.launch
        if not launch.kernel.is_checked:
            return
        site = self._sites[launch.arguments.directive]
        site.launches += 1
        if not self._only_samples:
            launch.style |= layout.STYLE_DEALT_FINELY
            if self._watches_all or site.is_due_for_watch():
                launch.style |= layout.STYLE_WATCHED
        elif site.is_due_for_sample():
            launch.style |= layout.STYLE_WATCHED | layout.STYLE_SAMPLED

    def kernel_ended(self, event: KernelEvent) -> None:
        """Equal writes are harmless only if the rest of the kernel did nothing worse to them."""
        if not self._benign:
            return
        site = self._sites[event.launch.arguments.directive]
        for key, race in self._benign.pop(event.launch, {}).items():
            if not {key, (key, "benign")} & site.reported:
                site.reported.add((key, "benign"))
                self._notice(race)

    def watch_ended(self, access: Access) -> None:
        is_partial = access.trap.detail != 0
        what = layout.TALLY_SAMPLED_LAUNCHES if is_partial else layout.TALLY_WATCHED_LAUNCHES
        self._count(what, 1)
        if access.launch is not None:
            site = self._sites[access.launch.arguments.directive]
            site.quiet_launches += 1
            site.quiet_accesses += access.trap.size
            site.cost += layout.SAMPLE_SIZE if is_partial else max(access.trap.size, _LEAST_COST)

    def judge(self, access: Access) -> KernelRace | None:
        """Each object of a kernel is reported once, whichever of its accesses race."""
        environment, launch, address = access.environment, access.launch, access.trap.address
        if environment is None or launch is None:
            return None
        parameter = _shared_parameter(launch, address)
        if parameter is not None and not parameter.flags & IMPLICIT:
            return None  # the user asked for `firstprivate`
        storage = storage_at(environment, address)
        race = KernelRace(access, parties_of(self._process, access.trap), storage, parameter)
        site = self._sites[launch.arguments.directive]
        written_at = (race.earlier if race.earlier.writes else race.later).site
        if storage.entry is not None:
            # The members of a struct or a common block are objects of their own.
            is_array = not storage.entry.name.text or storage.entry.end - storage.entry.begin > 64
            keys: list[object] = [
                (storage.entry.directive, storage.entry.name, is_array or address)
            ]
        elif storage.allocation is not None:
            keys = [storage.allocation.allocated_by]
        else:
            keys = [written_at, address]
        if race.is_benign:
            self._benign.setdefault(launch, {}).setdefault(keys[0], race)
            return None
        is_known = not site.reported.isdisjoint(keys)
        site.reported.update(keys)
        if not is_known:
            site.quiet_launches = site.quiet_accesses = 0
        return None if is_known else race


def _shared_parameter(launch: Launch, address: int) -> Item | None:
    parameters, first = launch.arguments.parameters, launch.kernel.shared
    number = (address - first) // 8
    return parameters[number] if first and 0 <= number < len(parameters) else None
