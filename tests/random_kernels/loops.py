"""Kernels that are one loop, under a nest of constructs which is cut into directives at random."""

from random_kernels.dialects import SIZE, SMALL
from random_kernels.kernels import Kernel

_NESTS = (
    *["teams distribute parallel for"] * 4,
    *["teams distribute", "teams loop", "parallel for"] * 2,
    *("teams distribute parallel for simd", "teams distribute simd", "parallel for simd"),
    *("parallel loop", "simd", "parallel masked taskloop"),
)
# Each with a first value, a type, and a term made of an element `a` of the input.
_REDUCTIONS = {
    "+": (5, ("int", "long", "real"), "{a}"),
    "*": (3, ("long", "real"), "{two_or_one}"),
    "max": (4, ("int", "real"), "{a}"),
    "min": (9, ("int", "real"), "{a} + 2"),
    "iand": (255, ("int",), "{a} * 2 + 129"),
    "ior": (64, ("int", "long"), "{a}"),
    "ieor": (7, ("int",), "{a}"),
    "and": (True, ("logical",), "{a} < 22"),
    "or": (False, ("logical",), "{a} > 21"),
}


class Directive:
    def __init__(self, leaves):
        self.leaves = leaves
        self.clauses = []
        self.listed = set()  # the variables in its data-sharing clauses

    def has(self, *leaves):
        return any(each in self.leaves for each in leaves)

    def share(self, clause, name, item=None):
        self.clauses.append(clause.format(item or name))
        self.listed.add(name)


