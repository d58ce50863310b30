"""Folding a finding into an earlier one that it follows from."""

import os
from typing import Final

from tofrom.report import units
from tofrom.report.finding import Finding
from tofrom.report.merge import object_of, site_of

# For each kind, the kinds of an earlier finding about the same object that explain it.
_EXPLAINED_BY: Final = {
    "out-of-bounds": ("map-overflow",),
    "map-extension": ("out-of-bounds",),
    "freed-while-mapped": ("map-extension",),
    "mapping-leak": ("map-extension",),
}
# A race explains these, if it was in the same kernel and on the same object.
_EXPLAINED_BY_RACE: Final = ("uninitialized-read", "lost-scalar-write")
_BAD_READS: Final = ("stale-read", "uninitialized-read")
_MOST_LISTED: Final = 6


class Causes:
    def __init__(self) -> None:
        self._by_object: dict[object, list[Finding]] = {}
        self._folded: dict[object, tuple[Finding, Finding]] = {}  # each with its cause

    def fold(self, finding: Finding) -> bool:
        """Whether it follows from an earlier finding. Either way, later ones may follow from it."""
        if finding.severity == "note" or not (finding.object_name or finding.variable):
            return False
        earlier = self._by_object.setdefault(object_of(finding), [])
        identity = (site_of(finding), object_of(finding), finding.severity)
        if any(_is_repeat(finding, each) for each in earlier):
            return identity in self._folded
        cause = next((each for each in earlier if _follows(finding, each)), None)
        earlier.append(finding)
        if cause is not None:
            self._folded[identity] = (finding, cause)
        return cause is not None

    def remarks(self, shown: list[Finding]) -> list[str]:
        """A closing line on those that were folded into the findings that were shown."""
        sites = set(map(site_of, shown))
        places = []
        for finding, cause in self._folded.values():
            if site_of(cause) in sites:
                sites.add(site_of(finding))
                places.append(f"{os.path.basename(finding.location.file)}:{finding.location.line}")
        if not places:
            return []
        listed = ", ".join(places[:_MOST_LISTED]) + (", ..." if len(places) > _MOST_LISTED else "")
        more = units.counted(len(places), "more finding follows", "more findings follow")
        return [f"{more} from the above, at {listed}; --every-finding shows all"]


def _is_repeat(finding: Finding, earlier: Finding) -> bool:
    return site_of(finding) == site_of(earlier) and finding.severity == earlier.severity


def _follows(finding: Finding, earlier: Finding) -> bool:
    """Both are about one object. An error never hides behind a warning."""
    if finding.severity == "error" and earlier.severity != "error":
        return False
    if not finding.object_name and finding.variable != earlier.variable:
        return False
    if finding.fixes and earlier.fixes and _edit_of(finding) == _edit_of(earlier):
        return True
    if finding.kind in _BAD_READS and finding.kind == earlier.kind:
        return bool(finding.frames("mapping")) and finding.history == earlier.history
    if finding.kind == earlier.kind == "out-of-bounds":  # the same element, in another kernel
        return (finding.message, finding.history) == (earlier.message, earlier.history)
    if finding.kind in _EXPLAINED_BY_RACE and earlier.kind == "data-race":
        return bool(finding.frames("launch")) and _kernel_of(finding) == _kernel_of(earlier)
    return earlier.kind in _EXPLAINED_BY.get(finding.kind, ())


def _edit_of(finding: Finding) -> object:
    return finding.fixes[0].replacements


def _kernel_of(finding: Finding) -> object:
    return [(each.file, each.line) for each in finding.frames("launch")[:1]]
