"""Which findings, lane and row of a page belong to one variable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tofrom.report.finding import Finding
from tofrom.report.kinds import SEVERITIES
from tofrom.report.profile import Profile


@dataclass
class Subject:
    """Its anchors are `lane-NUMBER` and `row-NUMBER`."""

    name: str
    number: int
    findings: list[Finding] = field(default_factory=list)
    first: int = 0  # the position on the page of its first finding
    has_lane: bool = False
    has_row: bool = False

    @property
    def severity(self) -> str:
        return min((each.severity for each in self.findings), key=SEVERITIES.index)


class Links:
    def __init__(
        self, findings: Sequence[Finding], profile: Profile | None, most_lanes: int, most_rows: int
    ) -> None:
        self._subjects: dict[str, Subject] = {}
        self._anchors: set[str] = set()
        for lane in profile.timeline.lanes[:most_lanes] if profile else ():
            self.named(lane.name).has_lane = True
        for row in profile.variables[:most_rows] if profile else ():
            self.named(row.name).has_row = True
        self._profiled = set(self._subjects)
        for position, finding in enumerate(findings):
            subject = self.of(finding)
            subject.first = subject.first if subject.findings else position
            subject.findings.append(finding)

    def named(self, name: str) -> Subject:
        return self._subjects.setdefault(name, Subject(name, len(self._subjects)))

    def of(self, finding: Finding) -> Subject:
        """By the name that the profile knows it by, if any."""
        names = [each for each in (finding.object_name, finding.variable) if each]
        known = [each for each in names if each in self._profiled]
        return self.named(next(iter(known or names), ""))

    def index(self) -> list[Subject]:
        """The variables with findings: those with the most errors first, then warnings."""

        def rank(subject: Subject) -> tuple[int, int, str]:
            severities = [each.severity for each in subject.findings]
            return -severities.count("error"), -severities.count("warning"), in_order(subject.name)

        found = (each for each in self._subjects.values() if each.findings and each.name)
        return sorted(found, key=rank)

    def is_new(self, anchor: str) -> bool:
        """Several lanes or rows may have one name, and the first gets the anchor."""
        is_new = anchor not in self._anchors
        self._anchors.add(anchor)
        return is_new


def in_order(name: str) -> str:
    """A key that sorts `u2` before `u10`."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.lower())
