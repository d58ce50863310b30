"""The source lines that a finding is shown on."""

from typing import Final, NamedTuple

from tofrom.report.finding import Finding, Location
from tofrom.report.sources import relative_path, source_line
from tofrom.report.text import MAX_SOURCE_COLUMNS
from tofrom.source.directives import directive_at, without_section
from tofrom.source.files import source_file

_CONTEXT: Final = 2
_MOST_RELATED: Final = 8
_MOST_DIRECTIVE_LINES: Final = 40


class Line(NamedTuple):
    """`parts` are its text before, in and after the clause that names the variable."""

    number: int
    parts: tuple[str, str, str]
    role: str  # main, related, or "" for context
    label: str
    follows_gap: bool


class Excerpt(NamedTuple):
    file: str
    lines: list[Line]
    remark: str = ""


def is_current(finding: Finding) -> bool:
    """Is its line as it was during the run? An older report cannot tell."""
    now = source_line(finding.location)
    return not finding.quoted or now[: MAX_SOURCE_COLUMNS + 1] == finding.quoted


def quoted(finding: Finding, remark: str) -> Excerpt:
    """Only the line that the finding itself holds."""
    main = finding.location
    line = Line(main.line, (finding.quoted[:MAX_SOURCE_COLUMNS], "", ""), "main", "", False)
    return Excerpt(relative_path(main.file), [line] * bool(finding.quoted), remark)


def around(finding: Finding) -> list[Excerpt]:
    """One for each file, the finding's own first."""
    main = finding.location
    if main.file and not (is_current(finding) and source_file(main.file).content):
        remark = (
            "has changed since the run" if source_file(main.file).content else "cannot be read now"
        )
        return [quoted(finding, remark)]
    labels: dict[str, dict[int, str]] = {main.file: {main.line: ""}}
    for related in finding.related[:_MOST_RELATED]:
        place = related.location
        labels.setdefault(place.file, {}).setdefault(place.line, related.label)
    return [
        Excerpt(relative_path(file), _lines(file, marked, finding))
        for file, marked in labels.items()
        if any(source_line(Location(file, number)) for number in marked)
    ]


def _lines(file: str, marked: dict[int, str], finding: Finding) -> list[Line]:
    roles: dict[int, str] = {}
    clauses = []
    for line in marked:
        role = (
            "main" if (file, line) == (finding.location.file, finding.location.line) else "related"
        )
        directive = directive_at(file, line)
        own = range(directive.first_line, directive.last_line + 1) if directive else [line]
        roles = dict.fromkeys([line, *own[:_MOST_DIRECTIVE_LINES]], role) | roles
        clauses += [
            (each.begin, each.end)
            for each in (directive.clauses if directive else ())
            if finding.variable.lower() in (without_section(e.text).lower() for e in each.items)
        ]
    numbers = sorted({line + step for line in roles for step in range(-_CONTEXT, _CONTEXT + 1)})
    written = [number for number in numbers if source_line(Location(file, number))]
    shown = [number for number in numbers if written[0] <= number <= written[-1]]
    return [
        Line(
            number,
            _parts(file, number, clauses),
            roles.get(number, ""),
            marked.get(number, ""),
            number != shown[0] and number - 1 not in numbers,
        )
        for number in shown
    ]


def _parts(path: str, number: int, clauses: list[tuple[int, int]]) -> tuple[str, str, str]:
    file = source_file(path)
    start, line = file.start_of(number), file.line(number)
    for begin, end in clauses:
        if begin < start + len(line) and start < end:
            first, last = max(begin - start, 0), end - start
            before, inside, after = (
                each.decode(errors="replace")
                for each in (line[:first], line[first:last], line[last:])
            )
            return (
                before[-MAX_SOURCE_COLUMNS:],
                inside[:MAX_SOURCE_COLUMNS],
                after[:MAX_SOURCE_COLUMNS],
            )
    return source_line(Location(path, number))[:MAX_SOURCE_COLUMNS], "", ""
