"""Typed changes to a file's directives. Each can say which bytes it replaces."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final, TypeAlias

from tofrom.source.directives import Clause, ListItem, WrittenDirective
from tofrom.source.files import SourceFile
from tofrom.source.layout import Splice as Splice
from tofrom.source.layout import (
    code_margin,
    directive_text,
    inside_directive,
    margin_at,
    next_code_line,
    width_of,
    wrapped,
)

MAP_TYPES: Final = ("to", "from", "tofrom", "alloc", "release", "delete", "storage")
_MOST_QUOTED: Final = 48


@dataclass(frozen=True)
class _InDirective:
    file: SourceFile
    directive: WrittenDirective

    @property
    def line(self) -> int:
        return self.directive.first_line


@dataclass(frozen=True)
class AddClause(_InDirective):
    clause: str

    def splices(self) -> list[Splice]:
        return [
            inside_directive(self.file, self.directive.end, self.directive.end, f" {self.clause}")
        ]


@dataclass(frozen=True)
class AddItem(_InDirective):
    clause: Clause
    text: str

    def splices(self) -> list[Splice]:
        end = self.clause.items[-1].end
        return [Splice(end, end, "," + inside_directive(self.file, end, end, f" {self.text}").text)]


@dataclass(frozen=True)
class RemoveClause(_InDirective):
    clause: Clause

    def splices(self) -> list[Splice]:
        """The clause takes along what parts it from the word before, a line break included."""
        ends = [each.end for each in self.directive.clauses if each.end <= self.clause.begin]
        begin = max([self.directive.name_end, *ends])
        between = self.file.content[begin : self.clause.begin]
        has_comment = between.translate(None, b" \t\r\n,\\&").lower() not in (b"", b"!$omp")
        return [Splice(self.clause.begin if has_comment else begin, self.clause.end, "")]


@dataclass(frozen=True)
class ReplaceItem(_InDirective):
    """Such as a section by a wider one."""

    item: ListItem
    text: str

    def splices(self) -> list[Splice]:
        return [inside_directive(self.file, self.item.begin, self.item.end, self.text)]


@dataclass(frozen=True)
class MoveItem(_InDirective):
    """Give an item a clause of its own, such as one with another map type.

    `opening` is the new clause up to its item, as in `map(tofrom: `.
    """

    clause: Clause
    item: ListItem
    opening: str
    text: str = ""  # in place of the item's own

    @property
    def new_clause(self) -> str:
        return f"{self.opening}{self.text or self.item.text})"

    def splices(self) -> list[Splice]:
        clause, items = self.clause, self.clause.items
        alike = (
            e
            for e in self.directive.clauses
            if e != clause and e.items and _opening_of(e) == self.opening
        )
        if other := next(alike, None):
            file, text = self.file, self.text or self.item.text
            removal = RemoveItem(file, self.directive, clause, self.item)
            return [*AddItem(file, self.directive, other, text).splices(), *removal.splices()]
        if len(items) == 1:
            return [inside_directive(self.file, clause.begin, clause.end, self.new_clause)]
        return [
            _without(clause, self.item),
            inside_directive(self.file, clause.end, clause.end, f" {self.new_clause}"),
        ]


@dataclass(frozen=True)
class RemoveItem(_InDirective):
    """With its clause if it is the only one there, and then perhaps with its whole directive."""

    clause: Clause
    item: ListItem

    def splices(self) -> list[Splice]:
        file, directive = self.file, self.directive
        if len(self.clause.items) > 1:
            return [_without(self.clause, self.item)]
        if len(directive.clauses) > 1:
            return RemoveClause(file, directive, self.clause).splices()
        end = file.start_of(directive.last_line + 1)
        if file.content[directive.end : end].strip():  # a comment
            return [Splice(directive.begin, directive.end, "")]
        return [Splice(file.start_of(directive.first_line), end, "")]


@dataclass(frozen=True)
class InsertDirective:
    """On a line of its own, before the statement at `begin` or after the one that ends at `end`."""

    file: SourceFile
    begin: int
    end: int
    is_after: bool
    text: str
    association: str = ""  # such as `part => g%blk(2)%halo`, for a construct around it
    others: tuple[str, ...] = ()  # further directives, to follow it
    loop: str = ""  # the header of a C loop to put around it
    declarations: tuple[str, ...] = ()  # of C++ pointers, to go before it

    @property
    def line(self) -> int:
        return self.file.line_at(self.end - 1 if self.is_after else self.begin)

    @property
    def splits_line(self) -> bool:
        """Whether other code shares the line on that side of the statement."""
        file, start = self.file, self.file.start_of(self.line)
        if not self.is_after:
            lead = file.content[start : self.begin].strip()
            return bool(lead) and not (file.is_fortran and lead.isdigit())
        rest = file.content[self.end : start + len(file.line(self.line))].lstrip(b" \t;")
        return bool(rest) and not rest.startswith(b"!" if file.is_fortran else b"//")

    def splices(self) -> list[Splice]:
        file, line = self.file, self.line
        start, newline = file.start_of(line), file.newline
        margin = margin_at(file, self.begin)
        lines = [directive_text(file, margin, each) for each in (self.text, *self.others)]
        if self.association:
            code = code_margin(file, margin)
            opening = wrapped(file, code, f"associate({self.association})")
            joint = next_code_line(file, code)
            lines = [code + joint.join(opening), *lines, f"{code}end associate"]
        if self.loop:
            lines = [f"{margin}{self.loop} {{", *lines, f"{margin}}}"]
        lines = [*(margin + each for each in self.declarations), *lines]
        directive = newline.join(lines) + newline
        if not self.is_after:
            if not self.splits_line:
                return [Splice(start, start, directive)]
            lead_end = len(file.content[: self.begin].rstrip(b" \t"))
            indent = code_margin(file, margin) + "  " * (not file.is_fortran)
            return [Splice(lead_end, self.begin, newline + directive + indent)]
        line_end = start + len(file.line(line))
        if not self.splits_line:
            return [Splice(line_end, line_end, newline + directive.removesuffix(newline))]
        resumed = line_end - len(file.content[self.end : line_end].lstrip(b" \t;"))
        return [Splice(self.end, resumed, newline + directive + code_margin(file, margin))]


@dataclass(frozen=True)
class Enclose:
    """Braces around the one statement of a C loop or branch, whose header ends at `begin`."""

    file: SourceFile
    begin: int
    end: int

    @property
    def line(self) -> int:
        return self.file.line_at(self.begin - 1)

    def splices(self) -> list[Splice]:
        file, last = self.file, InsertDirective(self.file, self.end - 1, self.end, True, "")
        end = self.end if last.splits_line else file.start_of(last.line) + len(file.line(last.line))
        closing = f"{file.newline}{margin_at(file, self.begin - 1)}}}"
        return [Splice(self.begin, self.begin, " {"), Splice(end, end, closing)]


@dataclass(frozen=True)
class InsertUnderIf:
    """Before the statement of a Fortran `if` that has no `then`, which becomes a block."""

    file: SourceFile
    condition_end: int
    begin: int
    end: int
    text: str

    @property
    def line(self) -> int:
        return self.file.line_at(self.begin)

    def splices(self) -> list[Splice]:
        file, newline = self.file, self.file.newline
        margin = code_margin(file, margin_at(file, self.condition_end - 1))
        opening = (
            f" then{newline}{directive_text(file, margin + '  ', self.text)}{newline}{margin}  "
        )
        line_end = file.start_of(last := file.line_at(self.end - 1)) + len(file.line(last))
        end = line_end if file.content[self.end : line_end].lstrip()[:1] in b"!" else self.end
        return [
            Splice(self.condition_end, self.begin, opening),
            Splice(end, end, f"{newline}{margin}end if"),
        ]


@dataclass(frozen=True)
class AddLocality:
    """Such as `local(t)`, after the header of a `do concurrent` that ends at `end`."""

    file: SourceFile
    end: int
    clause: str

    @property
    def line(self) -> int:
        return self.file.line_at(self.end - 1)

    def splices(self) -> list[Splice]:
        file = self.file
        fits = self.end - file.start_of(self.line) + len(self.clause) < width_of(file)
        joint = " " if fits else next_code_line(file, margin_at(file, self.end - 1))
        return [Splice(self.end, self.end, joint + self.clause)]


Edit: TypeAlias = (
    AddClause
    | AddItem
    | AddLocality
    | Enclose
    | RemoveClause
    | RemoveItem
    | ReplaceItem
    | MoveItem
    | InsertDirective
    | InsertUnderIf
)


def describe(edit: Edit, line: str) -> str:
    """`line` says where it is, as in `line 8`."""
    if isinstance(edit, InsertDirective):
        sentinel = "!$omp" if edit.file.is_fortran else "#pragma omp"
        added = " and ".join(f"`{sentinel} {each}`" for each in (edit.text, *edit.others))
        if edit.association:
            alias, _, item = edit.association.partition(" => ")
            plain = edit.text.replace(f"({alias})", f"({item})", 1).removeprefix("target update ")
            added = f"`associate({edit.association})`, {added} and `end associate`"
            added += f", since Flang refuses {plain}"
        added = "".join(f"`{each}` and " for each in edit.declarations) + added
        added += f" inside `{edit.loop}`" * bool(edit.loop)
        side = "after" if edit.is_after else "before"
        if edit.splits_line:
            statement = textwrap.shorten(edit.file.text(edit.begin, edit.end), _MOST_QUOTED)
            return f"at {line}, add {added} on a line of its own just {side} `{statement}`"
        return f"{side} {line}, add {added}"
    if isinstance(edit, Enclose):
        return f"at {line}, put braces around the body"
    if isinstance(edit, InsertUnderIf):
        return f"at {line}, make the `if` a block that begins with `!$omp {edit.text}`"
    if isinstance(edit, AddClause | AddLocality):
        return f"at {line}, add {edit.clause}"
    if isinstance(edit, AddItem):
        return f"at {line}, add {edit.text} to the `{edit.clause.name}` clause"
    if isinstance(edit, RemoveClause):
        items = ", ".join(each.text for each in edit.clause.items)
        return f"at {line}, remove {edit.clause.name}{f'({items})' * bool(items)}"
    if isinstance(edit, RemoveItem):
        return f"at {line}, remove {edit.item.text} from the `{edit.clause.name}` clause"
    if isinstance(edit, MoveItem):
        return f"at {line}, use {edit.new_clause}"
    return f"at {line}, use {edit.text} in place of {edit.item.text}"


def _without(clause: Clause, item: ListItem) -> Splice:
    items, at = clause.items, clause.items.index(item)
    return Splice(*((items[at - 1].end, item.end) if at else (item.begin, items[1].begin)), "")


def _opening_of(clause: Clause) -> str:
    return map_opening(clause, map_type_of(clause)) if clause.name == "map" else f"{clause.name}("


def map_opening(clause: Clause, map_type: str, *, always: bool = False) -> str:
    """`map(close, tofrom: `, with the clause's other modifiers kept."""
    words = [
        word
        for modifier in (clause.modifiers if clause.name == "map" else ())
        for word in ([modifier.text] if "(" in modifier.text else modifier.text.split())
        if word.lower() not in MAP_TYPES
    ]
    if always and "always" not in map(str.lower, words):
        words.insert(0, "always")
    return f"map({', '.join([*words, map_type])}: "


def map_type_of(clause: Clause) -> str:
    words = [word.lower() for modifier in clause.modifiers for word in modifier.text.split()]
    return next((word for word in words if word in MAP_TYPES), "tofrom")


def apply(content: bytes, splices: Iterable[Splice]) -> bytes:
    """The splices must not overlap."""
    for begin, end, text in sorted(splices, key=lambda each: each[:2])[::-1]:
        content = content[:begin] + text.encode(errors="surrogateescape") + content[end:]
    return content
