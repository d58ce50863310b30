"""The array section that a reference sweeps as the loops around it run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Final, NamedTuple

from tree_sitter import Node

from tofrom.source.directives import without_last_section
from tofrom.source.files import SourceFile
from tofrom.source.loops import Counter, counters_of, head_of, is_loop
from tofrom.source.polynomials import Polynomial, parse_polynomial, polynomial_of
from tofrom.source.references import Reference, assigned_in, names_in, references_in
from tofrom.source.statements import BRANCHES, PROCEDURES, Region, is_jump, statement_around
from tofrom.source.syntax import ancestors, descendants, holds, operands

_ONE: Final = Polynomial.of(1)


class Span(NamedTuple):
    """The first and last index of one dimension, and how many indices are visited between them."""

    low: Polynomial
    high: Polynomial
    visited: Polynomial | None

    @property
    def is_single(self) -> bool:
        return self.low == self.high

    @property
    def is_dense(self) -> bool:
        return self.visited == self.high - self.low + 1


@dataclass(frozen=True)
class Section:
    """`spans` start with the index that changes most slowly in memory. None is a whole dimension.

    It may be written just outside `statement`. If it `is_certain`, every run of that statement
    touches the ends of each span; an unknown span is `is_guessed`.
    """

    reference: Reference
    spans: tuple[Span | None, ...]
    statement: Node
    is_certain: bool = True
    is_guessed: bool = False

    @property
    def _spread(self) -> int:
        """The first dimension with more than one index. The later ones must be taken whole."""
        wide = (n for n, span in enumerate(self.spans) if span is None or not span.is_single)
        return next(wide, len(self.spans))

    @property
    def is_exact(self) -> bool:
        """Does `item` hold just the elements that are touched?"""
        later = self.spans[self._spread + 1 :]
        is_dense = all(span is None or span.is_dense for span in self.spans)
        return self.is_certain and not self.is_guessed and is_dense and not any(later)

    def item(self) -> str | None:
        """The least contiguous list item that holds it, or None if C would need a length."""
        name, spread = self.reference.name, self._spread
        if not self.spans:
            return name
        fixed = [str(span.low) for span in self.spans[:spread] if span]
        span = self.spans[spread] if spread < len(self.spans) else None
        if self.reference.file.is_fortran:
            if spread == len(self.spans):  # Flang does not take one element for a section
                fixed[-1] = f"{fixed[-1]}:{fixed[-1]}"
            ranges = [f"{span.low}:{span.high}"] if span else []
            whole = [":"] * (len(self.spans) - len(fixed) - len(ranges))
            is_all = not fixed and not ranges
            return name if is_all else f"{name}({', '.join(reversed(fixed + ranges + whole))})"
        if spread == len(self.spans):
            return name + "".join(f"[{each}]" for each in fixed[:-1]) + f"[{fixed[-1]}:1]"
        if span is None:
            return None
        ranged = f"[{span.low}:{span.high - span.low + 1}]"
        return name + "".join(f"[{each}]" for each in fixed) + ranged


def sweep(reference: Reference, may_leave: Callable[[Node], bool]) -> Section | None:
    """Leave each loop that `may_leave` allows, while the array stays the same one."""
    return _sweep(reference, may_leave, {})


def sweep_region(reference: Reference, region: Region) -> Section | None:
    """All that the region touches through the reference, in terms that hold outside it."""
    file, parts = reference.file, dict[str, Node]()
    section = _sweep(reference, lambda loop: region.holds(loop.start_byte), parts)
    if section is None:
        return None
    around = [each for each in ancestors(section.statement) if region.holds(each.start_byte)]
    if any(is_loop(file, each) for each in around):
        return None
    is_certain = section.is_certain and not any(each.type in BRANCHES for each in around)
    for statement in region.statements:
        if section is not None and statement != section.statement:
            wider = _leave(section, statement, parts, [])
            section = wider and replace(wider, statement=section.statement)
    return section and replace(section, is_certain=is_certain)


def _sweep(
    reference: Reference, may_leave: Callable[[Node], bool], parts: dict[str, Node]
) -> Section | None:
    file = reference.file
    statement = statement_around(file, reference.node)
    if statement is None:
        return None
    spans = [_span_of(file, each, parts) for each in reference.subscripts]
    section = Section(reference, tuple(spans[::-1] if file.is_fortran else spans), statement)
    if any(
        not span and operands(each) for span, each in zip(spans, reference.subscripts, strict=True)
    ):
        section = replace(section, is_guessed=True)  # as in `u(2:)`
    is_certain, inner = True, reference.node
    for outer in ancestors(reference.node):
        if outer.type in PROCEDURES:
            break
        if outer.type in BRANCHES and not holds(operands(outer)[0], inner):
            is_certain = False
        if is_loop(file, outer) and not _is_in_header(file, outer, inner):
            counters = counters_of(file, outer, parts)
            wider = _leave(section, outer, parts, counters) if may_leave(outer) else None
            if wider is None:
                if holds(section.statement, outer):  # no directive can stand inside it
                    return None
                break
            section = wider
            is_certain = is_certain and not _has_jump(file, outer)
        if holds(section.statement, outer):
            section = replace(section, is_certain=is_certain)
        inner = outer
    return section


def _is_in_header(file: SourceFile, loop: Node, child: Node) -> bool:
    if file.is_fortran:
        return child == head_of(loop)
    return child != loop.child_by_field_name("body")


def _has_jump(file: SourceFile, loop: Node) -> bool:
    return any(is_jump(file, node) for node in descendants(loop))


def _span_of(file: SourceFile, subscript: Node, parts: dict[str, Node]) -> Span | None:
    if subscript.type != "extent_specifier":
        index = polynomial_of(file, subscript, parts)
        return Span(index, index, _ONE)
    bounds = [polynomial_of(file, each, parts) for each in operands(subscript)]
    colons = sum(child.type == ":" for child in subscript.children)
    if len(bounds) == colons + 1 and (colons == 1 or bounds[2].sign > 0):
        low, high = bounds[:2]
        return Span(low, high, high - low + 1 if colons == 1 else None)
    return None


def _leave(
    section: Section, loop: Node, parts: dict[str, Node], counters: list[Counter]
) -> Section | None:
    file = section.reference.file
    statement = statement_around(file, loop)
    changed = assigned_in(file, loop)
    # Writing the elements does not change which array it is, but a subscript on the way may.
    chosen_by = names_in(file, section.reference.array) - {section.reference.key}
    is_local = _is_rebound(section.reference, loop)
    if statement is None or is_local or chosen_by & changed - _roots_of(section.reference):
        return None
    spans: list[Span | None] = []
    is_guessed = section.is_guessed
    used: list[str] = []
    for span in section.spans:
        if span is not None:
            span = _with_definitions(file, span, loop, parts)
            used += [each.variable for each in counters if each.variable in span.low.factors]
        for counter in counters:
            span = span and _over(span, counter)
        if span is not None and _depends_on(file, span, changed, parts):
            span, is_guessed = None, True
        spans.append(span)
    is_diagonal = len(used) > len(set(used))
    is_guessed = is_guessed or is_diagonal
    return replace(section, spans=tuple(spans), statement=statement, is_guessed=is_guessed)


def _roots_of(reference: Reference) -> set[str]:
    return names_in(reference.file, reference.root)


def _is_rebound(reference: Reference, loop: Node) -> bool:
    """Does the loop declare the reference's root, or point it elsewhere?"""
    file, roots = reference.file, _roots_of(reference) | {reference.key}
    for each in references_in(file, loop):
        parent = each.node.parent
        if parent is None or each.key not in roots or operands(parent)[0] != each.node:
            continue
        if parent.type.endswith(("declarator", "association", "association_statement")):
            return True
        if not file.is_fortran and reference.subscripts and not each.subscripts and each.is_written:
            return True
    return False


