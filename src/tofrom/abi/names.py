"""The strings in which compilers describe directives and list items."""

from __future__ import annotations

from typing import Final

from tofrom.abi.derived_types import DerivedTypes, TypedName
from tofrom.abi.marks import TYPED_NAME
from tofrom.mapping.items import NAMELESS, Directive, DirectiveKind, Name
from tofrom.native.access import Process
from tofrom.native.layout import MARK_REGION, MARK_STANDALONE

_IDENT_TEXT: Final = 16
_FORTRAN_SUFFIXES: Final = ("f", "for", "ftn", "f77", "f90", "f95", "f03", "f08", "f18")
# A key holds an address in its low bits, and above them a little more that tells cases apart.
_ADDRESS_BITS: Final = 47
_EXTRA_MASK: Final = 0x3FFF


class Names:
    """Each string is read once, so one name or directive is always the same object."""

    def __init__(self, process: Process, types: DerivedTypes) -> None:
        self._process = process
        self.types = types
        self.kept_descriptors: set[int] = set()  # see openacc_kernels.py
        self._names: dict[int, Name] = {}
        self._directives: dict[int, Directive] = {}

    def name_at(self, address: int, parameter: int = -1) -> Name:
        """Flang names no implicit map, but its kernel's debug information names the `parameter`."""
        if address == 0:
            return NAMELESS
        key = address | (parameter + 1 & _EXTRA_MASK) << _ADDRESS_BITS
        name = self._names.get(key)
        if name is None:
            name = self._read_name(address)
            name.parameter = parameter
            self._names[key] = name
        return name

    def _read_name(self, address: int) -> Name:
        text = self._process.read_string(address)
        if text != TYPED_NAME:
            return parse_name(text)
        _, string, type_, manner = self._process.read_words(address, 4)
        name = parse_name(self._process.read_string(string))
        return TypedName(name, name.text, type_, manner)

    def directive_at(self, kind: DirectiveKind, caller: int, ident: int) -> Directive:
        # Flang gives many directives one ident, and an optimiser may give several one call.
        key = caller | (ident >> 3 & _EXTRA_MASK) << _ADDRESS_BITS
        directive = self._directives.get(key)
        if directive is None:
            directive = Directive(kind, caller=caller)
            if ident:
                self._read_ident(directive, ident)
            self._directives[key] = directive
        return directive

    def _read_ident(self, directive: Directive, ident: int) -> None:
        process = self._process
        mark = process.read_word(ident) & 0xFFFFFFFF
        if mark in (MARK_REGION, MARK_STANDALONE):
            directive.is_region = mark == MARK_REGION
        file, function, line, _ = fields_of(
            process.read_string(process.read_word(ident + _IDENT_TEXT))
        )
        if line:
            directive.file = "" if file == "FIRModule" else file
            directive.function = function
            directive.line = line


def parse_name(text: str) -> Name:
    """Clang writes `;expression;file;line;column;;`, and Flang swaps the first two."""
    first, second, line, column = fields_of(text)
    suffix = first.rpartition(".")[2].lower()
    fortran = first.startswith("/") or (suffix in _FORTRAN_SUFFIXES and "." not in second)
    if not fortran:  # a path may hold a semicolon, but an expression cannot
        first, second = f"{first};{second}".split(";", 1)
    expression, file = (_as_written(second), first) if fortran else (first, second)
    name = Name("" if expression == "unknown" else expression, file, line, column)
    name.fortran = fortran
    return name


def _as_written(expression: str) -> str:
    """Flang spells zones(z + 1) as zones(int(z+1_4,kind=8))."""
    if "(" not in expression:
        return expression
    import re

    expression = re.sub(r"\b(\d+)_\d\b", r"\1", expression)
    return re.sub(r"\b(?:__builtin_)?int\(((?:[^()]|\([^()]*\))*),kind=8\)", r"\1", expression)


def fields_of(text: str) -> tuple[str, str, int, int]:
    parts = text[1:].removesuffix(";;").rsplit(";", 3)
    if len(parts) < 4 or not (parts[2].isdigit() and parts[3].isdigit()):
        return ("", "", 0, 0)
    return (parts[0], parts[1], int(parts[2]), int(parts[3]))
