"""Which loops are shared among gangs, which are teams, and which among a gang's threads."""

from dataclasses import dataclass, field

from tree_sitter import Node

from tofrom.source.syntax import operands
from tofrom.toolchain.openacc.constructs import Construct

_PARALLEL = ("gang", "worker", "vector")


@dataclass
class Schedule:
    """A kernel has one level of threads. It goes to the innermost loop that could have it."""

    among_gangs: list[Construct] = field(default_factory=list)
    among_threads: list[Construct] = field(default_factory=list)


def is_independent(loop: Construct, *, is_in_kernels: bool) -> bool:
    """We cannot prove that of a loop, so `auto` means in sequence."""
    if not loop.is_loop or loop.clauses("seq", "auto") or not _is_counted(loop.statements[0]):
        return False
    return not is_in_kernels or bool(loop.clauses("independent", *_PARALLEL))


def _is_counted(loop: Node) -> bool:
    """OpenMP cannot share out Fortran's other kinds of loop."""
    if loop.type != "do_loop":
        return True
    return any(each.type == "loop_control_expression" for each in operands(loop)[0].children)


def schedule_of(
    loops: list[Construct], *, has_gangs: bool, may_add_gangs: bool, may_add_threads: bool
) -> Schedule:
    """`loops` are a kernel's independent ones, outermost first.

    Without `may_add_gangs`, only a loop that says `gang`, or names no level, gets gangs.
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
        if has_gangs and is_chosen and not set(outside(loop)) & set(schedule.among_gangs):
            schedule.among_gangs.append(loop)
        if could_have_threads(loop) and not any(map(could_have_threads, inside(loop))):
            schedule.among_threads.append(loop)
    return schedule


def depth_of_nest(loop: Node) -> int:
    """How many loops are nested with nothing between them."""
    if loop.type == "do_loop":
        body = [each for each in operands(loop)[1:] if not _is_end_of_loop(each)]
    else:
        body = operands(loop)[-1:]
    while len(body) == 1 and body[0].type == "compound_statement":
        body = operands(body[0])
    is_nested = len(body) == 1 and body[0].type == loop.type and _is_counted(body[0])
    return 1 + (depth_of_nest(body[0]) if is_nested else 0)


def _is_end_of_loop(node: Node) -> bool:
    """`10 a(i) = 0` ends a loop too, but is a statement of its body."""
    if node.type == "end_do_label_loop_statement":
        return all("label" in e.type or e.type == "keyword_statement" for e in operands(node))
    return node.type.startswith(("end_do", "block_label", "statement_label", "do_statement"))
