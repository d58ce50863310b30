"""Kernels that are one parallel region, whose phases each read what the last one wrote."""

from random_kernels.dialects import SIZE, SMALL
from random_kernels.kernels import Kernel


class RegionKernel(Kernel):
    def build(self):
        write = self.dialect
        self.traits.append("region")
        self.scalar("i")
        self.private = ["i"]
        spare = write.whole(self.array("c", SIZE, 0), SIZE)
        lines = []
        phases = self.random.choice([("ab",), ("ac", "cb"), ("ab", "bc", "cb")])
        for self.phase, (self.source, self.goal) in enumerate(phases):
            lines += self.random.choice(self._PHASES)(self)
        threads = self.random.choice(
            ["", "num_threads(2)", "num_threads(chunk)", "num_threads(32)"]
        )
        clauses = f"{threads} private({', '.join(self.private)})"

        def launch(data):
            data += f" map(tofrom: {spare})"
            if self.chance(0.5, "cut before parallel"):
                return write.region("target", data, write.region("parallel", clauses, lines))
            return write.region("target parallel", f"{data} {clauses}", lines)

        return self.with_data(launch)

    def _sweep(self, first=0, last="n - 1", term="1", step=lambda lines: lines):
        write = self.dialect
        value = f"{write.at(self.source, 'n - 1 - i')} * 2 + {term}"
        return write.loop("i", first, last, 1, step(write.assign(write.at(self.goal, "i"), value)))

    def _shared_loop(self, term="1"):
        write = self.dialect
        schedule = self.random.choice(["", "schedule(static, 2)", "schedule(dynamic)"])
        if not self.chance(0.3, "nowait and barrier"):
            return write.directive(f"{write.loop_word} {schedule}") + self._sweep(term=term)
        if write.is_fortran:
            lines = write.region("do", schedule, self._sweep(term=term), "nowait")
        else:
            lines = write.directive(f"for {schedule} nowait") + self._sweep(term=term)
        return lines + write.directive("barrier")

    def _loop(self):
        self.traits.append("loop in region")
        return self.dialect.directive("loop") + self._sweep()

    def _orphaned_loop(self):
        self.traits.append("orphaned loop")
        name = f"phase_{self.number}_{self.phase}"
        arrays = [self.source, self.goal]
        self.helpers += self.dialect.device_procedure(name, arrays, self._shared_loop())
        return self.dialect.call(name, *arrays, "n")

    def _one_thread(self):
        kind = self.pick("single", "masked")
        barrier = self.dialect.directive("barrier") * (kind == "masked")
        return self.dialect.region(kind, "", self._sweep()) + barrier

    def _broadcast(self):
        write, name = self.dialect, f"news_{self.phase}"
        if self.pick("copyprivate scalar", "copyprivate array") == "copyprivate scalar":
            place = self.scalar(name)
        else:
            place = write.at(self.array(name, SMALL, 0), 2)
        self.private.append(name)
        setting = write.assign(place, write.at(self.source, 3))
        return write.region("single", "", setting, f"copyprivate({name})") + self._shared_loop(
            place
        )

    def _sections(self):
        write = self.dialect
        self.traits.append("sections")
        halves = [self._sweep(last=9), self._sweep(first=10)]
        lines = [line for half in halves for line in write.directive("section") + half]
        return write.region("sections", "", lines)

    def _tasks(self):
        write = self.dialect
        if self.pick("taskloop", "task") == "taskloop":
            return write.region("single", "", write.directive("taskloop") + self._sweep())
        sweep = self._sweep(step=lambda lines: write.region("task", "firstprivate(i)", lines))
        return write.region("single", "", sweep)

    def _workshare(self):
        if not self.dialect.is_fortran:
            return self._shared_loop()
        self.traits.append("workshare")
        statement = f"{self.goal}(0:n - 1) = {self.source}(n - 1:0:-1) * 2 + 1"
        return self.dialect.region("workshare", "", [statement])

    _PHASES = (
        *(_shared_loop, _shared_loop, _loop, _orphaned_loop, _one_thread, _broadcast, _sections),
        *(_tasks, _workshare),
    )


class ConcurrentKernel(Kernel):
    """Fortran's `do concurrent`, which a flag makes a kernel of."""

    def build(self):
        self.traits.append("do concurrent")
        ranges, cell, locality, lines, terms = [f"{self.scalar('i')} = 0:n - 1"], "i", [], [], []
        if self.chance(0.3, "two indices"):
            ranges.append(f"{self.scalar('j')} = 0:m - 1")
            cell = "i * m + j"
        if self.chance(0.2, "mask"):
            ranges.append("mod(i, 3) /= 1")
        if self.chance(0.4, "local"):
            locality.append(f"local({self.scalar('own')})")
            lines.append(f"own = 2 * a({cell})")
            terms.append("own")
        if self.chance(0.2, "local_init"):
            locality.append(f"local_init({self.scalar('given', 11)})")
            lines.append(f"given = given + a({cell})")
            terms.append("given")
        if self.chance(0.5, "reduce"):
            operator = self.random.choice(["+", "max"])
            self.show(self.scalar("sum", 4, self.random.choice(["int", "real"])))
            locality.append(f"reduce({operator}: sum)")
            lines.append(f"sum = {self.dialect.combine(operator, 'sum', f'a({cell})')}")
        lines.append(f"b({cell}) = {' + '.join([f'a({cell})', *terms])}")
        return [f"do concurrent ({', '.join(ranges)}) {' '.join(locality)}", *lines, "end do"]