def _with_definitions(file: SourceFile, span: Span, loop: Node, parts: dict[str, Node]) -> Span:
    """Put `j * nx + i` in place of `index`, if the loop sets that in one place, first."""
    for factor in sorted(span.low.factors | span.high.factors):
        uses = [each for each in references_in(file, loop) if each.key == factor]
        setter = uses[0].node.parent if uses else None
        if setter is None or any(each.is_written for each in uses[1:]):
            continue
        is_defined = setter.type == "init_declarator" or (
            uses[0].is_written and not uses[0].is_read
        )
        statement = statement_around(file, setter)
        is_direct = statement is not None and statement.type not in (*BRANCHES, "for_statement")
        block = statement.parent if statement is not None else None
        is_before_all = block is not None and all(holds(block, each.node) for each in uses)
        if is_defined and is_direct and is_before_all and operands(setter)[0] == uses[0].node:
            value = polynomial_of(file, operands(setter)[-1], parts)
            low, high = (_put(each, factor, value) for each in (span.low, span.high))
            span = Span(low, high, span.visited)
    return span


def _put(polynomial: Polynomial, variable: str, value: Polynomial) -> Polynomial:
    slope, rest = polynomial.split(variable)
    return slope * value + rest


def _over(span: Span, counter: Counter) -> Span:
    if counter.variable not in span.low.factors | span.high.factors:
        return span
    ends = []
    for end, way in ((span.low, -1), (span.high, 1)):
        slope, rest = end.split(counter.variable)
        if slope.terms and not slope.sign:
            return span  # which still depends on the variable, and so is dropped
        ends.append(slope * (counter.high if slope.sign == way else counter.low) + rest)
    is_counted = counter.has_unit_step and span.visited is not None
    trips = counter.high - counter.low + 1
    return Span(ends[0], ends[1], span.visited * trips if is_counted and span.visited else None)