class LoopKernel(Kernel):
    def build(self):
        write = self.dialect
        self.nest = self.pick(*_NESTS).split()
        self.directives = self._cut(["target", *self.nest])
        self.target, self.last = self.directives[0], self.directives[-1]
        self.is_plain = not self.last.has("simd", "loop")  # a thread runs an iteration at a time
        self.body, self.terms, self.after = [], [], []
        self._choose_iterations()
        self.input = write.at("a", self.cell)
        self._choose_shape()
        for feature in self.random.sample(self._FEATURES, self.random.randint(1, 3)):
            feature(self)
        result = write.assign(write.at("b", self.cell), " + ".join([self.input, *self.terms]))
        lines = self.body + result + self.after
        if self.is_collapsed:
            lines = write.loop("j", 0, "m - 1", 1, lines)
        lines = write.loop("i", *self.bounds, lines)
        return self.with_data(lambda clauses: self._under_directives(lines, clauses))

    def _cut(self, leaves):
        directives = [Directive(leaves[:1])]
        for leaf in leaves[1:]:
            is_composite = leaf == "simd" and leaves[1] != leaf
            is_composite |= directives[-1].has("distribute")
            is_needed = leaf == "masked" and directives[-1].has("target")
            if is_needed or (not is_composite and self.chance(0.25, f"cut before {leaf}")):
                directives.append(Directive([]))
            directives[-1].leaves.append(leaf)
        return directives

    def _holder(self, leaf):
        return next((each for each in self.directives if each.has(leaf)), None)

    def _choose_iterations(self):
        self.scalar("i", type_="long" if self.chance(0.15, "long index") else "int")
        step = self.random.choice([1, 1, 1, 2, -1, -3])
        self.traits += [f"step {step}"] * (step != 1)
        self.is_empty = self.chance(0.04, "empty")
        count = "(n - 37)" if self.is_empty else "n"
        self.bounds = (200, f"200 + ({step}) * ({count} - 1)", step)
        self.cell = f"((i - 200) / ({step}))"
        self.is_collapsed = self.chance(0.25, "collapse")
        if self.is_collapsed:
            self.last.clauses.append("collapse(2)")
            self.cell = f"({self.cell} * m + {self.scalar('j')})"

    def _choose_shape(self):
        if (teams := self._holder("teams")) and self.chance(0.5, "num_teams"):
            teams.clauses.append(f"num_teams({self.random.choice([1, 2, 5, 'm'])})")
        if teams and self.chance(0.2, "thread_limit"):
            teams.clauses.append(f"thread_limit({self.random.choice([4, 32, 64])})")
        if (parallel := self._holder("parallel")) and self.chance(0.5, "num_threads"):
            parallel.clauses.append(f"num_threads({self.random.choice([1, 2, 4, 'chunk'])})")
        if parallel and self.chance(0.1, "if"):
            parallel.clauses.append(f"if(parallel: n > {self.random.choice([3, 50])})")
        if self.last.has("simd") and self.chance(0.3, "simdlen"):
            self.last.clauses.append("simdlen(4)")

    def _under_directives(self, lines, data_clauses):
        write = self.dialect
        self.target.clauses.append(data_clauses)
        # Clang refuses it with some `simd` constructs.
        is_allowed = write.is_fortran or not self.last.has("simd")
        if is_allowed and self.chance(0.15, "default(none)"):
            self._list_everything()
        for each in reversed(self.directives):
            name = " ".join(write.loop_word if leaf == "for" else leaf for leaf in each.leaves)
            if each is self.last:
                lines = write.directive(f"{name} {' '.join(each.clauses)}") + lines
            else:
                lines = write.region(name, " ".join(each.clauses), lines)
        return lines

    def _list_everything(self):
        """Fortran makes the indices of sequential loops private by itself."""
        unlisted = {"h", "total", "token", "i", "j", "k" if self.dialect.is_fortran else ""}
        names = {each.name for each in self.variables} - unlisted | {"n", "m", "chunk"}
        names |= self.last.listed & {"i"}
        for each in self.directives:
            if each.has("teams", "parallel"):
                each.clauses.append(
                    f"default(none) shared({', '.join(sorted(names - each.listed))})"
                )

    def _bring_back(self, name, item=None):
        """A combined target construct maps such a variable by itself."""
        if name not in self.target.listed or self.chance(0.2, "mapped too"):
            self.target.clauses.append(f"map(tofrom: {item or name})")

    def _make_private(self, name):
        """On the loop's directive, or on the one that gives the loop its threads or teams."""
        outer = self._holder("parallel") or self._holder("teams")
        is_enough = outer and not self.last.has("simd", "taskloop")
        chosen = outer if is_enough and self.chance(0.5, "private outside") else self.last
        chosen.share("private({})", name)

    def _private(self):
        write = self.dialect
        if self.pick("private scalar", "private array") == "private scalar":
            self._make_private(place := self.scalar("own"))
        else:
            self._make_private(self.array("own", SMALL, 0))
            place = write.at("own", write.remainder(self.cell, SMALL))
        self.body += write.assign(place, f"{self.input} * 2")
        self.terms.append(place)

    def _firstprivate(self):
        write = self.dialect
        takes = ("target", "teams", "parallel", "for", "distribute", "taskloop")
        chosen = self.random.choice([each for each in self.directives if each.has(*takes)])
        if self.pick("firstprivate scalar", "firstprivate array") == "firstprivate scalar":
            place = self.scalar("given", 11, self.random.choice(["int", "real"]))
            self.show(place)
        else:
            place = write.at(
                self.array("given", SMALL, "h + 11"), write.remainder(self.cell, SMALL)
            )
            self.show_array("given", SMALL)
        chosen.share("firstprivate({})", "given")
        self.terms.append(write.integer(place))
        if chosen is self.last and self.is_plain and self.chance(0.6, "firstprivate written"):
            self.body += write.assign(place, f"{place} + {self.input}")
            self.after += write.assign(place, f"{place} - {self.input}")

    def _lastprivate(self):
        write = self.dialect
        if self.is_empty:
            return
        kinds = ["lastprivate index"]
        if not self.last.has("loop"):
            kinds += ["lastprivate scalar", "lastprivate scalar", "lastprivate array"]
        kind = self.pick(*kinds)
        name = "i" if kind == "lastprivate index" else "final"
        if kind == "lastprivate array":
            self.array(name, 2, -5)
            for index in range(2):
                self.body += write.assign(write.at(name, index), f"{self.cell} + {index}")
            self.show_array(name, 2)
        else:
            if kind == "lastprivate scalar":
                self.body += write.assign(self.scalar(name, -5), f"{self.cell} + {self.input}")
            else:
                self.before += write.assign("i", -5)
            self.show(name)
        self.last.share("lastprivate({})", name)
        self._bring_back(name)

    def _linear(self):
        if self.last.has("for", "simd") and not (self.last.has("distribute") or self.is_empty):
            step = self.pick("linear 2", "linear chunk").split()[1]
            self.last.share(f"linear({{}}: {step})", self.scalar("walker", 6))
            self.terms.append("walker")
            self.after += self.dialect.assign("walker", f"walker + {step}")
            self._bring_back("walker")
            self.show("walker")

    def _reduction(self, name="sum"):
        write = self.dialect
        operator = self.random.choice([*_REDUCTIONS, "+", "+", "+"])
        first, types, term = _REDUCTIONS[operator]
        type_ = self.random.choice(types)
        self.traits += ["reduction", f"reduction {type_}"]
        if type_ == "logical":
            place = item = self.scalar(name, write.true if first else write.false, type_)
            self.show(write.choose(name, 1, 0))
        elif self.chance(0.2, "reduction array"):
            item = write.whole(self.array(name, SMALL, first, type_), SMALL)
            place = write.at(name, write.remainder(self.cell, SMALL))
            self.show_array(name, SMALL)
        else:
            place = item = self.scalar(name, first, type_)
            self.show(name)
        term = term.format(a=self.input, two_or_one=write.choose(f"{self.input} == 3", 2, 1))
        self.body += write.assign(place, write.combine(operator, place, term))
        for each in self._reducers():
            each.share(f"reduction({write.operator(operator)}: {{}})", name, item)
        self._bring_back(name, item)

    def _second_reduction(self):
        self._reduction("other")

    def _reducers(self):
        teams, parallel = self._holder("teams"), self._holder("parallel")
        if teams and self.last.leaves == ["loop"]:  # Clang refuses the clause on such a `loop`.
            return [teams]
        if self.last.has("loop") or not (teams or parallel):
            return [self.last]
        if teams:
            return (
                dict.fromkeys([teams, self.last]) if self.last.has("parallel", "simd") else [teams]
            )
        may_be_outside = not self.last.has("simd", "taskloop")
        return [parallel if may_be_outside and self.chance(0.5, "reduction outside") else self.last]

    def _schedule(self):
        write = self.dialect
        if not self.last.has("for") or any("schedule" in each for each in self.last.clauses):
            return
        kind = self.pick("static", "static", "dynamic", "guided", "auto")
        chunk = self.random.choice([None, 1, 4, "chunk"]) if kind != "auto" else None
        self.last.clauses.append(f"schedule({kind}{f', {chunk}' if chunk else ''})")
        if kind == "static" and chunk and self.is_plain and not self.last.has("distribute"):
            self.traits.append("thread of chunk")
            owner = write.remainder(f"{self.cell} / {chunk}", "omp_get_num_threads()")
            self.terms.append(f"1000 * ({owner} - omp_get_thread_num())")

    def _dist_schedule(self):
        if self.last.has("distribute"):
            chunk = self.random.choice([1, 4, "chunk"])
            self.traits.append("dist_schedule")
            self.last.clauses.append(f"dist_schedule(static, {chunk})")
            if self.is_plain:
                owner = self.dialect.remainder(f"{self.cell} / {chunk}", "omp_get_num_teams()")
                self.terms.append(f"1000 * ({owner} - omp_get_team_num())")

    def _ordered(self):
        write = self.dialect
        if self.nest != ["parallel", "for"]:
            return
        self.last.clauses.append("ordered")
        self.target.clauses.append(f"map(tofrom: {self.array('chain', 1, 1)})")
        link = write.at("chain", 0)

        def region(term):
            return write.region(
                "ordered", "", write.assign(link, write.remainder(f"3 * {link} + {term}", 9973))
            )

        if self.pick("ordered", "ordered in callee") == "ordered":
            self.body += region(self.input)
        else:
            self.helpers += write.device_procedure(f"append_{self.number}", ["chain"], region("n"))
            self.body += write.call(f"append_{self.number}", "chain", self.input)
        self.show(link)

    def _exclusion(self):
        write = self.dialect
        if not self.is_plain:
            return
        kind = self.pick("atomic", "atomic" if "teams" in self.nest else "critical")
        self.target.clauses.append(f"map(tofrom: {self.array('bins', SMALL, 2)})")
        place = write.at("bins", write.remainder(self.input, SMALL))
        update = write.assign(place, f"{place} + {self.input}")
        self.body += (
            write.directive(kind) + update if kind == "atomic" else write.region(kind, "", update)
        )
        self.show_array("bins", SMALL)

    def _inner_loop(self):
        write = self.dialect
        kinds = ["inner sequential"]
        if not self.last.has("simd"):
            kinds += [
                "inner simd",
                "inner loop" if self.last.has("loop") else "inner loop bind(thread)",
            ]
        if self.nest == ["teams", "distribute"]:
            kinds += ["inner parallel for", "inner parallel / for", "inner parallel loop"] * 2
        kind = self.pick(*kinds).removeprefix("inner ").replace("for", write.loop_word)
        self._make_private(self.scalar("part", type_=self.random.choice(["int", "real"])))
        self.scalar("k")
        if not write.is_fortran or self.last.has("simd"):
            self._make_private("k")
        element = write.at("a", write.remainder(f"{self.cell} + k", SIZE))
        lines = write.loop("k", 0, "n + 8", 1, write.assign("part", f"part + {element}"))
        if kind != "sequential":
            outer, _, inner = kind.rpartition(" / ")
            lines = write.directive(f"{inner} reduction(+: part)") + lines
            lines = write.region(outer, "", lines) if outer else lines
        self.body += write.assign("part", 0) + lines
        self.terms.append(write.integer("part"))

    _FEATURES = (
        *(_private, _firstprivate, _lastprivate, _linear, _reduction, _second_reduction),
        *(_schedule, _dist_schedule, _ordered, _exclusion, _inner_loop),
    )
