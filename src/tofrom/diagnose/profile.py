"""What a profiler has gathered, as a profile and waste notes."""

from __future__ import annotations

import os
from collections import Counter
from itertools import zip_longest
from typing import Final

from tofrom.diagnose.profile_names import Places, variable_name
from tofrom.diagnose.scene import Scene
from tofrom.mapping.items import Directive, Name
from tofrom.profile.profiler import Account, Profiler
from tofrom.profile.trace import Labeller
from tofrom.profile.verdicts import Verdicts
from tofrom.report import table
from tofrom.report.finding import Finding, Location
from tofrom.report.profile import Lane, Profile, Row, Step, Timeline, Totals, ranked

_MOST_LANES: Final = 64


def notes_of(scene: Scene, profiler: Profiler) -> list[Finding]:
    verdicts = Verdicts(profiler.judge.evidence)
    if not verdicts:
        return []
    from tofrom.diagnose.waste import Adviser  # it reads debug information, which is slow

    return Adviser(scene, verdicts, profiler.link).notes()


def profile_of(scene: Scene, profiler: Profiler, seconds: float, faulty: set[str]) -> Profile:
    """The variables named in `faulty` have findings, and so always get a lane."""
    places = Places(scene)
    directives = ranked(
        Row(*places.describe(directive), totals)
        for directive, totals in profiler.directives.items()
    )
    accounts = {
        account: (
            variable_name(scene, account.name, account.directive, account.size),
            places.declaration(account.name),
        )
        for account in profiler.accounts.values()
    }
    variables = ranked(
        Row(*named, account.totals)
        for account, named in accounts.items()
        if account.totals != Totals()
    )
    timeline = _timeline(profiler, places, accounts, faulty)
    return Profile(
        seconds=seconds,
        link=profiler.link,
        tracked=scene.is_checked,
        judged=profiler.judge.is_active,
        total=profiler.total,
        directives=directives,
        variables=variables,
        timeline=timeline,
    )


def _timeline(
    profiler: Profiler,
    places: Places,
    accounts: dict[Account, tuple[str, Location]],
    faulty: set[str],
) -> Timeline:
    clock = profiler.clock
    lanes: dict[tuple[str, Location, int], Lane] = {}
    left_out = set()
    for account in sorted(
        accounts, key=lambda e: (accounts[e][0] not in faulty, -e.totals.bytes_moved)
    ):
        track, (name, place) = account.track, accounts[account]
        key = (name, place, account.device)
        if name not in faulty and (not any(track.cells) or account.totals == Totals()):
            continue
        if key not in lanes and len(lanes) >= _MOST_LANES and name not in faulty:
            left_out.add(key)
        else:
            track.catch_up(clock.cell + 1)
            known = lanes.get(key) or Lane(name, account.device, ())
            cells, opening = (
                _overlay(known.cells, track.cells),
                _overlay(known.opening, track.opening),
            )
            lanes[key] = Lane(name, account.device, cells, opening, known.last | track.state)
    steps = []
    for directive, is_kernel in clock.opening:
        name, place = places.describe(directive)
        steps.append(Step("kernel" if is_kernel else name, place))
    names = Counter((name, device) for name, _, device in lanes)
    labelled = tuple(
        lane._replace(place=os.path.basename(table.place(place)))
        if names[name, device] > 1
        else lane
        for (name, place, device), lane in lanes.items()
    )
    return Timeline(clock.steps, clock.width, tuple(steps), labelled, len(left_out))


def trace_labeller(scene: Scene) -> Labeller:
    places = Places(scene)

    def label(directive: Directive, names: tuple[Name, ...]) -> tuple[str, str, list[str]]:
        kind, location = places.describe(directive)
        return (
            kind,
            table.place(location),
            [variable_name(scene, each, directive, 0) for each in names],
        )

    return label


def _overlay(first: tuple[int, ...], second: list[int]) -> tuple[int, ...]:
    return tuple(a | b for a, b in zip_longest(first, second, fillvalue=0))
