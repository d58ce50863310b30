"""The text in which the page's search looks for a finding."""

from tofrom.report import table
from tofrom.report.finding import Finding, Location


def text_of(finding: Finding) -> str:
    """Its own words, and the places that it speaks of.

    Source text is left out, or a variable's name would find every other variable on its line.
    """
    places = [finding.location, *(each.location for each in finding.related)]
    places += [Location(e.file, e.line) for fix in finding.fixes for e in fix.replacements]
    parts = [
        f"{finding.severity}: {finding.kind}",
        finding.message,
        finding.variable,
        finding.object_name or "",
        *finding.history,
        finding.help,
        *(each.label for each in finding.related),
        *(f"{table.place(each)} line {each.line} {each.function}" for each in places),
        *(frame.function for stack in finding.stacks for frame in stack.frames),
        *(f"run {number}" for number in finding.runs),
    ]
    return " ".join(" ".join(dict.fromkeys(parts)).replace("`", "").lower().split())
