"""What the page shows with each finding: its source, its edit and its links."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tofrom.report.finding import Finding
from tofrom.report.html import diffs, excerpts, lanes
from tofrom.report.html.links import Links, Subject
from tofrom.report.mending import Mending
from tofrom.report.profile import Profile


class Entry(NamedTuple):
    finding: Finding
    position: int
    subject: Subject
    excerpts: list[excerpts.Excerpt]
    hunks: list[diffs.Hunk]
    mark: str = ""  # the anchor of its step in the timeline
    is_mended: bool = False


def split(
    findings: Sequence[Finding], mending: Mending | None
) -> tuple[Sequence[Finding], Sequence[Finding]]:
    """Those that `tofrom fix` mended, and the others, each with why it was left."""
    if mending is None:
        return [], findings
    left = zip(findings[mending.mended :], mending.why_left, strict=True)
    return findings[: mending.mended], [
        replace(each, history=(*each.history, f"`tofrom fix` left it: {why}")) if why else each
        for each, why in left
    ]


def step_of(finding: Finding, profile: Profile | None) -> int | None:
    """A merged report has the timeline of only one of its runs."""
    run = profile.timeline.run if profile else 0
    return finding.step if not run or run in finding.runs else None


class Entries:
    """Numbers the findings in the order in which they are asked for."""

    def __init__(
        self,
        links: Links,
        profile: Profile | None,
        charts: Sequence[lanes.Chart],
        mending: Mending | None,
        patch: Sequence[diffs.Hunk],
    ) -> None:
        self._links = links
        self._profile = profile
        self._charts = charts
        self._patch = patch
        self._rewritten = {hunk.file for hunk in patch if mending and mending.written}
        self._positions = itertools.count()

    def found(self, finding: Finding) -> Entry:
        subject = self._links.of(finding)
        has_edit = finding.fixes and excerpts.is_current(finding)
        hunks = list(diffs.of_fix(finding.fixes[0])) if has_edit else []
        cell = lanes.marked_cell(self._charts, subject.name, step_of(finding, self._profile))
        mark = f"step-{subject.number}-{cell[0]}-{cell[1]}" if cell else ""
        return Entry(finding, next(self._positions), subject, self._source(finding), hunks, mark)

    def mended(self, finding: Finding) -> Entry:
        edits = [each for fix in finding.fixes for each in fix.replacements]
        hunks = [hunk for hunk in self._patch if any(map(hunk.touches, edits))]
        subject, source = self._links.of(finding), self._source(finding)
        return Entry(finding, next(self._positions), subject, source, hunks, is_mended=True)

    def _source(self, finding: Finding) -> list[excerpts.Excerpt]:
        """`tofrom fix` quotes the lines that it ran, which the files may never have had."""
        file = finding.location.file
        is_patched = any(hunk.file == file for hunk in self._patch)
        if file in self._rewritten or (is_patched and not excerpts.is_current(finding)):
            return [excerpts.quoted(finding, "as it was in the run that found this")]
        return excerpts.around(finding)