def _depends_on(file: SourceFile, span: Span, changed: set[str], parts: dict[str, Node]) -> bool:
    return any(
        factor not in parts
        or names_in(file, parts[factor]) & changed
        or _has_effect(parts[factor])
        or "omp_get_" in factor.lower()  # which answers otherwise outside the kernel
        for factor in span.low.factors | span.high.factors
    )


def _has_effect(expression: Node) -> bool:
    kinds = ("update_expression", "assignment_expression")
    return any(each.type in kinds for each in descendants(expression))


def written_span(file: SourceFile, item: str) -> Span | None:
    """The range of a list item that ends in one, such as `u[1:n]` or `u(1:n)`."""
    name = without_last_section(item)
    bounds = item[len(name) + 1 : -1].split(":")
    if len(bounds) != 2 or not bounds[1].strip():
        return None
    low, limit = (
        parse_polynomial(file, each.strip() or "?" if file.is_fortran else each.strip() or "0")
        for each in bounds
    )
    if low is None or limit is None:
        return None
    high = limit if file.is_fortran else low + limit - 1
    return Span(low, high, high - low + 1)


def union(sections: Iterable[Section | None]) -> Section | None:
    """One section that holds them all, if their ends differ only by constants."""
    total: Section | None = None
    for section in sections:
        if section is None or (total and len(section.spans) != len(total.spans)):
            return None
        if total is not None:
            spans = [_join(*pair) for pair in zip(total.spans, section.spans, strict=True)]
            is_same = section.spans == total.spans
            section = replace(
                total,
                spans=tuple(spans),
                is_certain=total.is_certain and section.is_certain,
                is_guessed=total.is_guessed or section.is_guessed or not is_same,
            )
        total = section
    return total


def _join(first: Span | None, second: Span | None) -> Span | None:
    if first is None or second is None or first == second:
        return first if first == second else None
    below, above = (first.low - second.low).sign, (first.high - second.high).sign
    if (not below and first.low != second.low) or (not above and first.high != second.high):
        return None
    return Span((second if below > 0 else first).low, (first if above > 0 else second).high, None)
