"""The source lines that a finding is shown on."""

from typing import Final, NamedTuple

from tofrom.report.finding import Finding, Location
from tofrom.report.sources import relative_path, source_line
from tofrom.report.text import MAX_SOURCE_COLUMNS

_CONTEXT: Final = 2
_MOST_RELATED: Final = 8


class Line(NamedTuple):
    number: int
    text: str
    role: str  # main, related, or "" for context
    label: str
    follows_gap: bool


class Excerpt(NamedTuple):
    file: str
    lines: list[Line]


def around(finding: Finding) -> list[Excerpt]:
    """One for each file that can be read, the finding's own first."""
    labels: dict[str, dict[int, str]] = {finding.location.file: {finding.location.line: ""}}
    for related in finding.related[:_MOST_RELATED]:
        place = related.location
        labels.setdefault(place.file, {}).setdefault(place.line, related.label)
    return [
        Excerpt(relative_path(file), _lines(file, marked, finding.location))
        for file, marked in labels.items()
        if any(source_line(Location(file, number)) for number in marked)
    ]


def _lines(file: str, marked: dict[int, str], main: Location) -> list[Line]:
    numbers = sorted({line + step for line in marked for step in range(-_CONTEXT, _CONTEXT + 1)})
    texts = {number: source_line(Location(file, number)) for number in numbers}
    written = [number for number, text in texts.items() if text]
    shown = [number for number in numbers if written[0] <= number <= written[-1]]
    lines = []
    for number in shown:
        is_main = (file, number) == (main.file, main.line)
        role = "main" if is_main else "related" if number in marked else ""
        follows_gap = number != shown[0] and number - 1 not in texts
        text = texts[number][:MAX_SOURCE_COLUMNS]
        lines.append(Line(number, text, role, marked.get(number, ""), follows_gap))
    return lines
