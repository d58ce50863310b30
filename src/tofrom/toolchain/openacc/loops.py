"""Loops as OpenMP's `distribute` and `parallel` loops, with the private copies that they need."""

from collections.abc import Iterable, Mapping

from tofrom.source.openacc import PRIVATE
from tofrom.source.subscripts import brackets_in
from tofrom.source.syntax import operands, text_of
from tofrom.toolchain.openacc.calls import CALLS_MODULE
from tofrom.toolchain.openacc.constructs import Construct, procedure_of
from tofrom.toolchain.openacc.declarations import routines_of
from tofrom.toolchain.openacc.schedules import Schedule, depth_of_nest, is_independent, schedule_of
from tofrom.toolchain.openacc.sharing import Reduction, Sharing, clause_for, whole_variable
from tofrom.toolchain.openacc.unit import Unit

_WORKERS_TURN = "tofrom_acc_is_workers_turn()"


class Loops:
    """Those of one kernel. Private variables are given as their names, each with its clause."""

    def __init__(self, unit: Unit, sharing: Sharing, schedule: Schedule) -> None:
        self._unit = unit
        self._sharing = sharing
        self._schedule = schedule

    def listed_privates(self, owner: Construct) -> dict[str, str]:
        """Programs list the index of an outer loop too, and compilers let it keep its value."""
        found = {}
        for clause in owner.clauses(*PRIVATE):
            for item in clause.items:
                if not self._unit.listed_symbol(item.text, owner).is_constant:
                    name = whole_variable(self._unit, item.text, owner, clause.name)
                    found[self._unit.key(name)] = clause.name
        for name in self._sharing.indices_around(owner):
            found.pop(name, None)
        return found

    def privates_from_inside(self, owner: Construct, inner: Iterable[Construct]) -> dict[str, str]:
        """A loop that runs in sequence gets its private copies from the construct around it."""
        found: dict[str, str] = {}
        sharing, span = self._sharing, (owner.begin, owner.end)
        outer_uses = sharing.outer_uses(owner, *span)
        for loop in inner:
            if loop in self._schedule.among_threads:
                continue
            found |= self.privates_from_inside(owner, loop.children)
            for name in self.listed_privates(loop):
                own = [each for each in outer_uses.get(name, ()) if loop.holds(each.offset)]
                others = sharing.unlisted(name, outer_uses.get(name, ()), owner)
                if own and others and sharing.is_read_afterwards(name, own, span):
                    what = f"`private({name})` on this loop, since `{name}` is also read after it"
                    raise self._unit.text.refusal(loop.begin, what)
                if own:
                    found[name] = clause_for(others) if others else "private"
        return found

    def privates_of(self, loop: Construct) -> dict[str, str]:
        found = self._sharing.temporaries(loop) | self.privates_from_inside(loop, loop.children)
        return found | self.listed_privates(loop)

    def words_of(self, loop: Construct) -> list[str]:
        """The name of its directive, and how many loops that takes."""
        words = ["distribute"] * (loop in self._schedule.among_gangs)
        if loop in self._schedule.among_threads:
            words += ["parallel", "do" if self._unit.is_fortran else "for"]
        counts = [each.items[0].text for each in loop.clauses("collapse")]
        count = next(iter(counts), str(len(loop.items("tile")) or 1))
        if count.isdigit():
            count = str(min(int(count), depth_of_nest(self._unit.text.code, loop.statements[0])))
        return words + [f"collapse({count})"] * (count != "1")

    def opening_of(self, construct: Construct) -> list[str]:
        """What takes the place of a directive inside a kernel."""
        omp = self._unit.text.omp
        if construct.name == "atomic":
            return [omp("atomic", *(each.name for each in construct.directive.clauses))]
        if construct in self._schedule.among_threads:
            reductions = self._sharing.reductions_for_threads(construct)
            clauses = clauses_for(self.privates_of(construct), reductions)
            if construct not in self._schedule.among_workers:
                return [omp(*self.words_of(construct), *clauses)]
            if not self._unit.is_fortran:
                return [omp(*self.words_of(construct), *clauses, f"if({_WORKERS_TURN})")]
            directive = omp(*self.words_of(construct), *clauses, f"if({_WORKERS_TURN} > 0)")
            return ["continue", "block", f"use {CALLS_MODULE}", "continue", directive]
        return [omp(*self.words_of(construct))] if construct in self._schedule.among_gangs else []

    def lower(self, construct: Construct) -> None:
        """With all that is inside it."""
        unit = self._unit
        unit.replace(construct, *self.opening_of(construct))
        for child in construct.children:
            self.lower(child)
        closing = [unit.text.omp("end atomic")] * bool(construct.clauses("capture"))
        closing += ["end block"] * (construct in self._schedule.among_workers)
        unit.close(construct, *closing * unit.is_fortran)


