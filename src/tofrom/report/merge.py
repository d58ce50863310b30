"""When two findings are the same one."""

from collections.abc import Iterable
from dataclasses import replace

from tofrom.report.finding import Finding

Site = tuple[str, str, int, str]


def site_of(finding: Finding) -> Site:
    return (finding.kind, finding.location.file, finding.location.line, finding.variable)


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """One finding per site, with the ranks of all: the first error, or else the first of them."""
    kept: dict[Site, Finding] = {}
    ranks: dict[Site, set[int]] = {}
    for finding in findings:
        site = site_of(finding)
        first = kept.setdefault(site, finding)
        if finding.severity == "error" and first.severity != "error":
            kept[site] = finding
        ranks.setdefault(site, set()).update(finding.ranks)
    return [replace(finding, ranks=tuple(sorted(ranks[site]))) for site, finding in kept.items()]
