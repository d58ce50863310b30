"""The comment `tofrom: ignore[KIND]`, which accepts a finding in the source itself."""

import re
from typing import Final

from tofrom.report.finding import Finding, Location
from tofrom.source.directives import directive_at
from tofrom.source.files import Language, source_file

_MARK: Final = re.compile(r"\btofrom\s*:\s*ignore\s*\[([^]]*)]", re.IGNORECASE)


def mark_for(kind: str, path: str) -> str:
    leader = "//" if source_file(path).language is Language.C else "!"
    return f"{leader} tofrom: ignore[{kind}]"


def is_marked(finding: Finding) -> bool:
    """On its own line, or on the line before its directive or the one that mapped its data."""
    place = finding.location
    if finding.kind in _kinds_marked(place.file, place.line):
        return True
    return any(
        finding.kind in _kinds_before(each) for each in (place, *finding.frames("mapping")[:1])
    )


def _kinds_before(place: Location) -> set[str]:
    directive = directive_at(place.file, place.line) if _may_have_marks(place.file) else None
    return _kinds_marked(place.file, directive.first_line - 1) if directive else set()


def _may_have_marks(path: str) -> bool:
    return b"tofrom" in (content := source_file(path).content.lower()) and b"ignore" in content


def _kinds_marked(path: str, line: int) -> set[str]:
    if not _may_have_marks(path):
        return set()
    from tofrom.source.syntax import comments_on  # its grammars are slow to import

    lists = (
        found for each in comments_on(source_file(path), line) for found in _MARK.findall(each)
    )
    return {
        kind for each in lists for kind in each.lower().replace("_", "-").replace(",", " ").split()
    }
