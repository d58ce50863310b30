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

from tofrom.report import table, text, units
from tofrom.report.finding import Finding
from tofrom.report.html import diffs, entries, lanes, search
from tofrom.report.html.links import Links, in_order
from tofrom.report.kinds import SEVERITIES
from tofrom.report.mending import Mending
from tofrom.report.profile import Profile
from tofrom.report.runs import UNKNOWN, Run, doubts_of, verdict_of
from tofrom.report.sources import relative_path

MOST_FINDINGS: Final = 300
MOST_ROWS: Final = 200
MOST_INDEXED: Final = 24  # further variables are folded away, unless they have errors

_SCRIPTS: Final = ("filters.js", "navigation.js", "tables.js", "patch.js")


def render(
    findings: Sequence[Finding],
    profile: Profile | None,
    runs: Sequence[Run] = (),
    mending: Mending | None = None,
) -> str:
    mended, findings = entries.split(findings, mending)
    faults = sorted(
        (finding for finding in findings if not finding.saved_bytes),
        key=lambda finding: SEVERITIES.index(finding.severity),
    )
    waste = sorted(
        (finding for finding in findings if finding.saved_bytes),
        key=lambda note: (not _is_transfer(note), -note.saved_bytes),
    )
    indexed = [*faults[:MOST_FINDINGS], *waste[:MOST_FINDINGS]]
    shown = [*indexed, *mended[:MOST_FINDINGS]]
    links = Links(indexed, profile, lanes.MOST_LANES, MOST_ROWS)
    marks = [(links.of(each).name, entries.step_of(each, profile)) for each in faults]
    charts = lanes.charts(profile.timeline, marks) if profile else []
    hunks = diffs.of_patch(mending) if mending else []
    entry = entries.Entries(links, profile, charts, mending, hunks)
    script = _script()
    return _template().render(
        verdict=verdict_of(findings, runs),
        lanes_left_out=profile
        and profile.timeline.left_out + len(profile.timeline.lanes[lanes.MOST_LANES :]),
        doubts=doubts_of(runs),
        runs=runs,
        findings=findings,
        shown=shown,
        variables=[links.of(each).name for each in shown],
        fault_entries=[entry.found(each) for each in faults[:MOST_FINDINGS]],
        waste_entries=[entry.found(each) for each in waste[:MOST_FINDINGS]],
        mended_entries=[entry.mended(each) for each in mended[:MOST_FINDINGS]],
        links=links,
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        counts=Counter(finding.severity for finding in findings),
        faults=faults,
        waste=waste,
        largest_waste=max((note.saved_bytes for note in waste), default=1),
        saved_bytes=sum(note.saved_bytes for note in waste if _is_transfer(note)),
        profile=profile,
        charts=charts,
        mending=mending,
        mended=mended,
        hunks=hunks,
    )


def _is_transfer(note: Finding) -> bool:
    return note.kind.endswith("-transfer")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _finish(value: object) -> object:
    """Runs before escaping: control characters in a name could reorder or hide text."""
    return text.printable(value) if type(value) is str else value


@functools.cache
def _script() -> str:
    parts = (Path(__file__).with_name(name).read_text(encoding="utf-8") for name in _SCRIPTS)
    return "\n".join(['"use strict";', *parts])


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
    environment.globals.update(
        MOST_FINDINGS=MOST_FINDINGS, MOST_ROWS=MOST_ROWS, MOST_INDEXED=MOST_INDEXED, UNKNOWN=UNKNOWN
    )
    environment.tests["transfer"] = _is_transfer
    environment.filters.update(
        size=units.size,
        duration=units.duration,
        counted=units.counted,
        place=table.place,
        cells=table.cells,
        link=table.describe_link,
        time=table.describe_time,
        numbers=table.numbers,
        ranks=text.describe_ranks,
        frame=text.describe_frame,
        summary=text.summary,
        relative=relative_path,
        searched=search.text_of,
        base64=_base64,
        in_order=functools.partial(sorted, key=in_order),
        of_run=lambda findings, number: [each for each in findings if number in each.runs],
    )
    return environment.get_template("page.jinja")
