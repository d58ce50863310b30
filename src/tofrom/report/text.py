"""Findings as people read them in a terminal or a log."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from typing import Final

from tofrom.report import units
from tofrom.report.finding import Finding, Location
from tofrom.report.kinds import SEVERITIES
from tofrom.report.runs import Run
from tofrom.report.sources import relative_path, source_line

MAX_SOURCE_COLUMNS: Final = 200

_NEAREST_CALLERS: Final = 2
_MOST_LISTED: Final = 5
_BOLD: Final = "1"
_MARGIN: Final = "1;34"
_SEVERITY_STYLES: Final = {"error": "1;31", "warning": "1;33", "note": "1;36"}
# Controls, invisible formatting (which can reorder a line), surrogates and line separators.
_UNSAFE_CATEGORIES: Final = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


def wants_colour(descriptor: int) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return os.isatty(descriptor)


def render(
    finding: Finding, *, colour: bool = False, stacks: bool = False, beside: Sequence[Finding] = ()
) -> str:
    """The kind, the offending line, the memory's history and the help, each line ended.

    It names enough callers to differ from the findings that it stands `beside`.
    """

    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    location = finding.location
    margin = " " * len(str(location.line))
    title = f"{finding.severity}[{printable(finding.kind)}]"
    lines = [
        paint(title, _SEVERITY_STYLES[finding.severity])
        + paint(f": {printable(finding.message)}", _BOLD)
    ]
    if place := _place(location):
        place += _called_from(finding, beside)
        lines.append(f"{margin}{paint('-->', _MARGIN)} {printable(place)}")
    if source := finding.quoted or source_line(location):
        lines.append(f"{paint(f'{location.line} |', _MARGIN)} {printable(_shorten(source))}")
    bullet = f"{margin} {paint('=', _MARGIN)}"
    lines += [f"{bullet} {printable(step)}" for step in finding.history]
    if finding.ranks:
        lines.append(f"{bullet} {describe_ranks(finding.ranks)}")
    if finding.runs:
        lines.append(f"{bullet} in run {', '.join(map(str, finding.runs))}")
    if finding.help:
        lines.append(f"{bullet} {paint('help', _BOLD)}: {printable(finding.help)}")
    for stack in finding.stacks if stacks else ():
        lines.append(f"{bullet} {printable(stack.role)}:")
        lines += [f"{margin}     {printable(describe_frame(frame))}" for frame in stack.frames]
    return "\n".join(lines) + "\n"


def describe_frame(frame: Location) -> str:
    return _place(frame) + (f" in {frame.function}" if frame.file and frame.function else "")


def _called_from(finding: Finding, beside: Sequence[Finding]) -> str:
    callers = finding.callers
    shown = set(range(min(len(callers), _NEAREST_CALLERS)))
    for other in beside:
        pairs = enumerate(zip(callers, other.callers, strict=False))
        shown.update(islice((depth for depth, (ours, its) in pairs if ours != its), 1))
    steps = []
    for depth in sorted(shown):
        caller = callers[depth]
        is_near = caller.file == finding.location.file
        file = "line " if is_near else f"{os.path.basename(caller.file)}:"
        steps.append(f"{'... ' if depth and depth - 1 not in shown else ''}{file}{caller.line}")
    return f", called from {', from '.join(steps)}" if steps else ""


def summary(findings: Sequence[Finding]) -> str:
    """Such as `2 errors, 1 warning`."""
    counts = Counter(finding.severity for finding in findings)
    parts = [
        f"{counts[severity]} {severity}{'s' if counts[severity] > 1 else ''}"
        for severity in SEVERITIES
        if counts[severity]
    ]
    return ", ".join(parts) or "no findings"


def remarks(run: Run) -> list[str]:
    """What a run that looks clean in a terminal should not leave unsaid."""
    unused = run.unused_suppressions
    listed = "; ".join(unused[:_MOST_LISTED]) + ("; ..." if len(unused) > _MOST_LISTED else "")
    lines = [f"suppressions hid {units.counted(run.suppressed, 'finding')}"] * bool(run.suppressed)
    lines += [f"{units.counted(len(unused), 'suppression')} matched nothing: {listed}"] * bool(
        unused
    )
    return list(map(printable, lines))


def describe_ranks(ranks: Sequence[int]) -> str:
    """Such as `on MPI ranks 0-3, 8`."""
    spans = []
    for _, members in groupby(enumerate(ranks), key=lambda pair: pair[1] - pair[0]):
        first, *others = (rank for _, rank in members)
        spans.append(f"{first}-{others[-1]}" if others else str(first))
    return f"on MPI rank{'s' if len(ranks) > 1 else ''} {', '.join(spans)}"


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey rather than show."""
    if text.isprintable():
        return text
    return "".join(ascii(letter)[1:-1] if _is_unsafe(letter) else letter for letter in text)


def _is_unsafe(letter: str) -> bool:
    return letter != "\t" and unicodedata.category(letter) in _UNSAFE_CATEGORIES


def _place(location: Location) -> str:
    if not location.file:
        return f"in {location.function}" if location.function else ""
    place = relative_path(location.file)
    if location.line:
        place += f":{location.line}" + (f":{location.column}" if location.column else "")
    return place


def _shorten(source: str) -> str:
    return source if len(source) <= MAX_SOURCE_COLUMNS else source[:MAX_SOURCE_COLUMNS] + "..."
