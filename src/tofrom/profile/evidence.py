"""What is known about each clause over the whole run. Advice must hold each time a clause runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

from tofrom.mapping.items import NAMELESS, Construct, Directive, Item, Name

# Without debug information, a directive's items are told apart by their positions.
_MOST_NUMBERED: Final = 64


class Amount:
    """So many copies or allocations, and their bytes."""

    def __init__(self) -> None:
        self.count = 0
        self.size = 0

    def add(self, size: int, count: int = 1) -> None:
        self.count += count
        self.size += size


class Clause:
    """The copies that one list item of one directive makes in one direction."""

    def __init__(self, directive: Directive, item: Item, device: int, to_device: bool) -> None:
        self.directive = directive
        self.item = item
        self.device = device
        self.to_device = to_device
        self.opener = directive  # the directive that mapped the item
        self.bounds: Sequence[tuple[int, int]] = ()  # of its Fortran descriptor
        self.copies = Amount()

        # Copies of what the destination held already.
        self.idle = Amount()
        self.earlier: Clause | None = None  # which had brought the two sides into agreement
        self.changed = 0  # how many repeated a copy, but with news

        # Copies to the device that no kernel read.
        self.unread = Amount()
        self.overwritten = 0  # how many of them kernels overwrote whole
        self.replaced_by: Clause | None = None  # a later copy that did so
        self.returns: set[Clause] = set()  # the copies back of those that were not overwritten

        # Copies of which kernels touched only the offsets `low` to `high` from the item's start.
        self.partly_used = Amount()
        self.low = item.size
        self.high = 0
        self.is_needed = False  # once it is, probing can stop


class Origin:
    """Storage that one list item, or one call of omp_target_alloc, was the first to map."""

    def __init__(self, directive: Directive, item: Item | None, device: int) -> None:
        self.directive = directive
        self.item = item
        self.device = device
        self.allocations = Amount()
        self.unused = Amount()
        self.repeated = Amount()
        self.recurs = False  # under a name that it had before, so not by reuse of an address
        self.sites: dict[Directive, int] = {}  # how often each allocated it

        self.has_copies = False
        self.first_copy: Clause | None = None
        self.copies_back: set[Clause] = set()
        self.resent: dict[Clause, Amount] = {}  # with what the device had when it was unmapped
        self.changed = 0  # how often it was sent again with news
        # By the copy back and the copy in that followed. `spared` are the copies back that the
        # host did not need, since a later one replaced them.
        self.bounces: set[tuple[Clause, Clause]] = set()
        self.spared: dict[tuple[Clause, Clause], Amount] = {}
        self.host_reads = 0
        self.is_worth_hashing = True


class Evidence:
    def __init__(self, line_of: Callable[[Directive], tuple[str, int]]) -> None:
        self._line_of = line_of
        self.clauses: dict[tuple[Directive, Name | int, int, bool], Clause] = {}
        self.origins: dict[tuple[Directive, Name | None, int], Origin] = {}
        self._written: dict[Directive, Directive] = {}
        self._by_place: dict[tuple[object, ...], Directive] = {}

    def as_written(self, directive: Directive, name: Name) -> Directive:
        """Inlining, unrolling and templates make many directives of one. This is the first."""
        first = self._written.get(directive)
        if first is None:
            place = self._place_of(directive, name)
            first = self._written[directive] = self._by_place.setdefault(place, directive)
        return first

    def clause(self, construct: Construct, item: Item, device: int, to_device: bool) -> Clause:
        directive = self.as_written(construct.directive, item.name)
        items = construct.items
        is_numbered = item.name is NAMELESS and len(items) <= _MOST_NUMBERED and item in items
        key = (directive, items.index(item) if is_numbered else item.name, device, to_device)
        clause = self.clauses.get(key)
        if clause is None:
            clause = self.clauses[key] = Clause(directive, item, device, to_device)
        return clause

    def origin(self, directive: Directive, item: Item | None, device: int) -> Origin:
        name = item.name if item else NAMELESS
        directive = self.as_written(directive, name)
        key = (directive, name if item else None, device)
        origin = self.origins.get(key)
        if origin is None:
            origin = self.origins[key] = Origin(directive, item, device)
        return origin

    def _place_of(self, directive: Directive, name: Name) -> tuple[object, ...]:
        if directive.line:
            return (directive.kind, directive.file or name.file, directive.line)
        file, line = self._line_of(directive) if name.fortran else ("", 0)
        return (directive.kind, file, line) if line else (directive.kernel or directive,)
