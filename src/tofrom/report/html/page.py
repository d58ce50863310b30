"""Filling in the page's template."""

import functools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import jinja2

from tofrom.report import fixes, table, text, units
from tofrom.report.finding import Finding
from tofrom.report.html import excerpts, lanes
from tofrom.report.kinds import SEVERITIES
from tofrom.report.profile import Profile

MOST_FINDINGS: Final = 300
MOST_ROWS: Final = 200


def render(findings: Sequence[Finding], profile: Profile | None) -> str:
    faults = sorted(
        (finding for finding in findings if not finding.saved_bytes),
        key=lambda finding: SEVERITIES.index(finding.severity),
    )
    waste = sorted(
        (finding for finding in findings if finding.saved_bytes),
        key=lambda note: (not _is_transfer(note), -note.saved_bytes),
    )
    transfers = [note for note in waste if _is_transfer(note)]
    return _template().render(
        summary=text.summary(findings),
        counts=Counter(finding.severity for finding in findings),
        faults=faults,
        waste=waste,
        largest_waste=max((note.saved_bytes for note in waste), default=1),
        saved_bytes=sum(note.saved_bytes for note in transfers),
        profile=profile,
        charts=lanes.charts(profile.timeline) if profile else [],
    )


def _is_transfer(note: Finding) -> bool:
    return note.kind.endswith("-transfer")


def _finish(value: object) -> object:
    """Runs before escaping: control characters in a name could reorder or hide text."""
    return text.printable(value) if type(value) is str else value


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finish,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(MOST_FINDINGS=MOST_FINDINGS, MOST_ROWS=MOST_ROWS)
    environment.tests["transfer"] = _is_transfer
    environment.filters.update(
        size=units.size,
        duration=units.duration,
        counted=units.counted,
        place=table.place,
        cells=table.cells,
        link=table.describe_link,
        ranks=text.describe_ranks,
        frame=text.describe_frame,
        excerpts=excerpts.around,
        changes=fixes.changes_of,
    )
    return environment.get_template("page.jinja")
