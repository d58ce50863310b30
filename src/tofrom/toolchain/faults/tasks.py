"""Tasks for which the compilers make private copies of what their parallel region shares."""

from collections.abc import Iterator

from tofrom.toolchain.faults import combined, wording
from tofrom.toolchain.faults.wording import Rewrite
from tofrom.toolchain.preprocessed import Preprocessed


def share_in_taskloops(source: Preprocessed) -> Iterator[Rewrite]:
    """Clang does so for the combined `parallel masked taskloop`."""
    for directive in source.directives:
        is_faulty = directive.name.startswith("parallel masked taskloop")
        if is_faulty and not directive.clauses_named("default"):
            edit = wording.adding(directive, "default(shared)")
            yield wording.rewrite(source, directive, "taskloop-copies", directive.name, edit)


def separate_regions_with_tasks(source: Preprocessed) -> Iterator[Rewrite]:
    """Flang does so inside `target parallel`, but not if those are two directives."""
    tasks = [
        each for each in source.directives if each.name.split()[-1:] in (["task"], ["taskloop"])
    ]
    for directive in filter(combined.is_combined, source.directives if tasks else []):
        found = wording.region(source, directive)
        if found and any(found.holds(task.begin) for task in tasks):
            edits = combined.split(source, directive)
            yield wording.rewrite(source, directive, "task-copies", directive.name, *edits)
