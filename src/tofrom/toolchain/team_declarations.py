"""The variables that a C or C++ file gives to each team, by its text after preprocessing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tofrom.debuginfo.symbols import readable
from tofrom.source.directives import WrittenDirective
from tofrom.toolchain.preprocessed import Place, Preprocessed

if TYPE_CHECKING:
    from tree_sitter import Node


class TeamDeclaration(NamedTuple):
    """`lines` are those of a function's `static`, and are empty for any other variable."""

    name: str
    lines: range
    directive: str
    place: Place

    def declares(self, symbol: str, debug_name: str, line: int) -> bool:
        """Without debug information, the name is empty and the line is 0."""
        is_local = symbol.startswith("_ZZ") or "." in symbol
        name = debug_name or readable(symbol).rpartition("::")[2]
        is_in_place = not self.lines or not line or line in self.lines
        return name == self.name and is_local == bool(self.lines) and is_in_place


def team_declarations(source: Preprocessed) -> list[TeamDeclaration]:
    return [each for directive in source.directives for each in _declared_by(source, directive)]


def _declared_by(source: Preprocessed, directive: WrittenDirective) -> Iterator[TeamDeclaration]:
    """The parser takes the names of these directives for clauses."""
    first = directive.clauses[0] if directive.clauses and not directive.name else None
    allocators = [item.text for each in directive.clauses_named("allocator") for item in each.items]
    is_for_teams = any(each.strip("(: )") == "omp_pteam_mem_alloc" for each in allocators)
    if first is None or not (first.name == "groupprivate" or is_for_teams):
        return
    for item in first.items:
        name = item.text.rpartition(":")[2].strip()
        lines = _lines_of_declaration(source, directive, name)
        if lines is not None:
            yield TeamDeclaration(name, lines, first.name, source.place_of(directive.first_line))


def _lines_of_declaration(
    source: Preprocessed, directive: WrittenDirective, name: str
) -> range | None:
    """None for an automatic variable, which the compiler allocates rightly by itself."""
    from tofrom.source.syntax import tree_of  # Its parser is slow to import.

    begin = source.whole.start_of(directive.first_line)
    scope = tree_of(source.whole).descendant_for_byte_range(begin, begin)
    if scope is None or scope.type != "compound_statement":
        return range(0)
    for statement in reversed([each for each in scope.children if each.end_byte <= begin]):
        if statement.type == "declaration" and name.encode() in _names_declared(statement):
            storage = {each.text for each in statement.children}
            if b"static" not in storage:
                return range(0) if b"extern" in storage else None
            first, last = (
                source.place_of(each.row + 1).line
                for each in (statement.start_point, statement.end_point)
            )
            return range(first, last + 1)
    return None


def _names_declared(declaration: Node) -> Iterator[bytes | None]:
    for node in declaration.children_by_field_name("declarator"):
        while node.named_child_count:
            node = node.child_by_field_name("declarator") or node.named_children[0]
        yield node.text
