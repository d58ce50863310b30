"""When two findings are the same one."""

from collections.abc import Iterable

from tofrom.report.finding import Finding

Site = tuple[str, str, int, str]


def site_of(finding: Finding) -> Site:
    return (finding.kind, finding.location.file, finding.location.line, finding.variable)


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Keep the first finding of each site, unless a later one is an error and it is not."""
    kept: dict[Site, Finding] = {}
    for finding in findings:
        first = kept.setdefault(site_of(finding), finding)
        if finding.severity == "error" and first.severity != "error":
            kept[site_of(finding)] = finding
    return list(kept.values())
