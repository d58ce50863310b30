"""The `loop` construct, where Flang refuses it or turns it into the wrong construct."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tofrom.source.directives import WrittenDirective
from tofrom.toolchain.faults import wording
from tofrom.toolchain.faults.wording import Rewrite
from tofrom.toolchain.preprocessed import Edit, Preprocessed

if TYPE_CHECKING:
    from tofrom.source.statements import Region

_BY_BINDING = {"teams": "distribute", "parallel": "do", "thread": "simd"}
_PRIVATIZING = ("private", "firstprivate", "reduction")


def spell_out_refused(source: Preprocessed) -> Iterator[Rewrite]:
    """Flang cannot parse `parallel loop`, and takes no `lastprivate` on any `loop`."""
    for found in _loops(source):
        directive = found.directive
        if directive.name == "parallel loop" or directive.clauses_named("lastprivate"):
            edits = _spelled_out(source, found)
            yield wording.rewrite(source, directive, "refused-loop", directive.name, *edits)


def keep_teams_to_one_thread(source: Preprocessed) -> Iterator[Rewrite]:
    """Flang gives the loop to all of a team's threads, which then share the team's variables."""
    for found in _loops(source):
        outer = _enclosing(source, found.directive) if found.directive.name == "loop" else None
        if outer and outer.words[-1] == "teams" and (name := _written(source, found, outer)):
            edits = _spelled_out(source, found)
            yield wording.rewrite(source, found.directive, "loop-in-teams", name, *edits)


def _loops(source: Preprocessed) -> Iterator["Region"]:
    for directive in source.directives:
        is_loop = directive.name.split()[-1:] == ["loop"] and not directive.name.startswith("end")
        if is_loop and (found := wording.region(source, directive)):
            yield found


def _enclosing(source: Preprocessed, directive: WrittenDirective) -> "Region | None":
    from tofrom.source.statements import regions_around

    return next(reversed(regions_around(source.file, directive.begin)), None)


def _written(source: Preprocessed, loop: "Region", teams: "Region") -> str:
    """A variable of the team's own that the loop assigns to, and does not make private itself."""
    from tofrom.source.references import assigned_in

    def listed(directive: WrittenDirective) -> set[str]:
        return {each.lower() for each in wording.names_in(directive, *_PRIVATIZING)}

    assigned = assigned_in(source.file, loop.statements[0])
    return min(listed(teams.directive).intersection(assigned) - listed(loop.directive), default="")


def _spelled_out(source: Preprocessed, found: "Region") -> list[Edit]:
    directive = found.directive
    outer = found.words[:-1]
    if not outer and (enclosing := _enclosing(source, directive)):
        binding = enclosing.words[-1]
    else:
        binding = outer[-1] if outer else "thread"
    binding = next(iter(wording.names_in(directive, "bind")), binding).lower()
    name = " ".join([*outer, _BY_BINDING.get(binding, "simd")])
    if binding == "teams" and directive.clauses_named("reduction") and not outer:
        return []
    kept = (each for each in directive.clauses if each.name not in ("bind", "order"))
    return wording.renaming(source, found, name, wording.texts_of(source, kept))
