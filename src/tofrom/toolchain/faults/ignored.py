"""Directives that the compiler accepts, and then compiles to something else.

A program need not depend on the difference, so the build goes on after a warning.
"""

import itertools
from collections.abc import Iterator

from tofrom.errors import Miscompiled
from tofrom.source.directives import WrittenDirective
from tofrom.source.files import SourceFile
from tofrom.toolchain.faults import wording
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.preprocessed import Preprocessed
from tofrom.toolchain.side import KERNEL_PREFIX

_LAST_RELEASE_TRIED = 22


def find(device: Module, front_end: FrontEnd, release: int) -> Iterator[Miscompiled]:
    """Raises for the one that no program can do without."""
    if not any(each.name.startswith(KERNEL_PREFIX) for each in device.definitions()):
        return
    source = front_end.source
    _refuse_self_maps(source)
    suspects = list(filter(_is_suspect, source.directives))
    host = device.read_beside(front_end.job.host_ir) if suspects else device
    for directive in suspects:
        if found := _fault_of(device, host, source, directive, release):
            yield wording.unrepaired(source, directive, *found)


def _refuse_self_maps(source: Preprocessed) -> None:
    """Under unified memory the device uses the original storage anyway."""
    required = {
        each.name for one in source.directives if one.name == "requires" for each in one.clauses
    }
    for directive in [] if "unified_shared_memory" in required else source.directives:
        for clause in directive.clauses_named("map"):
            if "self" in (each.text.lower() for each in clause.modifiers):
                raise wording.unrepaired(source, directive, "self-map", clause.items[0].text)


def _is_suspect(directive: WrittenDirective) -> bool:
    clauses = directive.clauses_named("nowait", "when")
    is_collapsed = directive.clauses_named("collapse") and directive.clauses_named("lastprivate")
    return directive.name == "loop" or bool(is_collapsed) or any(each.items for each in clauses)


def _fault_of(
    device: Module, host: Module, source: Preprocessed, directive: WrittenDirective, release: int
) -> tuple[str, str] | None:
    file, line = source.file, source.place_of(directive.first_line).line
    for clause in directive.clauses:
        text = file.text(clause.begin, clause.end)
        if clause.name == "nowait" and clause.items and _always_defers(host, line):
            return "nowait-argument", clause.items[0].text
        if clause.name == "when" and "target_device" in text and _may_misjudge(host, release):
            return "target-device-selector", ""
        if clause.name == "when" and "device" in text and _kernels_differ(device, host, line):
            return "metadirective-sides", ""
    if file.is_fortran and directive.name == "loop":
        is_faulty = release <= _LAST_RELEASE_TRIED and not directive.clauses_named("lastprivate")
        if is_faulty and (index := _index_read_later(file, directive)):
            return "loop-last-value", index
    names = [] if file.is_fortran else wording.names_in(directive, "lastprivate")
    if names and release <= _LAST_RELEASE_TRIED and _is_triangular(source, directive):
        return "triangular-last-value", ", ".join(names)
    return None


def _is_triangular(source: Preprocessed, directive: WrittenDirective) -> bool:
    """Whether the bounds of one of its collapsed loops depend on the index of another."""
    from tofrom.source.references import assigned_in, names_in
    from tofrom.source.syntax import descendants, tree_of

    file, counts = source.whole, wording.names_in(directive, "collapse")
    start = file.start_of(directive.last_line + 1)
    loops = (e for e in descendants(tree_of(file)) if e.type == "for_statement")
    later = (each for each in loops if each.start_byte >= start)
    indices: set[str] = set()
    for loop in itertools.islice(later, int(counts[0]) if counts and counts[0].isdigit() else 1):
        parts = list(filter(None, map(loop.child_by_field_name, ("initializer", "condition"))))
        if any(names_in(file, each) & indices for each in parts):
            return True
        indices = indices.union(*(assigned_in(file, each) for each in parts))
    return False


def _always_defers(host: Module, line: int) -> bool:
    def calls(name: str) -> bool:
        return any(call.line == line for call in host.calls_to(name))

    return calls("__kmpc_omp_target_task_alloc") and not calls("__kmpc_omp_task_begin_if0")


def _may_misjudge(host: Module, release: int) -> bool:
    """Nothing in the IR tells a wrong choice from a right one."""
    return release <= _LAST_RELEASE_TRIED and bool(host.calls_to("__tgt_target_kernel"))


def _kernels_differ(device: Module, host: Module, line: int) -> bool:
    """Of the kernel that the directive makes or lies in, which is the last to start before it."""
    kernels = {
        int(number): function
        for function in host.definitions()
        if function.name.startswith(KERNEL_PREFIX) and function.linkage == Linkage.INTERNAL
        if (number := function.name.rpartition("_l")[2]).isdigit()
        if int(number) <= line
    }
    if not kernels:
        return False
    fallback = kernels[max(kernels)]
    lines = (each.line for each in _code_of(host, fallback))
    if max(kernels) < line and max(lines, default=0) < line:
        return False
    kernel = device.function(fallback.name)
    if not kernel:
        return True
    expected, passed = ([each.name for each in side.parameters] for side in (kernel, fallback))
    return expected != ["__context"] and expected[1:] != passed


def _code_of(module: Module, kernel: Value) -> Iterator[Value]:
    """With the regions that were outlined from it."""
    for function in module.definitions():
        if function.name.startswith(kernel.name):
            yield from function.instructions()


def _index_read_later(file: SourceFile, directive: WrittenDirective) -> str:
    """The loop's index, if its next mention after the loop does not give it a value."""
    from tofrom.source.syntax import ancestors, descendants, text_of, tree_of

    nodes = (each for each in descendants(tree_of(file)) if each.start_byte > directive.end)
    control = next((each for each in nodes if each.type == "loop_control_expression"), None)
    if control is None:
        return ""
    index = text_of(file, control.named_children[0]).lower()
    outer = list(ancestors(control))
    loop = next((each for each in outer if each.type.startswith("do_loop")), control)
    scope = next((e for e in outer if e.type in ("function", "subroutine", "program")), loop)
    for node in descendants(scope):
        if node.type == "internal_procedures":
            break
        is_later = node.type == "identifier" and node.start_byte >= loop.end_byte
        if is_later and node.parent and text_of(file, node).lower() == index:
            defines = node.parent.type in ("loop_control_expression", "assignment_statement")
            return "" if defines and node == node.parent.named_children[0] else index
    return ""
