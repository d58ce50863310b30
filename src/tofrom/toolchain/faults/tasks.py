"""The compilers' faults with the private copies of tasks."""

import os
from collections.abc import Iterator

from tofrom.debuginfo.lines import kernel_origin
from tofrom.errors import Miscompiled
from tofrom.toolchain.faults import combined, wording
from tofrom.toolchain.faults.wording import Rewrite
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.preprocessed import Preprocessed


def share_in_taskloops(source: Preprocessed) -> Iterator[Rewrite]:
    """Clang copies what the combined `parallel masked taskloop` shares."""
    for directive in source.directives:
        is_faulty = directive.name.startswith("parallel masked taskloop")
        if is_faulty and not directive.clauses_named("default"):
            edit = wording.adding(directive, "default(shared)")
            yield wording.rewrite(source, directive, "taskloop-copies", directive.name, edit)


def separate_regions_with_tasks(source: Preprocessed) -> Iterator[Rewrite]:
    """Flang copies what `target parallel` shares, but not if those are two directives."""
    tasks = [
        each for each in source.directives if each.name.split()[-1:] in (["task"], ["taskloop"])
    ]
    for directive in filter(combined.is_combined, source.directives if tasks else []):
        found = wording.region(source, directive)
        if found and any(found.holds(task.begin) for task in tasks):
            edits = combined.split(source, directive)
            yield wording.rewrite(source, directive, "task-copies", directive.name, *edits)


def refuse_dangling_arrays(module: Module, source: str) -> None:
    """For a GPU, Flang puts a taskloop's private arrays on a stack that is gone when it runs."""
    for call in module.calls_to("__kmpc_taskloop"):
        copier = call.arguments[-1]
        code = copier.instructions() if copier.kind == ValueKind.FUNCTION else []
        if any(each.opcode == Opcode.ALLOCA and each.allocated_type.array_element for each in code):
            origin = kernel_origin(call.function.name)  # A GPU's code has no other line.
            raise Miscompiled(
                "taskloop-array", "", os.path.abspath(source), origin[1] if origin else 0
            )
