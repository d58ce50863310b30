"""Code in a `teams` construct that goes wrong on a GPU only."""

import itertools
import re
from collections.abc import Iterator

from tofrom.toolchain.faults import combined, wording
from tofrom.toolchain.faults.wording import Rewrite
from tofrom.toolchain.preprocessed import Edit, Preprocessed
from tofrom.toolchain.side import Repair


def spell_out_teams_loops(source: Preprocessed) -> Iterator[Rewrite]:
    """After a lone `target`, Clang deals each team a block and then runs only its first iteration.

    A `loop` inside would bind to our `parallel`, so with one of those the threads stay unused.
    """
    for at, (target, directive) in enumerate(itertools.pairwise(source.directives)):
        if (target.name, directive.name) == ("target", "teams loop"):
            later = source.directives[at + 2 :]
            inside = itertools.takewhile(lambda each: not combined.is_kernel(each), later)
            has_loop = any(
                each.name == "loop" and not each.clauses_named("bind") for each in inside
            )
            name = "teams distribute" if has_loop else "teams distribute parallel for"
            edits = [Edit(directive.begin, directive.name_end, f"#pragma omp {name}")]
            edits += map(wording.dropping, directive.clauses_named("bind", "order"))
            yield wording.rewrite(source, directive, "teams-loop-skips", "", *edits)


def reductions_inside_teams(source: Preprocessed) -> Iterator[Repair]:
    """nvptx/flang_regions.py repairs these. Flang has all threads run the code around them."""
    inner = [
        each
        for each in source.directives
        if each.name.startswith(("parallel", "do")) and each.clauses_named("reduction")
    ]
    for directive in source.directives if inner else ():
        found = directive.name.endswith("distribute") and wording.region(source, directive)
        for each in (each for each in inner if found and found.holds(each.begin)):
            names = ", ".join(wording.names_in(each, "reduction"))
            yield Repair("redundant-threads", names, *source.place_of(each.first_line))


def idle_reductions(source: Preprocessed) -> Iterator[Repair]:
    """nvptx/team_reductions.py repairs these."""
    for teams in (each for each in source.directives if each.name.endswith("teams")):
        names = list(wording.names_in(teams, "reduction"))
        found = wording.region(source, teams) if names else None
        inside = (each for each in source.directives if found and found.holds(each.begin))
        loops = (wording.region(source, e) for e in inside if e.name.startswith("distribute"))
        texts = (source.file.text(each.directive.begin, each.end) for each in loops if each)
        words = [re.findall(r"\w+", each.lower()) for each in texts]
        using = [each for each in words if any(name.lower() in each for name in names)]
        if len(using) == 1 < len(words):
            yield Repair("idle-reduction", ", ".join(names), *source.place_of(teams.first_line))


def array_reductions(source: Preprocessed) -> Iterator[Repair]:
    """nvptx/array_reductions.py repairs these. A kernel's first such clause stands for them all."""
    reducing = [each for each in source.directives if each.clauses_named("reduction")]
    for kernel in filter(combined.is_kernel, source.directives if reducing else ()):
        found = wording.region(source, kernel)
        arrays = (
            Repair("array-reduction", name, *source.place_of(each.first_line))
            for each in reducing
            if found
            and kernel.begin <= each.begin < found.end
            and each.name not in ("simd", "target simd")
            for name in wording.names_in(each, "reduction")
            if wording.is_array(source, each, name)
        )
        yield from itertools.islice(arrays, 1)
