"""Integer expressions as sums of products, so that a section's bounds can be worked out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Final

from tree_sitter import Node

from tofrom.source.files import SourceFile
from tofrom.source.syntax import descendants, operands, operator_of, parse, text_of

_NAMES: Final = (
    "identifier",
    "qualified_identifier",
    "field_expression",
    "subscript_expression",
    "call_expression",
    "derived_type_member_expression",
    "sizeof_expression",
)


class Polynomial:
    """Each term is a sorted tuple of factors, which are texts, with its coefficient."""

    def __init__(self, terms: Mapping[tuple[str, ...], int]) -> None:
        self.terms = {factors: times for factors, times in terms.items() if times}

    @classmethod
    def of(cls, value: int | str) -> Polynomial:
        return cls({(): value} if isinstance(value, int) else {(value,): 1})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Polynomial | int) -> Polynomial:
        total = Counter(self.terms)
        total.update(_lifted(other).terms)
        return Polynomial(total)

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        return self + _lifted(other) * -1

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        product: Counter[tuple[str, ...]] = Counter()
        for ours, times in self.terms.items():
            for its, more in _lifted(other).terms.items():
                product[tuple(sorted(ours + its))] += times * more
        return Polynomial(product)

    def __str__(self) -> str:
        text = ""
        for factors, times in sorted(self.terms.items(), key=lambda t: (t[1] < 0, -len(t[0]))):
            shown = factors if factors and abs(times) == 1 else (str(abs(times)), *factors)
            text += (" - " if times < 0 else " + ") + " * ".join(shown)
        return "0" if not text else text[3:] if text[1] == "+" else f"-{text[3:]}"

    @property
    def constant(self) -> int | None:
        return self.terms.get((), 0) if set(self.terms) <= {()} else None

    @property
    def factors(self) -> set[str]:
        return {factor for factors in self.terms for factor in factors}

    @property
    def sign(self) -> int:
        """That of its leading terms, since the names in a subscript stand for large counts."""
        degree = max(map(len, self.terms), default=0)
        signs = {1 if times > 0 else -1 for f, times in self.terms.items() if len(f) == degree}
        return signs.pop() if len(signs) == 1 else 0

    def split(self, variable: str) -> tuple[Polynomial, Polynomial]:
        """`slope` and `rest`, such that it is `slope * variable + rest`."""
        slope, rest = {}, {}
        for factors, times in self.terms.items():
            if variable in factors:
                at = factors.index(variable)
                slope[factors[:at] + factors[at + 1 :]] = times
            else:
                rest[factors] = times
        return Polynomial(slope), Polynomial(rest)


def _lifted(value: Polynomial | int) -> Polynomial:
    return Polynomial.of(value) if isinstance(value, int) else value


def polynomial_of(file: SourceFile, node: Node, parts: dict[str, Node]) -> Polynomial:
    """What is no sum or product becomes a factor. `parts` gains the node of each factor."""
    inner, sign, text = operands(node), operator_of(file, node), text_of(file, node)
    if node.type == "number_literal" and text.lstrip("-").isdigit() and not _is_octal(file, text):
        return Polynomial.of(int(text))
    if node.type in ("parenthesized_expression", "cast_expression") and inner:
        return polynomial_of(file, inner[-1], parts)
    if node.type == "unary_expression" and sign in "+-":
        return polynomial_of(file, inner[0], parts) * (-1 if sign == "-" else 1)
    if node.type in ("binary_expression", "math_expression") and sign in ("+", "-", "*"):
        left, right = (polynomial_of(file, each, parts) for each in inner)
        return left + right if sign == "+" else left - right if sign == "-" else left * right
    factor = text if node.type in _NAMES else f"({text})"
    factor = factor.lower() if file.is_fortran else factor
    parts[factor] = node
    return Polynomial.of(factor)


def _is_octal(file: SourceFile, text: str) -> bool:
    return not file.is_fortran and len(text) > 1 and text.startswith("0")


def parse_polynomial(file: SourceFile, text: str) -> Polynomial | None:
    parsed = parse_expression(file, text)
    return parsed and polynomial_of(*parsed, {})


def parse_expression(file: SourceFile, text: str) -> tuple[SourceFile, Node] | None:
    """For an expression in one of the file's directives. It gets a file of its own."""
    name, frame = (
        ("a.f90", "x = {}\nend\n") if file.is_fortran else ("a.c", "void f() {{ x = {}; }}")
    )
    snippet = SourceFile(name, frame.format(text).encode(errors="surrogateescape"))
    tree = parse(snippet)
    if tree.has_error:
        return None
    assignment = next(each for each in descendants(tree) if each.type.startswith("assignment"))
    return snippet, operands(assignment)[-1]
