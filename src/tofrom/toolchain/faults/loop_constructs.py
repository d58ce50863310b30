"""The `loop` construct, where Flang refuses it or turns it into the wrong construct."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tofrom.source.directives import WrittenDirective
from tofrom.toolchain.faults import wording
from tofrom.toolchain.faults.loop_nests import controls_of, inner_indices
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
    """Flang gives the loop to all of a team's threads, which then share the team's variables.

    On a GPU each thread happens to get a copy, so there only a reduction goes wrong.
    """
    for found in _loops(source):
        teams = _teams_of(source, found) if found.directive.name == "loop" else None
        if teams and (names := _written(source, found, teams)):
            yield Rewrite(_spelled_out(source, found))
            for name in names & _listed(teams.directive, "reduction"):
                yield wording.rewrite(source, found.directive, "loop-in-teams", name)


def make_indices_private(source: Preprocessed) -> Iterator[Rewrite]:
    """Those of the DO loops inside, which Flang leaves to the kernel as a whole."""
    for found in _loops(source):
        if _teams_of(source, found):
            listed = _listed(found.directive, *_PRIVATIZING, "lastprivate", "shared")
            if names := sorted(inner_indices(source, found.directive) - listed):
                yield Rewrite([wording.adding(found.directive, f"private({', '.join(names)})")])


def _teams_of(source: Preprocessed, loop: "Region") -> "Region | None":
    """The construct among whose teams the loop is shared."""
    if _listed(loop.directive, "bind") - {"teams"}:
        return None
    outer = loop if loop.directive.name != "loop" else _enclosing(source, loop.directive)
    return outer if outer and outer.directive.name.endswith(("teams", "teams loop")) else None


def _listed(directive: WrittenDirective, *clause_names: str) -> set[str]:
    return {each.lower() for each in wording.names_in(directive, *clause_names)}


def _loops(source: Preprocessed) -> Iterator["Region"]:
    for directive in source.directives:
        is_loop = directive.name.split()[-1:] == ["loop"] and not directive.name.startswith("end")
        if is_loop and (found := wording.region(source, directive)):
            yield found


def _enclosing(source: Preprocessed, directive: WrittenDirective) -> "Region | None":
    from tofrom.source.statements import regions_around

    return next(reversed(regions_around(source.file, directive.begin)), None)


def _written(source: Preprocessed, loop: "Region", teams: "Region") -> set[str]:
    """The team's own variables that the loop assigns to, and does not make private itself."""
    from tofrom.source.references import assigned_in

    own = _listed(teams.directive, *_PRIVATIZING) - _listed(loop.directive, *_PRIVATIZING)
    indices = {each.variable.lower() for each in controls_of(source, loop.directive)}
    return (own - indices) & assigned_in(source.file, loop.statements[0])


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
