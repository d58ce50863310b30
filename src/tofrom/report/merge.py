"""When two findings are the same one."""

from collections.abc import Iterable
from dataclasses import replace

from tofrom.report.finding import Finding


def without_indices(name: str) -> str:
    """`g%blk()%halo` for `g%blk(2)%halo`, which stands for that member of every block."""
    depth, kept = 0, []
    for letter in name:
        depth -= letter in ")]"
        if depth <= 0 or letter not in "0123456789,-":
            kept.append(letter)
        depth += letter in "(["
    return "".join(kept)


def site_of(finding: Finding) -> tuple[object, ...]:
    """One construct may have needed several repairs."""
    subject = finding.message if finding.kind == "repaired" else finding.variable
    return (finding.kind, finding.location.file, finding.location.line, subject)


def object_of(finding: Finding) -> tuple[object, ...]:
    """Objects of one name, or of none, differ in how they were allocated."""
    return (finding.object_name or "", finding.frames("allocation"))


class Distinct:
    """One finding for each object at a site. A loop over an array of objects counts once."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._positions: dict[tuple[object, ...], int] = {}

    def add(self, finding: Finding) -> int | None:
        """Its position, or None if it says nothing new. An error replaces a milder finding."""
        position = self.position_of(finding)
        if position is None:
            position = len(self.findings)
            self.findings.append(finding)
            for key in _keys(finding):
                self._positions[key] = position
        elif finding.severity == "error" and self.findings[position].severity != "error":
            self.findings[position] = finding
        else:
            return None
        return position

    def position_of(self, finding: Finding) -> int | None:
        known = (self._positions.get(key) for key in _keys(finding))
        return next((position for position in known if position is not None), None)


def _keys(finding: Finding) -> list[tuple[object, ...]]:
    site, family = site_of(finding), without_indices(finding.object_name or "")
    return [
        (site, object_of(finding)),
        (site, family, finding.frames("allocation"), finding.callers),
    ]


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Each distinct finding, with the ranks of all that found it."""
    distinct = Distinct()
    ranks: dict[int | None, set[int]] = {}
    runs: dict[int | None, set[int]] = {}
    steps: dict[int | None, int] = {}
    for finding in findings:
        distinct.add(finding)
        if finding.step is not None:
            steps.setdefault(distinct.position_of(finding), finding.step)
        runs.setdefault(distinct.position_of(finding), set()).update(finding.runs)
        ranks.setdefault(distinct.position_of(finding), set()).update(finding.ranks)
    return [
        replace(
            finding,
            ranks=tuple(sorted(ranks.get(position, ()))),
            runs=tuple(sorted(runs.get(position, ()))),
            step=steps.get(position),
        )
        for position, finding in enumerate(distinct.findings)
    ]
