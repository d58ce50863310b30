"""Globals in team-shared memory, which have no storage that the host could map."""

from __future__ import annotations

from tofrom.abi.libraries import Symbol
from tofrom.mapping.items import IMPLICIT, Construct, Directive
from tofrom.runtime.environment import Environment, Observer


class TeamLocalGuard(Observer):
    """Watches one such global on one device."""

    def __init__(self, environment: Environment, library: int, symbol: Symbol) -> None:
        self._library = library
        self._image = environment.images[library]
        self._begin = symbol.address
        self._end = symbol.address + symbol.size
        self._reported: set[Directive] = set()

    def before_construct(self, environment: Environment, construct: Construct) -> None:
        if environment.images.get(self._library) is not self._image:
            return  # another device, or the library is gone
        for item in construct.items:
            overlaps = item.begin < self._end and self._begin < item.begin + item.size
            if overlaps and not item.flags & IMPLICIT and construct.directive not in self._reported:
                from tofrom.explain.gpu_team_locals import team_local_on_host
                from tofrom.runtime.reporting import report

                self._reported.add(construct.directive)
                report(team_local_on_host(environment.number, construct.directive, item))
