"""The item that an `enter data` of many arrays has left out, written as its siblings are."""

from __future__ import annotations

import re
from typing import Final

from tofrom.diagnose.scene import Scene
from tofrom.diagnose.written import Written, written
from tofrom.events.environment import Environment
from tofrom.mapping.items import DirectiveKind
from tofrom.source.directives import without_section
from tofrom.source.edits import AddClause, Edit, map_opening, map_type_of
from tofrom.source.lengths import initializers_before

_MOST_DIRECTIVES: Final = 32
_WORD: Final = re.compile(r"\w+")


def entered_with_siblings(scene: Scene, environment: Environment, path: str) -> Edit | None:
    """`path` is the unmapped object's, as in `field.density.data`."""
    directives = dict.fromkeys(each.directive for each in environment.table.entries.spans())
    entering = [each for each in directives if each.kind is DirectiveKind.ENTER]
    sources = filter(None, (written(scene, each) for each in entering[:_MOST_DIRECTIVES]))
    return next(filter(None, (_by_analogy(each, _WORD.findall(path)) for each in sources)), None)


def _by_analogy(source: Written, words: list[str]) -> Edit | None:
    """The sibling's length must come from the sibling itself, or it might not be this array's."""
    values = initializers_before(source.file, source.directive.begin)
    items = {without_section(item.text): (clause, item) for clause, item in source.items("map")}
    for name in (each for each in values if each in words and each not in items):
        for sibling, (clause, item) in items.items():
            is_own_length = _WORD.findall(item.text).count(sibling) > 1
            if is_own_length and _renamed(values.get(sibling, ""), sibling, name) == values[name]:
                opening = map_opening(clause, map_type_of(clause))
                return AddClause(*source, f"{opening}{_renamed(item.text, sibling, name)})")
    return None


def _renamed(text: str, old: str, new: str) -> str:
    return _WORD.sub(lambda word: new if word[0] == old else word[0], text)
