"""The closing table of --profile."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple
from typing import Final

from tofrom.report import units
from tofrom.report.finding import Location
from tofrom.report.profile import Profile, Row, Totals
from tofrom.report.sources import relative_path
from tofrom.report.text import printable

_MOST_ROWS: Final = 15
_WIDEST_NAME: Final = 44


def render(profile: Profile) -> str:
    transfers = "transfers*" if profile.link else "transfers"
    titles = ["launches", "kernels", "copies", "to device", "copies", "to host", transfers, "peak"]
    directives = [(f"{place(row.location)} {row.name}".strip(), row) for row in profile.directives]
    lines = [
        ["by directive", *titles],
        *_rows(directives, shares_kernels=False),
        ["total", *cells(profile.total)],
        [],
        ["by variable", *titles],
        *_rows(_distinct(profile.variables), shares_kernels=True),
    ]
    widths = [max(len(line[n]) for line in lines if line) for n in range(len(titles) + 1)]
    text = [
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) if line else ""
        for line in lines
    ]
    processes = f" of {profile.processes} processes" if profile.processes > 1 else ""
    heading = f"profile{processes}: {describe_time(profile)}"
    footnote = [f"* {describe_link(profile)}"] if profile.link else []
    return "\n".join([heading, *text, *footnote]) + "\n"


def describe_time(profile: Profile) -> str:
    longest = units.duration(profile.seconds)
    if profile.processes == 1:
        return f"{longest} in all"
    summed = f"{units.duration(profile.summed_seconds)} in all, and "
    return f"{summed if profile.summed_seconds else ''}{longest} in the longest"


def describe_link(profile: Profile) -> str:
    link = profile.link
    if link is None:
        return "measured"
    return (
        f"an estimate, for a link of {link.gigabytes_per_second:g} GB/s and "
        f"{link.latency_microseconds:g} us a copy (--link-speed, --link-latency)"
    )


def place(location: Location) -> str:
    where = relative_path(location.file) or location.function
    return f"{where}:{location.line}" if location.line else where


def cells(totals: Totals) -> list[str]:
    return [
        *_pair(totals.launches, units.duration(totals.kernel_seconds)),
        *_pair(totals.copies_to_device, units.size(totals.bytes_to_device)),
        *_pair(totals.copies_to_host, units.size(totals.bytes_to_host)),
        units.duration(totals.transfer_seconds) if totals.transfer_seconds else "-",
        units.size(totals.peak_bytes) if totals.peak_bytes else "-",
    ]


def numbers(totals: Totals) -> tuple[float, ...]:
    """What `cells` shows, for sorting."""
    return astuple(totals)


def _pair(count: int, amount: str) -> tuple[str, str]:
    return (f"{count:,}", amount) if count else ("-", "-")


def _distinct(variables: Sequence[Row]) -> list[tuple[str, Row]]:
    counts = Counter(row.name for row in variables)
    return [
        (
            f"{row.name} ({os.path.basename(place(row.location))})"
            if counts[row.name] > 1 and row.location.file
            else row.name,
            row,
        )
        for row in variables
    ]


def _rows(named: Sequence[tuple[str, Row]], *, shares_kernels: bool) -> list[list[str]]:
    """A kernel counts for each variable that it was given, so their kernels cannot be added up."""
    lines = [[_shorten(printable(name)), *cells(row.totals)] for name, row in named[:_MOST_ROWS]]
    if rest := named[_MOST_ROWS:]:
        launches, kernels, *others = cells(sum((row.totals for _, row in rest), Totals()))
        shown = ["", ""] if shares_kernels else [launches, kernels]
        lines.append([f"{len(rest)} more", *shown, *others])
    return lines


def _shorten(name: str) -> str:
    return name if len(name) <= _WIDEST_NAME else "..." + name[3 - _WIDEST_NAME :]
