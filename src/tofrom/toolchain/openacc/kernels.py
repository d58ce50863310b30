"""One `target` construct: all of a `parallel` or `serial`, or a stretch of a `kernels`."""

from collections.abc import Iterable, Iterator

from tofrom.source.openacc import MOVING, PRIVATE
from tofrom.source.reductions import reduction_operator
from tofrom.toolchain.openacc.constructs import Construct
from tofrom.toolchain.openacc.loops import Loops, clauses_for
from tofrom.toolchain.openacc.schedules import Schedule, is_independent, schedule_of
from tofrom.toolchain.openacc.sharing import Reduction, Sharing, clause_for
from tofrom.toolchain.openacc.symbols import Symbol
from tofrom.toolchain.openacc.unit import Unit
from tofrom.toolchain.openacc.uses import Role, by_name


def _loop_without_iterations(reduced: Iterable[str]) -> list[str]:
    """It ends a Fortran `teams` region, and keeps Flang from two faults.

    Flang crashes if the region has statements beside its only construct. And on a GPU it loses a
    reduction whose variable only one of several `distribute` loops uses.
    """
    opening = ["block", "integer :: tofrom_acc_index", "!$omp distribute"]
    uses = [f"{name} = {name}" for name in reduced]
    return [*opening, "do tofrom_acc_index = 1, 0", *uses, "end do", "end block"]