def clauses_for(privates: Mapping[str, str], reductions: Mapping[str, Reduction]) -> list[str]:
    clauses = []
    for clause in PRIVATE:
        names = [name for name, kind in privates.items() if kind == clause]
        if names := [name for name in names if name not in reductions]:
            clauses.append(f"{clause}({', '.join(names)})")
    return clauses + [f"reduction({operator}: {item})" for operator, item in reductions.values()]


def arrays_for_pointers(unit: Unit, top: Construct) -> tuple[list[str], list[str]]:
    """In C, `private(p[0:n])` needs storage. An array of the same name takes the pointer's place.

    Returns the lines that go before and after the construct.
    """
    opening: list[str] = []
    for owner in () if unit.is_fortran else top.inwards():
        for clause in owner.clauses(*PRIVATE):
            for item in (each.text for each in clause.items):
                groups = brackets_in(item, fortran=False)
                if not groups or not unit.listed_symbol(item, owner).is_pointer:
                    continue
                name, parts = item[: groups[0].begin].strip(), groups[0].subscripts[0].parts
                others = [
                    use
                    for use in unit.uses_inside(top)
                    if use.name == name
                    and not any(name in unit.roots(e, *PRIVATE) for e in _around(top, use.offset))
                ]
                if len(groups) > 1 or len(parts) != 2 or others or not unit.symbol(name, top):
                    raise unit.text.refusal(owner.begin, f"`{clause.name}({item})` here")
                lower, length = parts[0].strip() or "0", parts[1]
                line = f"{{ const void *__tofrom_acc_old = {name} + ({lower}); "
                line += f"{{ __typeof_unqual__(*{name}) {name}[({lower}) + ({length})];"
                if clause.name == "firstprivate":
                    size = f"({length}) * sizeof *{name}"
                    line += f" __builtin_memcpy({name} + ({lower}), __tofrom_acc_old, {size});"
                opening.append(line)
    return opening, ["}}"] * len(opening)


def _around(top: Construct, offset: int) -> list[Construct]:
    return [each for each in top.inwards() if each.holds(offset)]


def lower_orphan(unit: Unit, top: Construct) -> None:
    """A loop or an atomic outside any compute construct, as in a routine."""
    procedure = procedure_of(top.holder)
    assert procedure is not None
    head = operands(procedure)[0]
    qualifiers = {text_of(unit.text.code, each).lower() for each in operands(head)}
    routines = [
        each
        for each in unit.constructs
        if each.name == "routine" and procedure in routines_of(unit, each)
    ]
    is_parallel = any(each.clauses("gang", "worker", "vector") for each in routines)
    is_parallel &= not qualifiers & {"pure", "elemental"}  # OpenMP allows no threads there.
    loops = [
        e for e in top.inwards() if is_parallel and is_independent(unit, e, is_in_kernels=False)
    ]
    has_gangs = any(each.clauses("gang") for each in loops)
    schedule = schedule_of(loops, has_gangs=has_gangs, may_add_gangs=False, may_add_threads=True)
    sharing = Sharing(unit, top)
    for loop in schedule.among_gangs:
        if sharing.reductions_of(loop):
            raise unit.text.mistake(
                loop.begin, "a `gang` loop in a routine may not have `reduction`"
            )
    Loops(unit, sharing, schedule).lower(top)
