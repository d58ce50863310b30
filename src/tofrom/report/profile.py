"""What --profile measured, as every report holds it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Final, NamedTuple

from tofrom.report.finding import Location

MOST_CELLS: Final = 192

# The bits of a timeline's cell: what happened in it, and what was the case.
ALLOCATED: Final = 0x1
FREED: Final = 0x2
TO_DEVICE: Final = 0x4
TO_HOST: Final = 0x8
IN_KERNEL: Final = 0x10
DEVICE_WRITE: Final = 0x20
HOST_WRITE: Final = 0x40
MAPPED: Final = 0x80
HOST_STALE: Final = 0x100
DEVICE_STALE: Final = 0x200


class Link(NamedTuple):
    """The connection to the GPU that the emulated device stands for."""

    gigabytes_per_second: float
    latency_microseconds: float

    def seconds(self, size: int, copies: int) -> float:
        return copies * self.latency_microseconds / 1e6 + size / self.gigabytes_per_second / 1e9


@dataclass
class Totals:
    launches: int = 0
    kernel_seconds: float = 0.0
    copies_to_device: int = 0
    bytes_to_device: int = 0
    copies_to_host: int = 0
    bytes_to_host: int = 0
    transfer_seconds: float = 0.0
    peak_bytes: int = 0

    @property
    def bytes_moved(self) -> int:
        return self.bytes_to_device + self.bytes_to_host

    def __add__(self, other: "Totals") -> "Totals":
        sums = {f.name: getattr(self, f.name) + getattr(other, f.name) for f in fields(self)}
        return replace(Totals(**sums), peak_bytes=max(self.peak_bytes, other.peak_bytes))

    def __sub__(self, other: "Totals") -> "Totals":
        return Totals(
            **{f.name: getattr(self, f.name) - getattr(other, f.name) for f in fields(self)}
        )


class Row(NamedTuple):
    """A directive and its place, or a variable and its declaration."""

    name: str
    location: Location
    totals: Totals


class Lane(NamedTuple):
    """One variable's cells: for the whole run, and for its opening steps if cells are wider."""

    name: str
    device: int
    cells: tuple[int, ...]
    opening: tuple[int, ...] = ()
    last: int = 0  # the bits that still held when the run ended
    place: str = ""  # where it is declared, if another lane has its name


class Step(NamedTuple):
    name: str
    location: Location


class Timeline(NamedTuple):
    steps: int = 0
    steps_per_cell: int = 1
    opening: tuple[Step, ...] = ()  # each step, for as long as it has a cell of its own
    lanes: tuple[Lane, ...] = ()
    left_out: int = 0  # variables that have no lane
    run: int = 0  # which of a merged report's runs it is of, counted from 1


class Profile(NamedTuple):
    seconds: float
    link: Link | None  # if there is one, transfer times are estimates
    tracked: bool  # whether the program had access checks
    judged: bool  # whether waste was looked for
    total: Totals
    directives: tuple[Row, ...]
    variables: tuple[Row, ...]
    timeline: Timeline = Timeline()
    processes: int = 1
    summed_seconds: float = 0.0  # of all the processes, if known; `seconds` is the longest's


def combine(profiles: Sequence[Profile]) -> Profile | None:
    """Add up several processes. The timeline is that of the one that moved the most."""
    if not profiles:
        return None
    times = [each.seconds if each.processes == 1 else each.summed_seconds for each in profiles]
    return busiest(profiles)._replace(
        seconds=max(profile.seconds for profile in profiles),
        summed_seconds=sum(times) if all(times) else 0.0,
        total=sum((profile.total for profile in profiles), Totals()),
        directives=ranked(row for profile in profiles for row in profile.directives),
        variables=ranked(row for profile in profiles for row in profile.variables),
        processes=sum(profile.processes for profile in profiles),
    )


def busiest(profiles: Sequence[Profile]) -> Profile:
    return max(profiles, key=lambda profile: profile.total.bytes_moved)


def ranked(rows: Iterable[Row]) -> tuple[Row, ...]:
    """One row for each name and place, those with the longest transfers and kernels first."""
    merged: dict[tuple[str, Location], Row] = {}
    for row in rows:
        known = merged.get((row.name, row.location))
        merged[row.name, row.location] = (
            row if known is None else row._replace(totals=row.totals + known.totals)
        )
    return tuple(
        sorted(merged.values(), key=lambda r: -r.totals.transfer_seconds - r.totals.kernel_seconds)
    )
