"""What all kinds of kernel share: their variables, their arrays' way to the device, and results."""

import random

from random_kernels.dialects import SIZE, Variable


class Kernel:
    """One procedure. Its kernel reads the array `a` and writes the array `b`."""

    def __init__(self, dialect, seed, number):
        self.dialect = dialect
        self.number = number
        self.random = random.Random(f"{dialect.name} {seed} {number}")
        self.traits = []  # what was chosen, for telling which choices go wrong
        self.variables = [Variable("h"), Variable("total", "long")]
        self.before = []
        self.results = []
        self.helpers = []
        storage = self.random.choice(dialect.storages)
        self.traits.append(storage)
        self.array("a", SIZE, dialect.remainder("h * 7 + 3", 23), storage=storage)
        self.array("b", SIZE, "-1", storage=storage)

    def chance(self, probability, trait):
        chosen = self.random.random() < probability
        self.traits += [trait] * chosen
        return chosen

    def pick(self, *choices):
        self.traits.append(chosen := self.random.choice(choices))
        return chosen

    def scalar(self, name, value=None, type_="int"):
        self.variables.append(Variable(name, type_))
        if value is not None:
            self.before += self.dialect.assign(name, value)
        return name

    def array(self, name, length, value, type_="int", storage="fixed"):
        write = self.dialect
        self.variables.append(Variable(name, type_, length, storage))
        self.before += write.loop("h", 0, length - 1, 1, write.assign(write.at(name, "h"), value))
        return name

    def show(self, value):
        self.results += self.dialect.show(self.number, value)

    def show_array(self, name, length):
        write = self.dialect
        step = write.assign("total", f"total + (h + 1) * {write.at(name, 'h')}")
        self.results += write.assign("total", 0) + write.loop("h", 0, length - 1, 1, step)
        self.show("total")

    def with_data(self, launch):
        """`launch` gives the construct's lines, from the clauses that its `target` must have."""
        write = self.dialect
        a, b = write.whole("a", SIZE), write.whole("b", SIZE)
        maps = f"map(to: {a}) map(tofrom: {b})"
        way = self.pick("map", "map", "map", "target data", "enter data", "nowait", "depend")
        if way == "map":
            return launch(maps)
        if way == "target data":
            return write.region("target data", maps, launch(""))
        if way == "nowait":
            return launch(f"{maps} nowait") + write.directive("taskwait")
        order = f"depend(inout: {self.scalar('token', 0)}) nowait" * (way == "depend")
        return [
            *write.directive(f"target enter data map(to: {a}, {b}) {order}"),
            *launch(order),
            *write.directive(f"target update from({b}) {order}"),
            *write.directive(f"target exit data map(release: {a}, {b}) {order}"),
            *write.directive("taskwait"),
        ]

    def build(self):
        raise NotImplementedError

    def lines(self):
        construct = self.build()
        self.show_array("b", SIZE)
        body = self.before + construct + self.results
        return self.helpers + self.dialect.kernel(f"kernel_{self.number}", self.variables, body)
