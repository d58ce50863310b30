"""`tofrom report`: show, merge or convert saved reports."""

from collections.abc import Sequence

from tofrom.report import destinations, json_format, table, text
from tofrom.report.finding import Finding
from tofrom.report.merge import merge, site_of
from tofrom.report.profile import combine

_STANDARD_OUTPUT = 1


def main(files: Sequence[str], outputs: Sequence[str], *, stacks: bool = False) -> int:
    for output in outputs:
        destinations.check(output)
    reports = [json_format.read_with_profile(file) for file in files]
    findings = merge(finding for found, _ in reports for finding in found)
    profile = combine([profile for _, profile in reports if profile])
    for output in outputs:
        destinations.save(output, findings, profile)
    if not outputs:
        colour = text.wants_colour(_STANDARD_OUTPUT)
        by_site: dict[object, list[Finding]] = {}
        for finding in findings:
            earlier = by_site.setdefault(site_of(finding), [])
            print(text.render(finding, colour=colour, stacks=stacks, beside=earlier))
            earlier.append(finding)
        if profile is not None:
            print(f"tofrom: {table.render(profile)}", end="")
        print(f"tofrom: {text.summary(findings)}")
    return 0
