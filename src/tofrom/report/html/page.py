"""Filling in the page's template."""

import base64
import functools
import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import jinja2
from markupsafe import Markup

from tofrom.report import fixes, table, text, units
from tofrom.report.finding import Finding
from tofrom.report.html import excerpts, lanes
from tofrom.report.html.links import Links
from tofrom.report.kinds import SEVERITIES
from tofrom.report.profile import Profile
from tofrom.report.runs import UNKNOWN, Run, doubts_of, verdict_of
from tofrom.report.sources import relative_path

MOST_FINDINGS: Final = 300
MOST_ROWS: Final = 200


def render(findings: Sequence[Finding], profile: Profile | None, runs: Sequence[Run] = ()) -> str:
    faults = sorted(
        (finding for finding in findings if not finding.saved_bytes),
        key=lambda finding: SEVERITIES.index(finding.severity),
    )
    waste = sorted(
        (finding for finding in findings if finding.saved_bytes),
        key=lambda note: (not _is_transfer(note), -note.saved_bytes),
    )
    transfers = [note for note in waste if _is_transfer(note)]
    shown = [*faults[:MOST_FINDINGS], *waste[:MOST_FINDINGS]]
    links, verdict = Links(shown, profile, MOST_ROWS), verdict_of(findings, runs)
    marks = [(links.of(each).name, each.step) for each in _of_timeline(faults, profile)]
    script = Path(__file__).with_name("page.js").read_text(encoding="utf-8")
    return _template().render(
        verdict=verdict,
        lanes_left_out=profile
        and profile.timeline.left_out + len(profile.timeline.lanes[lanes.MOST_LANES :]),
        doubts=doubts_of(runs),
        runs=runs,
        shown=shown,
        links=links,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        summary=text.summary(findings),
        counts=Counter(finding.severity for finding in findings),
        faults=faults,
        waste=waste,
        largest_waste=max((note.saved_bytes for note in waste), default=1),
        saved_bytes=sum(note.saved_bytes for note in transfers),
        profile=profile,
        charts=lanes.charts(profile.timeline, marks) if profile else [],
    )


def _of_timeline(faults: list[Finding], profile: Profile | None) -> list[Finding]:
    """A merged report has the timeline of only one of its runs."""
    run = profile.timeline.run if profile else 0
    return [each for each in faults if not run or run in each.runs]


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
    environment.globals.update(MOST_FINDINGS=MOST_FINDINGS, MOST_ROWS=MOST_ROWS, UNKNOWN=UNKNOWN)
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
        is_current=excerpts.is_current,
        relative=relative_path,
        numbers=table.numbers,
        changes=fixes.changes_of,
    )
    return environment.get_template("page.jinja")
