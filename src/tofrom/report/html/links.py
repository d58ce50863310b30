"""Which findings, lane and row of a page belong to one variable."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tofrom.report.finding import Finding
from tofrom.report.profile import Profile


@dataclass
class Subject:
    """Its anchors are `lane-NUMBER` and `row-NUMBER`. `findings` are positions on the page."""

    name: str
    number: int
    findings: list[int] = field(default_factory=list)
    errors: int = 0
    has_lane: bool = False
    has_row: bool = False


class Links:
    def __init__(
        self, findings: Sequence[Finding], profile: Profile | None, most_rows: int
    ) -> None:
        self._subjects: dict[str, Subject] = {}
        self._anchors: set[str] = set()
        for lane in profile.timeline.lanes if profile else ():
            self.named(lane.name).has_lane = True
        for row in profile.variables[:most_rows] if profile else ():
            self.named(row.name).has_row = True
        self._profiled = set(self._subjects)
        for position, finding in enumerate(findings):
            subject = self.of(finding)
            subject.findings.append(position)
            subject.errors += finding.severity == "error"

    def named(self, name: str) -> Subject:
        return self._subjects.setdefault(name, Subject(name, len(self._subjects)))

    def of(self, finding: Finding) -> Subject:
        """By the name that the profile knows it by, if any."""
        names = [each for each in (finding.object_name, finding.variable) if each]
        known = [each for each in names if each in self._profiled]
        return self.named(next(iter(known or names), ""))

    def index(self) -> list[Subject]:
        found = [each for each in self._subjects.values() if each.findings and each.name]
        return sorted(found, key=lambda each: (-each.errors, each.name))

    def is_new(self, anchor: str) -> bool:
        """Several lanes or rows may have one name, and the first gets the anchor."""
        is_new = anchor not in self._anchors
        self._anchors.add(anchor)
        return is_new
