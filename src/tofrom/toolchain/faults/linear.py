"""`linear` on a `do` construct in a kernel, where Flang crashes or lets every thread store it.

Each iteration instead computes its value of a `lastprivate` variable.
"""

from collections.abc import Iterator

from tofrom.source.directives import Clause, WrittenDirective
from tofrom.toolchain.faults import combined, wording
from tofrom.toolchain.faults.loop_nests import Control, controls_of, depth_of
from tofrom.toolchain.faults.wording import Rewrite, omp
from tofrom.toolchain.preprocessed import Edit, Preprocessed


def separate_targets(source: Preprocessed) -> Iterator[Rewrite]:
    """The first value must be read on the device."""
    for directive in filter(combined.is_combined, _loops(source)):
        yield Rewrite(combined.split(source, directive))


def compute(source: Preprocessed) -> Iterator[Rewrite]:
    for directive in _loops(source):
        from tofrom.source.statements import may_hold_directives  # Its parser is slow to import.

        if not may_hold_directives(source.file, directive.begin):
            names = ", ".join(wording.names_in(directive, "linear"))
            if not (edits := _edits(source, directive)):
                raise wording.unrepaired(source, directive, "shared-linear", names)
            yield wording.rewrite(source, directive, "shared-linear", names, *edits)


def _loops(source: Preprocessed) -> list[WrittenDirective]:
    found = (each for each in source.directives if each.clauses_named("linear"))
    return [each for each in found if "do" in each.name.split()]


def _edits(source: Preprocessed, directive: WrittenDirective) -> list[Edit]:
    found, controls = wording.region(source, directive), controls_of(source, directive)
    steps = {
        name: step for each in directive.clauses_named("linear") for name, step in _steps(each)
    }
    if not (found and controls and depth_of(directive) and all(map(str.isidentifier, steps))):
        return []
    indices = {each.variable.lower() for each in controls}
    walkers = [name for name in steps if name.lower() not in indices]
    values = {f"t__start{at}": name for at, name in enumerate(walkers)}
    values |= {f"t__step{at}": steps[name] for at, name in enumerate(walkers)}
    for at, control in enumerate(controls):
        values[f"t__first{at}"], values[f"t__stride{at}"] = control.first, control.step
        values[f"t__count{at}"] = _count(control)
    # No thread may store its last value before all the others have read the first.
    barrier = [omp("barrier")] * ("parallel" not in directive.name)
    opening = ["block", f"integer(8) :: {', '.join(values)}"]
    opening += [f"{name} = {value}" for name, value in values.items()] + barrier
    clauses = f"lastprivate({', '.join(steps)})"
    clauses += f" shared({', '.join(values)})" * ("parallel" in directive.name)
    number = _iteration(controls)
    settings = [
        f"{name} = t__start{at} + t__step{at} * {number}" for at, name in enumerate(walkers)
    ]
    return [
        wording.before(directive, *opening),
        *map(wording.dropping, directive.clauses_named("linear")),
        wording.adding(directive, clauses),
        wording.after(source, controls[-1].end, *settings),
        wording.after(source, found.end, "end block"),
    ]


def _steps(clause: Clause) -> Iterator[tuple[str, str]]:
    """OpenMP 5.2 also writes `linear(k: val, step(2))`."""
    words = [each.text for each in clause.items if each.text.lower() != "val"]
    step = words[0] if clause.modifiers and words else "1"
    step = step[len("step") :] if step.lower().replace(" ", "").startswith("step(") else step
    return ((each.text, step) for each in clause.modifiers or clause.items)


def _count(control: Control) -> str:
    return f"(({control.last}) - ({control.first}) + ({control.step})) / ({control.step})"


def _iteration(controls: list[Control]) -> str:
    """Its number, from 0."""
    number = "0"
    for at, control in enumerate(controls):
        number = f"({number} * t__count{at} + ({control.variable} - t__first{at}) / t__stride{at})"
    return number
