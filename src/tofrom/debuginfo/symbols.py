"""The global or static variable at an address, from the symbol table."""

import bisect
import functools
import re
import struct
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from tofrom.debuginfo.guard import none_on_failure

_ELF64_SYMBOL = struct.Struct("<IBBHQQ")
_OBJECT_TYPES = (1, 5)  # STT_OBJECT and STT_COMMON

# Flang writes names in lower case, so capitals mark the parts: _QM<module>F<procedure>E<variable>.
_FORTRAN = re.compile(r"_Q(?:[MSFB][a-z0-9_$]*)*EC?([a-z][a-z0-9_$]*)")
_CLANG_STATIC = re.compile(r"(?:[A-Za-z_]\w*\.)?([A-Za-z_]\w*)")
_COPY_SUFFIX = re.compile(r"(\.(llvm\.|__uniq\.)?\d+)+$|@.*")
_NAME_LENGTH = re.compile(r"L?(\d+)")


class Symbol(NamedTuple):
    name: str
    address: int
    size: int


@none_on_failure
def data_symbol_at(binary: str, address: int) -> Symbol | None:
    """`address` is a link-time address anywhere inside the variable."""
    symbols = _data_symbols(binary)
    position = bisect.bisect_right(symbols, address, key=lambda symbol: symbol.address)
    if position == 0:
        return None
    symbol = symbols[position - 1]
    if address >= symbol.address + symbol.size:
        return None
    return symbol._replace(name=readable(symbol.name))


def readable(name: str) -> str:
    """The name in the source, or the symbol unchanged where that cannot be told."""
    plain = _COPY_SUFFIX.sub("", name)
    if plain.startswith("_Z"):
        return _cxx_name(plain) or name
    found = (_FORTRAN if plain.startswith("_Q") else _CLANG_STATIC).fullmatch(plain)
    return found[1] if found else name


@functools.lru_cache(maxsize=8)
def _data_symbols(binary: str) -> list[Symbol]:
    """By address, and the largest last among those that share one."""
    with open(binary, "rb") as file:
        elf = ELFFile(file)
        table = elf.get_section_by_name(".symtab") or elf.get_section_by_name(".dynsym")
        if table is None or elf.elfclass != 64:
            return []
        records = table.data()
        names = elf.get_section(table["sh_link"]).data()
    # pyelftools would take seconds over the symbols of a large program.
    symbols = [
        Symbol(names[name : names.index(0, name)].decode(errors="replace"), address, size)
        for name, kind, _, section, address, size in _ELF64_SYMBOL.iter_unpack(records)
        if kind & 0xF in _OBJECT_TYPES and section and size
    ]
    return sorted(symbols, key=lambda symbol: (symbol.address, symbol.size))


def _cxx_name(symbol: str) -> str:
    """Demangle a variable in namespaces, classes or a function, but not in a template."""
    if symbol.startswith("_ZZ"):  # _ZZ<function>E<variable>, then a number among namesakes
        for end in reversed(list(re.finditer("E", symbol))):
            parts, rest = _name_parts(symbol[end.end() :])
            if len(parts) == 1 and re.fullmatch(r"(_\d|__\d+_)?", rest):
                return parts[0]
        return ""
    nested = symbol.startswith("_ZN")
    parts, rest = _name_parts(symbol[3 if nested else 2 :])
    if rest != ("E" if nested else ""):
        return ""
    return "::".join(part for part in parts if not part.startswith("_GLOBAL__N"))


def _name_parts(text: str) -> tuple[list[str], str]:
    """The leading names, each written after its length, and what follows them."""
    parts: list[str] = []
    while length := _NAME_LENGTH.match(text.removeprefix("B")):
        begin = length.end() + text.startswith("B")
        end = begin + int(length[1])
        if end > len(text):
            break
        if not text.startswith("B"):  # an ABI tag, as in names[abi:cxx11]
            parts.append(text[begin:end])
        text = text[end:]
    return parts, text


def function_name(symbol: str) -> str:
    """`Solver::step` for a C++ function's symbol. A lambda goes by the function that has it."""
    if not symbol.startswith("_Z"):
        return "" if symbol.startswith((".", "__omp")) else symbol
    rest = symbol[2:].lstrip("ZNK")
    parts, _ = _name_parts(f"3std{rest[2:]}" if rest.startswith("St") else rest)
    return "::".join(part for part in parts if not part.startswith("_GLOBAL__N"))
