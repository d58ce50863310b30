"""Random Fortran programs that work on nested derived types, and map them in several ways."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field

LEVELS = 3


@dataclass
class Component:
    name: str
    attribute: str  # "", "allocatable" or "pointer"
    extents: tuple[int, ...]
    type: "Type | None" = None  # None for integers
    is_set: bool = True  # an allocatable or a pointer may be left without a target

    def declaration(self) -> str:
        base = f"type({self.type.name})" if self.type else "integer"
        shape = ",".join(":" if self.attribute else str(extent) for extent in self.extents)
        text = f"{base}{self.attribute and ', ' + self.attribute} :: {self.name}"
        return text + f"({shape})" * bool(shape) + " => null()" * (self.attribute == "pointer")

    def elements(self, path: str) -> list[str]:
        if not self.extents:
            return [path]
        return [f"{path}({index + 1})" for index in range(self.extents[0])]


@dataclass
class Type:
    name: str
    parent: "Type | None"
    own: list[Component] = field(default_factory=list)

    @property
    def components(self) -> list[Component]:
        return (self.parent.components if self.parent else []) + self.own

    def definition(self) -> list[str]:
        extends = f", extends({self.parent.name})" if self.parent else ""
        body = [f"  {component.declaration()}" for component in self.own]
        return [f"type{extends} :: {self.name}", *body, "end type"]


def walk(component: Component, path: str) -> Iterator[tuple[Component, str]]:
    """Every component that has storage, each before those inside it."""
    if component.is_set:
        yield component, path
        for element in component.elements(path) if component.type else []:
            for inner in component.type.components:
                yield from walk(inner, f"{element}%{inner.name}")


class Program:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._types: list[Type] = []
        self._count = 0
        top = self._new_type(LEVELS)
        attribute = self._random.choice(["", "allocatable", "pointer"])
        self._root = Component("root", attribute, self._random.choice([(), (2,)]), top)
        self._parts = list(walk(self._root, "root"))

    def _new_type(self, level: int) -> Type:
        parent = self._new_type(max(level - 1, 1)) if self._random.random() < 0.3 else None
        made = Type(self._new_name("t"), parent)
        made.own = [self._new_component(None) for _ in range(self._random.randint(1, 2))]
        if level > 1:
            made.own.append(self._new_component(self._new_type(level - 1)))
        self._random.shuffle(made.own)
        self._types.append(made)
        return made

    def _new_component(self, type_: Type | None) -> Component:
        choose = self._random.choice
        attribute = choose(["", "allocatable", "allocatable", "pointer"])
        extents = choose([(), (2,)] if type_ else [(), (3,), (4,), (2, 3)])
        is_set = not attribute or bool(type_) or self._random.random() < 0.85
        return Component(self._new_name("c"), attribute, extents, type_, is_set)

    def _new_name(self, prefix: str) -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def text(self) -> str:
        """Each way of mapping runs the same kernel once, and then prints all the values."""
        lines = ["module shapes"]
        for type_ in self._types:
            lines += type_.definition()
        lines += ["end module", "program main", "use shapes", "implicit none"]
        lines += [self._root.declaration(), "integer :: i, j", *self._set_up()]
        for way in (self._on_kernel, self._in_region, self._with_update, self._piece_by_piece):
            lines += [*way(), "call show"]
        lines += ["contains", "subroutine show"]
        lines += [f"print *, {path}" for part, path in self._parts if not part.type]
        return "\n".join([*lines, "end subroutine", "end program", ""])

    def _set_up(self) -> Iterator[str]:
        for number, (part, path) in enumerate(self._parts):
            if part.attribute:
                shape = ",".join(map(str, part.extents))
                yield f"allocate({path}{f'({shape})' * bool(shape)})"
            if not part.type:
                yield f"{path} = {number}"

    def _kernel(self, clauses: str = "") -> list[str]:
        lines = [f"!$omp target {clauses}"]
        for number, (part, path) in enumerate(self._parts):
            if not part.type:
                indices = ["i", "j"][: len(part.extents)]
                element = path + f"({','.join(indices)})" * bool(indices)
                lines += [f"do {i} = 1, {n}" for i, n in zip(indices, part.extents, strict=True)]
                lines += [f"{element} = 2*{element} + {number}", *["end do"] * len(indices)]
        return [*lines, "!$omp end target"]

    def _around(self, body: list[str], attributes: tuple[str, ...]) -> list[str]:
        """Map each component that has one of these attributes with a directive of its own."""
        paths = [path for part, path in self._parts[1:] if part.attribute in attributes]
        enters = [f"!$omp target enter data map(to: {path})" for path in paths]
        exits = [f"!$omp target exit data map(always, from: {path})" for path in reversed(paths)]
        return [*enters, *body, *exits]

    def _has_pointers(self) -> bool:
        return any(part.attribute == "pointer" for part, _ in self._parts[1:])

    def _on_kernel(self) -> list[str]:
        if self._has_pointers():
            return []
        return [*self._kernel("map(tofrom: root)"), *self._kernel()]

    def _in_region(self) -> list[str]:
        body = self._around(self._kernel(), ("pointer",))
        return ["!$omp target data map(tofrom: root)", *body, "!$omp end target data"]

    def _with_update(self) -> list[str]:
        return [
            "!$omp target enter data map(to: root)",
            *self._around(self._kernel(), ("pointer",)),
            "!$omp target update from(root)",
            "!$omp target exit data map(delete: root)",
        ]

    def _piece_by_piece(self) -> list[str]:
        return [
            "!$omp target enter data map(to: root)",
            *self._around(self._kernel(), ("pointer", "allocatable")),
            "!$omp target exit data map(from: root)",
        ]
