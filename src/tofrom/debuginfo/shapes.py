"""What a map item's expression stands for, and how its parts are called."""

from __future__ import annotations

from collections.abc import Sequence

from tofrom.debuginfo.expressions import Path, Select, Subscript
from tofrom.debuginfo.layouts import Array, Dimension, Layout, Pointer, Struct, array_of
from tofrom.debuginfo.wording import Place, byte_name, place_at, range_name


class Shape:
    """Offsets count from the base that the compiler passes with the item.

    That is where the last pointer on the way leads, or else the variable itself: `s` for
    `s.fixed[2:3]`, `s.p[0]` for `s.p[0:4]`, and `zones[0]` for `zones[z].sweeps`.
    """

    def __init__(self, base: Place) -> None:
        self._base = base
        self._named = base
        self._first: Place | None = None  # the base's first element, if `->` led there
        self._start = 0  # of the named object, when every index on the way is the first
        self._strides: list[tuple[int, int]] = []  # each index's stride, and where its array starts

    @property
    def variable(self) -> str:
        """The expression without its final subscripts."""
        return self._named.name

    @property
    def layout(self) -> Layout:
        """That of `variable`. What a subscripted pointer leads to is an array."""
        return self._named.layout

    @property
    def element_size(self) -> int:
        layout = self._named.layout
        return layout.element.size if isinstance(layout, Array) else 0

    def element(self, offset: int, bounds: Sequence[tuple[int, int]] = ()) -> str:
        """`bounds` are a Fortran descriptor's (lower bound, extent), in the source's order."""
        return byte_name(*self._locate(offset, 1, bounds))

    def is_plain_at(self, offset: int) -> bool:
        return place_at(*self._locate(offset, 1, ()))[0].is_plain

    def section(self, offset: int, size: int, bounds: Sequence[tuple[int, int]] = ()) -> str:
        place, inside = self._locate(offset, size, bounds)
        return range_name(place, inside, size)

    def _locate(
        self, offset: int, size: int, bounds: Sequence[tuple[int, int]]
    ) -> tuple[Place, int]:
        """Prefer the named object, so that straying from `s.fixed` reads as `s.fixed[12]`."""
        if self._strides and not self._base.fortran:
            return self._base, offset  # which tells the index that the expression left open
        inside = offset
        for stride, start in self._strides:
            inside -= (inside - start) // stride * stride
        inside -= self._start
        layout = self._named.layout
        if isinstance(layout, Array):
            return self._named._replace(layout=layout.with_bounds(bounds)), inside
        if self._strides or 0 <= inside <= layout.size - size:
            return self._named, inside
        if self._first is not None and 0 <= offset <= self._first.layout.size - size:
            return self._first, offset
        return self._base, offset

    def _select(self, step: Select) -> Shape | None:
        layout = self._named.layout
        if step.operator == "->":
            if not isinstance(layout, Pointer):
                return None
            shape = _pointee(self._named, layout)
            shape._named = Place(f"*{self.variable}", f"{self.variable}->", layout.target(), False)
            shape._first = shape._named
            return shape._select(Select(".", step.name))
        member = layout.member_named(step.name) if isinstance(layout, Struct) else None
        if member is None:
            return None
        self._named = self._named.member(member.name, member.layout)
        self._start += member.offset
        return self._follow_implicit()

    def _follow_implicit(self) -> Shape:
        """The name of a reference or descriptor stands for storage elsewhere."""
        layout = self._named.layout
        if isinstance(layout, Pointer) and layout.implicit:
            return Shape(self._named._replace(layout=layout.target()))
        if isinstance(layout, Array) and layout.described:
            return Shape(self._named)
        return self

    def _subscript(self, steps: list[Subscript], *, final: bool) -> Shape | None:
        """Apply a run of subscripts. The final ones only choose a part of the named array."""
        layout = self._named.layout
        if isinstance(layout, Pointer):
            return _pointee(self._named, layout)._subscript(steps, final=final)
        if not isinstance(layout, Array):
            return self if final and self._base.fortran else None  # a substring
        rank = 1 if self._base.fortran else len(layout.dimensions)
        if final and len(steps) <= rank:
            return self
        if len(steps) < rank:
            return None
        self._named = self._named.subscripted("".join(s.text for s in steps[:rank]), layout.element)
        if layout.element.size:
            self._strides.append((layout.element.size, self._start))
        return self._subscript(steps[rank:], final=final) if steps[rank:] else self


def shape_of(path: Path, layout: Layout, *, fortran: bool) -> Shape | None:
    """None if a variable with this layout cannot be the path's root."""
    shape: Shape | None = Shape(Place.named(path.root, layout, fortran))._follow_implicit()
    subscripts: list[Subscript] = []
    for step in path.steps:
        if isinstance(step, Subscript):
            subscripts.append(step)
            continue
        if shape and subscripts:
            shape = shape._subscript(subscripts, final=False)
        shape = shape and shape._select(step)
        subscripts = []
    return shape._subscript(subscripts, final=True) if shape and subscripts else shape


def _pointee(place: Place, pointer: Pointer) -> Shape:
    return Shape(place._replace(layout=array_of(pointer.target(), [Dimension(0, None)])))
