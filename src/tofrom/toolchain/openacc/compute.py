"""Compute constructs: a region of the runtime's, around one or more kernels."""

import itertools
from collections.abc import Iterator

from tofrom.abi import openacc as abi
from tofrom.source.directives import without_last_section, without_section
from tofrom.source.openacc import MOVING, PRIVATE
from tofrom.source.syntax import operands
from tofrom.toolchain.openacc.calls import Argument, root_of
from tofrom.toolchain.openacc.constructs import Construct
from tofrom.toolchain.openacc.kernels import Kernel
from tofrom.toolchain.openacc.loops import arrays_for_pointers
from tofrom.toolchain.openacc.schedules import is_independent
from tofrom.toolchain.openacc.sharing import Sharing
from tofrom.toolchain.openacc.unit import Unit


def lower(unit: Unit, top: Construct) -> None:
    for directive in unit.text.directives:
        if top.holds(directive.begin):
            what = "an OpenMP directive inside a compute construct; build without -fopenmp"
            raise unit.text.refusal(directive.begin, what)
    sharing = Sharing(unit, top)
    kernels = list(_kernels_of(unit, sharing, top))
    copied = {name: item for kernel in kernels for name, item in kernel.copied().items()}
    arguments = unit.arguments_of(top) + _parents_of_members(unit, sharing, top)
    arguments += _implicit_data(unit, sharing, top, copied if len(kernels) > 1 else None)
    arrays, ends_of_arrays = arrays_for_pointers(unit, top)
    first = [*unit.calls.opening(top.name, top.begin, arguments, unit.condition_of(top)), *arrays]
    last = [*ends_of_arrays, *unit.calls.closing(top.begin)]
    if len(kernels) == 1 and kernels[0].begin == top.begin:
        opening, closing = kernels[0].directives(copied)
        unit.replace(top, *first, *opening)
        _lower_inside(kernels[0])
        if (loop := kernels[0].loop) and loop is not top:
            unit.replace(loop)
            unit.close(loop)
        return unit.close(top, *closing, *last)
    unit.replace(top, *first)
    for kernel in kernels:
        opening, closing = kernel.directives(copied)
        if kernel.loop is None:
            unit.edits.append(unit.text.replaced(kernel.begin, kernel.begin, *opening))
            _lower_inside(kernel)
            ends = [each.closing for each in kernel.inner if each.closing]
            if ends and ends[-1].end >= kernel.end:
                unit.edits.append(unit.text.replaced(ends[-1].end, ends[-1].end, *closing))
            else:
                unit.edits.append(unit.text.after(kernel.end, *closing))
        else:
            unit.replace(kernel.loop, *opening)
            _lower_inside(kernel)
            unit.close(kernel.loop, *closing)
    return unit.close(top, *last)


def _lower_inside(kernel: Kernel) -> None:
    for construct in kernel.inner:
        kernel.loops.lower(construct)


def _kernels_of(unit: Unit, sharing: Sharing, top: Construct) -> Iterator[Kernel]:
    """In `kernels`, each parallel loop at the top is a kernel, and so is what lies between them."""
    statements = top.statements
    if statements and statements[0].type == "compound_statement":
        statements = operands(statements[0])
    loops = {
        e.statements[0]: e for e in top.children if is_independent(unit, e, is_in_kernels=True)
    }
    lone = [each for each in top.children if each.is_loop and each.statements == statements]
    if lone and not top.is_loop and not top.clauses(*PRIVATE):
        yield Kernel(unit, sharing, top, (top.begin, top.end), lone[0])
        return
    # What a declaration brings into being would not reach the next kernel.
    is_divisible = not any(each.type == "declaration" for each in statements)
    if top.name != "kernels" or not is_divisible or not set(loops) & set(statements):
        yield Kernel(unit, sharing, top, (top.begin, top.end), top if top.is_loop else None)
        return
    done = top.directive.end
    for loop, group in itertools.groupby(statements, loops.get):
        nodes = list(group)
        directives = (each.begin for each in top.children if each.begin >= done)
        begin = loop.begin if loop else min(nodes[0].start_byte, *directives, top.end)
        done = nodes[-1].end_byte
        while unit.text.code.content[done - 1 : done].isspace():
            done -= 1
        yield Kernel(unit, sharing, top, (begin, done), loop)


def _implicit_data(
    unit: Unit, sharing: Sharing, top: Construct, copied: dict[str, str] | None
) -> list[Argument]:
    """A lone kernel copies what is absent by itself. For several, the construct must do it."""
    defaults = [unit.argument_of(e) for each in top.outwards() for e in each.clauses("default")]
    default = defaults[0].lower() if defaults else ""
    listed = sharing.listed | set(unit.roots(top, *PRIVATE))
    reduced = {name for each in top.inwards() for name in unit.roots(each, "reduction")}
    found: list[Argument] = []
    for name, uses in sharing.outer_uses(top, top.begin, top.end).items():
        symbol = unit.listed_symbol(name, top)
        if (
            name in listed
            or "declared" in symbol.attributes
            or not sharing.unlisted(name, uses, top)
        ):
            continue
        is_data = symbol.is_aggregate and name not in reduced
        is_data &= name not in sharing.assigned(top, top.begin, top.end)
        if default == "none" and (is_data or symbol.is_pointer):
            problem = f"under `default(none)`, `{name}` must be in a data clause"
            raise unit.text.mistake(uses[0].offset, problem)
        if default == "present" and is_data:
            found += unit.data("present", name, top, abi.IMPLICIT)
        elif copied is not None and (is_data or name in copied):
            found += unit.data("copy", copied.get(name, name), top, abi.IMPLICIT)
    return found


def _parents_of_members(unit: Unit, sharing: Sharing, top: Construct) -> list[Argument]:
    """If only `s.p[0:n]` is listed, a kernel still reaches it through a copy of `s`."""
    items = [item for each in sharing.visible for item in each.items(*MOVING)]
    whole = {unit.key(without_section(item)) for item in items}
    items += top.items("reduction") * (not unit.is_fortran)  # That implies a copy.
    used = {use.name for use in unit.uses_inside(top)}
    wanted: dict[tuple[str, str], None] = {}
    for item in items:
        while (parent := _parent_of(item)) and unit.key(without_section(parent)) not in whole:
            if unit.key(root_of(item)) not in used:
                break
            is_reached = unit.is_fortran or item != without_last_section(item)
            if is_reached:
                wanted["attach", item] = None
            item = without_section(parent) if unit.is_fortran else parent
            wanted["copy", item] = None
    return [each for clause, item in wanted for each in unit.data(clause, item, top, abi.IMPLICIT)]


def _parent_of(item: str) -> str:
    parent, _ = abi.split_member(item)
    is_through_pointer = item[len(parent) :].lstrip().startswith("->")
    return f"{parent}[0:1]" if parent and is_through_pointer else parent
