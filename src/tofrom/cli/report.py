"""`tofrom report`: show, merge or convert saved reports."""

from collections.abc import Sequence
from dataclasses import replace

from tofrom.report import destinations, json_format, runs, table, text
from tofrom.report.finding import Finding
from tofrom.report.json_format import Report
from tofrom.report.merge import merge, site_of
from tofrom.report.profile import busiest, combine

_STANDARD_OUTPUT = 1


def main(files: Sequence[str], outputs: Sequence[str], *, stacks: bool = False) -> int:
    for output in outputs:
        destinations.check(output)
    findings, profile, executions, mending = _merged(list(map(json_format.read_report, files)))
    for output in outputs:
        destinations.save(output, findings, profile, executions, mending)
    if not outputs:
        colour = text.wants_colour(_STANDARD_OUTPUT)
        by_site: dict[object, list[Finding]] = {}
        for finding in findings:
            earlier = by_site.setdefault(site_of(finding), [])
            print(text.render(finding, colour=colour, stacks=stacks, beside=earlier))
            earlier.append(finding)
        if profile is not None:
            print(f"tofrom: {table.render(profile)}", end="")
        for number, run in enumerate(executions, 1):
            if run != runs.UNKNOWN:
                print(text.printable(f"tofrom: run {number}: {run.describe()}"))
        for doubt in runs.doubts_of(executions):
            print(text.printable(f"tofrom: not a full check: {doubt}"))
        if mending is not None:
            print(f"tofrom: `tofrom fix` mended {text.summary(findings[: mending.mended])}")
        print(f"tofrom: {text.summary(findings[mending.mended if mending else 0 :])}")
    return 0


def _merged(reports: Sequence[Report]) -> Report:
    """Each rank's report of one `tofrom run` has the same run, which is listed once."""
    if len(reports) == 1 and reports[0].mending:  # it knows its findings by their positions
        return reports[0]
    executions = list(dict.fromkeys(run for each in reports for run in each.runs))
    profiled = [each.profile for each in reports if each.profile]
    drawn = busiest(profiled) if profiled else None
    findings, profiles = [], []
    for found, profile, own, _ in reports:
        numbers = [executions.index(run) + 1 for run in own] if len(executions) > 1 else []
        for each in found:
            step = each.step if profile is drawn else None  # it counts in the timeline that is kept
            findings.append(replace(each, runs=_renumbered(each.runs, numbers), step=step))
        if profile is not None:
            source = _renumbered([profile.timeline.run], numbers)
            timeline = profile.timeline._replace(run=source[0] if source else 0)
            profiles.append(profile._replace(timeline=timeline))
    return Report(merge(findings), combine(profiles), executions)


def _renumbered(old: Sequence[int], numbers: list[int]) -> tuple[int, ...]:
    return tuple(numbers[each - 1] for each in old if 0 < each <= len(numbers)) or tuple(numbers)
