"""The clause that made a variable private, and whether `firstprivate` was meant."""

from __future__ import annotations

from typing import NamedTuple

from tofrom.diagnose.stacks import Site
from tofrom.report.finding import Location
from tofrom.source.directives import Clause, ListItem
from tofrom.source.edits import Edit, MoveItem
from tofrom.source.files import SourceFile, source_file
from tofrom.source.references import assigned_in, references_in
from tofrom.source.statements import Region, regions_around
from tofrom.source.syntax import key_of

_PRIVATISING = ("private", "lastprivate", "firstprivate", "reduction")


class PrivateCopy(NamedTuple):
    """`item` is None where `default(private)` is the clause."""

    file: SourceFile
    region: Region
    clause: Clause
    item: ListItem | None
    name: str

    @property
    def place(self) -> Location:
        return Location(self.file.path, self.region.directive.first_line)

    @property
    def words(self) -> str:
        return f"`{self.clause.name}({self.item.text})`" if self.item else "`default(private)`"

    @property
    def owner(self) -> str:
        words = set(self.region.words)
        if words & {"parallel", "for", "do", "loop", "simd", "sections", "single"}:
            return "thread"
        return "team" if words & {"teams", "distribute"} else "task"

    def mend(self) -> Edit | None:
        """Only where the construct never sets the variable. Else its first value may be missing."""
        key, statements = key_of(self.file, self.name), self.region.statements
        may_be_set = any(key in assigned_in(self.file, each) for each in statements) or any(
            key_of(self.file, each.root.text.decode() if each.root.text else "") == key
            and (each.is_written or (each.is_argument and self._may_be_written(each.subscripts)))
            for statement in statements
            for each in references_in(self.file, statement)
        )
        if self.clause.name != "private" or self.item is None or may_be_set:
            return None
        return MoveItem(self.file, self.region.directive, self.clause, self.item, "firstprivate(")

    def _may_be_written(self, subscripts: tuple[object, ...]) -> bool:
        return self.file.is_fortran or not subscripts


def private_copy(sites: list[Site], name: str, declared_line: int) -> PrivateCopy | None:
    """The innermost clause around any of the calls that names the variable."""
    for site in sites if name else []:
        file = source_file(site.location.file)
        for region in reversed(regions_around(file, file.start_of(site.location.line + 1) - 1)):
            if region.directive.last_line < declared_line <= file.line_at(region.end):
                return None  # it is declared inside the construct
            if found := _clause_for(file, region, name):
                return PrivateCopy(file, region, *found, name)
    return None


def _clause_for(
    file: SourceFile, region: Region, name: str
) -> tuple[Clause, ListItem | None] | None:
    for clause in region.directive.clauses_named(*_PRIVATISING):
        for item in clause.items:
            if key_of(file, item.text) == key_of(file, name):
                return clause, item
    for clause in region.directive.clauses_named("default"):
        if [each.text.lower() for each in clause.items] == ["private"]:
            return clause, None
    return None
