"""The clause that made a variable private, and whether `firstprivate` was meant."""

from __future__ import annotations

from typing import NamedTuple

from tofrom.diagnose.mends.choice import references_at
from tofrom.diagnose.stacks import Site
from tofrom.report.finding import Location
from tofrom.source.directives import Clause, ListItem
from tofrom.source.edits import Edit, MoveItem, RemoveClause, RemoveItem
from tofrom.source.files import SourceFile, source_file
from tofrom.source.references import Reference, assigned_in, references_in
from tofrom.source.statements import Region, regions_around, statements_on
from tofrom.source.syntax import key_of, text_of

_PRIVATISING = ("private", "lastprivate", "firstprivate")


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
        key = key_of(self.file, self.name)
        may_be_set = any(
            key in assigned_in(self.file, statement)
            or any(map(self._may_set, references_in(self.file, statement)))
            for statement in self.region.statements
        )
        if self.clause.name != "private" or self.item is None or may_be_set:
            return None
        directive = self.region.directive
        if (
            self.file.is_fortran
            and self.region.is_kernel
            and not directive.clauses_named("default")
        ):
            # Flang 22 refuses `firstprivate` there, and a kernel gets the value without a clause.
            is_alone = len(self.clause.items) == 1
            removal = RemoveClause(self.file, directive, self.clause)
            return removal if is_alone else RemoveItem(self.file, directive, self.clause, self.item)
        return MoveItem(self.file, self.region.directive, self.clause, self.item, "firstprivate(")

    def _may_set(self, use: Reference) -> bool:
        is_own = key_of(self.file, text_of(self.file, use.root)) == key_of(self.file, self.name)
        return is_own and (use.is_written or use.is_argument)


def private_copy(sites: list[Site], name: str, declared_line: int) -> PrivateCopy | None:
    """The innermost clause around any of the calls that names the variable."""
    for site in sites if name else []:
        file = source_file(site.location.file)
        for region in reversed(_regions_at(file, site)):
            if region.directive.last_line < declared_line <= file.line_at(region.end - 1):
                return None  # it is declared inside the construct
            if found := _clause_for(file, region, name):
                return PrivateCopy(file, region, *found, name)
    return None


def only_private_read(sites: list[Site]) -> str:
    """Flang leaves some private copies nameless, but a statement may read only one."""
    names = {each.name for site in sites[:1] for each in references_at(site) if each.is_read}
    copies = filter(None, (private_copy(sites[:1], each, 0) for each in names))
    private = [each.name for each in copies if each.clause.name == "private"]
    return private[0] if len(private) == 1 else ""


def _regions_at(file: SourceFile, site: Site) -> list[Region]:
    statements = statements_on(file, site.location.line)
    offset = statements[-1].start_byte if statements else file.start_of(site.location.line)
    return regions_around(file, offset)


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
