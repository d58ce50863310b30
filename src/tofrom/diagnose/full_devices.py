"""The finding device-out-of-memory, which names what fills the device and not the last straw."""

from __future__ import annotations

from typing import Final

from tofrom.devices.device import DeviceFull
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable, subject_in, subject_of, variable_in
from tofrom.events.evidence import DirectiveFault
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.items import Directive, Name
from tofrom.report import units
from tofrom.report.finding import Finding

_MOST_HOLDERS: Final = 3


def out_of_memory(story: Story, evidence: DirectiveFault, full: DeviceFull) -> Finding:
    by_clause: dict[tuple[Directive, Name], list[Entry]] = {}
    for entry in evidence.environment.table.entries.spans():
        if entry.storage is not None and entry.reason != DECLARED:
            by_clause.setdefault((entry.directive, entry.name), []).append(entry)
    holders = sorted(by_clause.values(), key=_size_of, reverse=True)[:_MOST_HOLDERS]
    holders = [each for each in holders if _size_of(each) * 100 >= _size_of(holders[0])]
    for entries in holders:
        line = story.line(entries[0].directive, "holds device memory")
        clause = variable_in(story, entries[0]).clause
        times = f" {len(entries)} times, and all are still mapped" if len(entries) > 1 else ""
        story.tell(f"{line} mapped {clause}{times}: {units.size(_size_of(entries))}")
    story.help = "map less at a time, or unmap what kernels no longer need"
    variable: Variable | None = None
    if holders and _size_of(holders[0]) > full.size:
        variable = subject_in(story, holders[0][0])
        message = f"{variable.clause} holds {units.size(_size_of(holders[0]))}"
        message += f", and this directive needs {units.size(full.size)} more"
        if len(holders[0]) > 1:
            story.help = "unmap each with `target exit data` when kernels no longer need it"
    else:
        inside = [each for each in evidence.items if 0 <= each.begin - full.begin < full.size]
        item = max(inside, key=lambda each: each.size, default=None)
        variable = subject_of(story, item, evidence.directive) if item else None
        message = f"{variable.section() if variable else 'a map'} needs {units.size(full.size)}"
    name = variable.name if variable else ""
    return story.finding(f"device {story.device} is out of memory: {message}", name)


def _size_of(entries: list[Entry]) -> int:
    return sum(entry.end - entry.begin for entry in entries)