class Kernel:
    """It covers the offsets from `begin` to `end` of the compute construct `top`.

    If it is nothing but a loop, that is `loop`. `inner` has the other outermost constructs in it.
    """

    def __init__(
        self,
        unit: Unit,
        sharing: Sharing,
        top: Construct,
        span: tuple[int, int],
        loop: Construct | None,
    ) -> None:
        self._unit, self._sharing, self._top, self.loop = unit, sharing, top, loop
        self.begin, self.end = span
        self.inner = [e for e in (loop or top).children if self.begin <= e.begin < self.end]
        self._outermost = [loop] if loop and loop is not top else self.inner
        self._schedule = self._choose_schedule()
        self.loops = Loops(unit, sharing, self._schedule)
        self._uses = sharing.outer_uses(top, *span)
        self._is_combined = loop is not None and loop in self._schedule.among_gangs
        self._reductions = sharing.escaping_reductions(top, *span)
        privates = self._privates_of_gangs().items()
        self._privates = {name: each for name, each in privates if name not in self._reductions}

    def _symbol(self, name: str) -> Symbol:
        return self._unit.symbol(name, self._top) or Symbol()

    def _constructs(self) -> Iterator[Construct]:
        return (each for each in self._top.inwards() if self.begin <= each.begin < self.end)

    def _choose_schedule(self) -> Schedule:
        unit, top, is_kernels = self._unit, self._top, self._top.kind == "kernels"
        loops = [e for e in self._constructs() if is_independent(unit, e, is_in_kernels=is_kernels)]
        # The lanes of a gang would share the arrays that the construct gives to the gang.
        arrays = [] if top.is_loop else self._unit.roots(top, *PRIVATE)
        return schedule_of(
            [] if top.kind == "serial" else loops,
            has_gangs=not is_kernels or self.loop in loops,
            may_add_gangs=self.loop is not None or bool(top.clauses("num_gangs")),
            may_add_threads=all(
                self._symbol(name).is_scalar and not self._symbol(name).is_pointer
                for name in arrays
            ),
            redundant=[each for each in loops if self._is_for_each_gang(each)],
        )

    def _is_for_each_gang(self, loop: Construct) -> bool:
        """Whether a loop for workers or lanes works out a scalar that its gang goes on to use."""
        if loop.clauses("gang") or not loop.clauses("worker", "vector") or loop is self.loop:
            return False
        assigned = by_name(self._unit.uses_inside(loop))
        return any(
            self._sharing.is_read_afterwards(name, own, (loop.begin, self.end))
            for name, own in assigned.items()
            if any(each.role in (Role.SET, Role.UPDATED) for each in own)
        )

    @property
    def _has_gangs(self) -> bool:
        asks = self._top.kind == "parallel" and self._top.clauses("num_gangs")
        return bool(self._schedule.among_gangs or asks)

    def _running_values(self) -> dict[str, str]:
        """A program that counts its gangs, and lacks no `reduction`, means each to have its own."""
        top, sharing = self._top, self._sharing
        is_counted = top.kind == "parallel" and top.clauses("num_gangs")
        if not is_counted or (self._is_combined and self.loop in self._schedule.among_threads):
            return {}
        return {
            name: clause_for(own)
            for name, own in sharing.assigned(top, self.begin, self.end).items()
            if not sharing.is_on_device(name, top)
            if any(each.role in (Role.READ, Role.UPDATED) for each in own)
            if reduction_operator([each.reference for each in own]) is None
        }

    def _privates_of_gangs(self) -> dict[str, str]:
        """For a combined directive, these are its threads' too."""
        sharing, loops, top = self._sharing, self.loops, self._top
        found = self._running_values()
        if self.loop is not None and self._is_combined:
            return found | loops.listed_privates(top) | loops.privates_of(self.loop)
        gang_loops = self._schedule.among_gangs
        for loop in gang_loops:
            found |= {} if loop in self._schedule.among_threads else loops.privates_of(loop)
        for name, own in sharing.assigned(top, self.begin, self.end).items():
            redundant = [use for use in own if not any(e.holds(use.offset) for e in gang_loops)]
            is_own = any(each.may_assign for each in redundant) or name in found
            if self._has_gangs and is_own and not sharing.is_on_device(name, top):
                found[name] = clause_for(own)
        is_threads = top in self._schedule.among_threads
        found = {name: clause for name, clause in found.items() if name in self._uses}
        found = ({} if is_threads else loops.privates_from_inside(top, self._outermost)) | found
        return found | loops.listed_privates(top)

    def copied(self) -> dict[str, str]:
        """What comes back to the host though no clause says so: each variable, and its item."""
        sharing, top = self._sharing, self._top
        found = {name: each.item for name, each in self._reductions.items()}
        for loop in () if self._has_gangs else self._outermost:
            found |= {n: e.item for n, e in sharing.reductions_of(loop).items() if n in self._uses}
        assigned = sharing.assigned(top, self.begin, self.end) if top.kind == "kernels" else {}
        for name, own in assigned.items():
            if not sharing.is_temporary(name, own, top) and self._symbol(name).is_scalar:
                found.setdefault(name, name)
        return {name: item for name, item in found.items() if name not in self._privates}

    def _maps(self, copied: dict[str, str]) -> list[str]:
        """The data is present by now. These clauses only make the kernel use it."""
        unit, sharing, top = self._unit, self._sharing, self._top
        pointers = [name for each in sharing.visible for name in unit.roots(each, "deviceptr")]
        pointers = [name for name in dict.fromkeys(pointers) if name in self._uses]
        if not unit.is_fortran:  # A local variable may hide the pointer of a `declare`.
            pointers = [
                e for e in pointers if self._symbol(e).is_pointer or not self._symbol(e).is_scalar
            ]
        anywhere = {
            unit.key(item)
            for each in (unit.constructs if top.kind == "kernels" else ())
            for item in each.items(*MOVING, "device", "self")
        }
        shared: list[str] = []
        read: list[str] = []
        unused: list[str] = []
        looked_up: list[str] = []
        # Where such an array is absent, the kernel must get the host's address, and no copy.
        optional = {name for each in sharing.visible for name in unit.roots(each, "no_create")}
        optional -= {name for e in sharing.visible for name in unit.roots(e, *MOVING[:4])}
        for name, own in self._uses.items():
            symbol, is_listed = self._symbol(name), sharing.is_on_device(name, top)
            is_private = name in self._privates or not sharing.unlisted(name, own, top)
            if is_private and name not in self._reductions:
                # Flang would copy it both ways, though the kernel uses only copies of its own.
                is_mapped = unit.is_fortran and symbol.is_aggregate
                unused += [name] * (is_mapped and self._privates.get(name) != "firstprivate")
            elif name in pointers:
                continue
            elif name in optional and symbol.is_aggregate:
                looked_up.append(name)
            elif name in copied and not (unit.is_fortran and symbol.is_aggregate):
                shared.append(copied[name])
            elif symbol.is_pointer or not (symbol.is_scalar or symbol.is_aggregate):
                is_assigned = any(each.role in (Role.SET, Role.UPDATED) for each in own)
                shared += [name] * (is_listed and is_assigned and not unit.is_fortran)
            elif symbol.is_scalar and (is_listed or name in anywhere):
                (shared if any(each.may_assign for each in own) else read).append(name)
        lists = {
            "map(tofrom: ": shared,
            "map(to: ": read,
            # A private copy of a derived type takes its components' bounds from the original.
            "map(alloc: ": [e for e in unused if "derived" in self._symbol(e).attributes],
            "map(close, alloc: ": [
                e for e in unused + looked_up if "derived" not in self._symbol(e).attributes
            ],
            "has_device_addr(" if unit.is_fortran else "is_device_ptr(": pointers,
        }
        return [f"{opening}{', '.join(names)})" for opening, names in lists.items() if names]

    @property
    def _is_one_directive(self) -> bool:
        """Whether `target` may have the private copies too, as part of a combined directive.

        Flang refuses `firstprivate` there, and maps a private array. A C pointer that is
        firstprivate there keeps the host's value.
        """
        for name, clause in self._privates.items():
            symbol, is_copy = self._symbol(name), clause == "firstprivate"
            if self._unit.is_fortran and (is_copy or symbol.is_aggregate):
                return False
            if is_copy and not symbol.is_aggregate and (symbol.is_pointer or not symbol.is_scalar):
                return False
        return True

    def _sizes(self) -> list[str]:
        top = self._top
        gangs = top.items("num_gangs") if self._has_gangs else ["1"]
        threads = top.items("num_workers", "vector_length") * bool(self._schedule.among_threads)
        sizes = {"num_teams": gangs, "thread_limit": threads}
        return [
            f"{clause}({' * '.join(f'({each})' for each in factors)})"
            for clause, factors in sizes.items()
            if factors
        ]

    def directives(self, copied: dict[str, str]) -> tuple[list[str], list[str]]:
        """The lines that open it, and those that close it. `copied` is all of the construct's."""
        omp, is_fortran, loop = self._unit.text.omp, self._unit.is_fortran, self.loop
        reductions: dict[str, Reduction] = self._reductions if self._has_gangs else {}
        maps, sizes, privates = self._maps(copied), self._sizes(), self._privates
        has_teams = self._has_gangs or privates or len(sizes) > 1
        words = ["teams", *(self.loops.words_of(loop) if loop and self._is_combined else ())]
        words = [*words, *sizes, *clauses_for(privates, reductions)] if has_teams else []
        if self._is_one_directive:
            opening, names = [omp("target", *words, *maps)], [" ".join(["target", *words[:1]])]
            names = [] if self._is_combined else names
        else:
            copies = [n for n, e in privates.items() if e == "firstprivate"]
            arrays = [n for n in copies if n in self._unit.roots(self._top, "firstprivate")]
            maps += [
                f"firstprivate({n})"
                for n in arrays
                if self._symbol(n).is_aggregate or not is_fortran
            ]
            opening = [omp("target", *maps), omp(*words)]
            names = ["target"] if self._is_combined else ["teams", "target"]
        closing = [omp("end", name) for name in names] * is_fortran
        if self._is_combined:
            return opening, closing
        own = self.loops.opening_of(loop) if loop else []
        if is_fortran and self._schedule.among_gangs:
            closing = [*_loop_without_iterations(reductions), *closing]
        return [*opening, "continue" if is_fortran else "{", *own], closing or ["}"]
