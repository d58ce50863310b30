"""Finding, in the source, the directive and the list item that the runtime was given."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tofrom.diagnose.scene import Scene
from tofrom.mapping.items import Directive
from tofrom.source.directives import (
    Clause,
    ListItem,
    WrittenDirective,
    directive_at,
    without_section,
)
from tofrom.source.files import SourceFile, source_file
from tofrom.source.syntax import key_of, last_name


class Written(NamedTuple):
    file: SourceFile
    directive: WrittenDirective

    def items(self, *clauses: str) -> list[tuple[Clause, ListItem]]:
        named = self.directive.clauses_named(*clauses)
        return [(clause, item) for clause in named for item in clause.items]

    def lists(self, name: str, *clauses: str) -> bool:
        key = key_of(self.file, name)
        return any(key_of(self.file, item.text) == key for _, item in self.items(*clauses))

    def find(self, name: str, others: Iterable[str] = ()) -> tuple[Clause, ListItem] | None:
        """The one item with that text, or else that ends in the same member as one of `others`."""
        items = self.items("map", "to", "from")
        for spelled in (str, without_section):
            wanted = key_of(self.file, spelled(name))
            same = [each for each in items if key_of(self.file, spelled(each[1].text)) == wanted]
            if same:
                return same[0] if len(same) == 1 else None
        members = {last_name(self.file, each) for each in others} - {""}
        alike = [each for each in items if last_name(self.file, each[1].text) in members]
        return alike[0] if len(alike) == 1 else None


def written(scene: Scene, directive: Directive) -> Written | None:
    """None without the source, and for a directive that a macro makes."""
    place = scene.place_of(directive)
    found = directive_at(place.file, place.line)
    is_target = found is not None and found.name.startswith("target")
    return Written(source_file(place.file), found) if found and is_target else None
