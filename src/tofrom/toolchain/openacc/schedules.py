"""Which loops are shared among gangs, which are teams, and which among a gang's threads."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from tofrom.abi.openacc import split_member
from tofrom.source.files import SourceFile
from tofrom.source.loops import head_of
from tofrom.source.openacc import COMPUTE
from tofrom.source.subscripts import brackets_in
from tofrom.source.syntax import operands, operator_of, text_of, words_of
from tofrom.toolchain.openacc.calls import root_of
from tofrom.toolchain.openacc.constructs import Construct
from tofrom.toolchain.openacc.unit import Unit
from tofrom.toolchain.openacc.uses import Role

_PARALLEL = ("gang", "worker", "vector")
_COMPARISONS = ("<", "<=", ">", ">=", "!=")
_STEPS = ("update_expression", "assignment_expression", "binary_expression")
_ADDITIONS = ("++", "--", "+=", "-=", "+", "-")


@dataclass
class Schedule:
    """A gang has one level of threads. It goes to the innermost loop that could have it.

    One gang gives it to the `worker` loops further out instead, so that their races are found too.
    Those loops are in `among_threads`, and also in `among_workers`.
    """

    among_gangs: list[Construct] = field(default_factory=list)
    among_threads: list[Construct] = field(default_factory=list)
    among_workers: list[Construct] = field(default_factory=list)


def is_independent(unit: Unit, loop: Construct, *, is_in_kernels: bool) -> bool:
    """We cannot prove that of a loop, so `auto` means in sequence."""
    if not loop.is_loop or loop.clauses("seq", "auto") or _adds_in_sequence(unit, loop):
        return False
    is_allowed = not is_in_kernels or bool(loop.clauses("independent", *_PARALLEL))
    return is_allowed and _is_counted(unit.text.code, loop.statements[0])


def sequential_reductions(unit: Unit, loop: Construct) -> list[str]:
    """The items of its `reduction` that OpenMP cannot express, so that it must run in sequence.

    OpenMP takes no member, and Flang reduces only whole arrays. And a kernel cannot list a part
    that its own loops choose.
    """
    if not loop.is_loop or not loop.clauses("reduction"):
        return []
    outermost = [each for each in loop.outwards() if each.is_loop or each.kind in COMPUTE][-1]
    uses = unit.uses_inside(outermost)
    changing = {
        e.name for e in uses if e.may_assign or e.is_declared_in(outermost.begin, loop.begin)
    }
    found = []
    for item in loop.items("reduction"):
        groups = brackets_in(item, fortran=unit.is_fortran)
        names = set(words_of(unit.key(item[groups[0].begin :]))) if groups else set()
        is_element = bool(groups) and not groups[0].has_section
        if names & changing or (unit.is_fortran and is_element) or split_member(item)[0]:
            found.append(item)
    return found


def _adds_in_sequence(unit: Unit, loop: Construct) -> bool:
    """A loop may add to a reduction that is listed further out."""
    own, *outer = (sequential_reductions(unit, each) for each in loop.outwards())
    if own:
        return True
    roots = {unit.key(root_of(item)) for items in outer for item in items}
    uses = unit.uses_inside(loop) if roots else []
    is_written = any(each.name in roots and each.role is not Role.READ for each in uses)
    return is_written or "this" in roots


def _is_counted(file: SourceFile, loop: Node) -> bool:
    """Compilers run other loops in sequence, and OpenMP refuses to share them out."""
    if loop.type == "do_loop":
        return any(each.type == "loop_control_expression" for each in head_of(loop).children)
    if loop.type != "for_statement":
        return True
    start, test, step = map(loop.child_by_field_name, ("initializer", "condition", "update"))
    if start is None or test is None or step is None:
        return False
    starts = start.children_by_field_name("declarator") if start.type == "declaration" else [start]
    if len(starts) != 1 or starts[0].type not in ("init_declarator", "assignment_expression"):
        return False
    while test.type == "parenthesized_expression":
        test = operands(test)[0]
    if test.type != "binary_expression" or operator_of(file, test) not in _COMPARISONS:
        return False
    if step.type == "assignment_expression" and operator_of(file, step) == "=":
        step = operands(step)[-1]
    index = text_of(file, operands(starts[0])[0]).strip("*() ")
    compares_index = index in (text_of(file, each).strip("() ") for each in operands(test))
    return compares_index and step.type in _STEPS and operator_of(file, step) in _ADDITIONS


def schedule_of(
    loops: list[Construct],
    *,
    has_gangs: bool,
    may_add_gangs: bool,
    may_add_threads: bool,
    redundant: Sequence[Construct] = (),
) -> Schedule:
    """`loops` are a kernel's independent ones, outermost first.

    Without `may_add_gangs`, only a loop that says `gang`, or names no level, gets gangs.
    Each gang runs all of a `redundant` loop.
    """

    def inside(loop: Construct) -> list[Construct]:
        return [each for each in loop.inwards() if each is not loop and each in loops]

    def outside(loop: Construct) -> list[Construct]:
        return [each for each in loop.outwards() if each is not loop and each in loops]

    def could_have_threads(loop: Construct) -> bool:
        if any(each.clauses("vector") for each in outside(loop)):
            return False
        if any(each.clauses("gang") for each in inside(loop)):
            return False
        is_free = not loop.clauses("gang") and (may_add_threads or bool(outside(loop)))
        return is_free or bool(loop.clauses("worker", "vector"))

    schedule = Schedule()
    wants_gangs = [each for each in loops if each.clauses("gang") or not each.clauses(*_PARALLEL)]
    for loop in loops:
        is_outermost = not outside(loop) and not any(e.clauses("gang") for e in inside(loop))
        is_chosen = loop.clauses("gang") or (is_outermost and (may_add_gangs or wants_gangs))
        is_chosen = is_chosen and loop not in redundant
        if has_gangs and is_chosen and not set(outside(loop)) & set(schedule.among_gangs):
            schedule.among_gangs.append(loop)
        if could_have_threads(loop) and not any(map(could_have_threads, inside(loop))):
            schedule.among_threads.append(loop)
        elif loop.clauses("worker") and set(outside(loop)) & set(schedule.among_gangs):
            schedule.among_threads.append(loop)
            schedule.among_workers.append(loop)
    return schedule


def depth_of_nest(file: SourceFile, loop: Node) -> int:
    """How many loops are nested with nothing between them."""
    if loop.type == "do_loop":
        body = [each for each in operands(loop) if not _is_end_of_loop(each)]
    else:
        body = operands(loop)[-1:]
    while len(body) == 1 and body[0].type == "compound_statement":
        body = operands(body[0])
    is_nested = len(body) == 1 and body[0].type == loop.type and _is_counted(file, body[0])
    return 1 + (depth_of_nest(file, body[0]) if is_nested else 0)


def _is_end_of_loop(node: Node) -> bool:
    """`10 a(i) = 0` ends a loop too, but is a statement of its body."""
    if node.type == "end_do_label_loop_statement":
        return all("label" in e.type or e.type == "keyword_statement" for e in operands(node))
    return node.type.startswith(("end_do", "block_label", "statement_label", "do_statement"))
