"""--races: choosing the launches to watch, and telling new races from known ones.

native/observers compares the accesses of a watched launch's threads.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Final

from tofrom.events.environment import Launch
from tofrom.events.evidence import Access, Evidence
from tofrom.events.stream import KernelEvent, Subscriber
from tofrom.mapping.items import IMPLICIT, Directive, Item
from tofrom.native.access import Process
from tofrom.native.layout import STYLE_WATCHED
from tofrom.races.evidence import KernelRace, UnwatchedLaunches, parties_of, storage_at

# After this much watching with nothing new, a site's launches 4, 8, 16 and so on are watched.
_QUIET_LAUNCHES: Final = 2
_QUIET_ACCESSES: Final = 20_000_000


class _Site:
    def __init__(self) -> None:
        self.launches = 0
        self.watched = 0
        self.quiet_launches = 0
        self.quiet_accesses = 0
        self.reported: set[object] = set()

    @property
    def is_due(self) -> bool:
        is_quiet = self.quiet_launches >= _QUIET_LAUNCHES and self.quiet_accesses >= _QUIET_ACCESSES
        return not is_quiet or self.launches.bit_count() == 1


class KernelRaces(Subscriber):
    """`notice` takes evidence that must wait for the end of its construct."""

    def __init__(
        self, process: Process, notice: Callable[[Evidence], None], *, watches_all: bool
    ) -> None:
        self._process = process
        self._notice = notice
        self._watches_all = watches_all
        self._sites: defaultdict[Directive, _Site] = defaultdict(_Site)
        self._benign: dict[Launch, dict[object, KernelRace]] = {}

    def kernel_began(self, event: KernelEvent) -> None:
        launch = event.launch
        site = self._sites[launch.arguments.directive]
        site.launches += 1
        if self._watches_all or site.is_due:
            launch.style |= STYLE_WATCHED
            site.watched += 1

    def kernel_ended(self, event: KernelEvent) -> None:
        """Equal writes are harmless only if the rest of the kernel did nothing worse to them."""
        site = self._sites[event.launch.arguments.directive]
        for key, race in self._benign.pop(event.launch, {}).items():
            if not {key, (key, "benign")} & site.reported:
                site.reported.add((key, "benign"))
                self._notice(race)

    def watch_ended(self, access: Access) -> None:
        if access.launch is not None:
            site = self._sites[access.launch.arguments.directive]
            site.quiet_launches += 1
            site.quiet_accesses += access.trap.size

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

    def unwatched(self) -> list[Evidence]:
        return [
            UnwatchedLaunches(directive, site.watched, site.launches)
            for directive, site in self._sites.items()
            if site.watched < site.launches
        ]


def _shared_parameter(launch: Launch, address: int) -> Item | None:
    parameters, first = launch.arguments.parameters, launch.kernel.shared
    number = (address - first) // 8
    return parameters[number] if first and 0 <= number < len(parameters) else None
