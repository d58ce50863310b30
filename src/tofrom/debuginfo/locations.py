"""Where a variable is at one moment: DWARF's location expressions, evaluated."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Final, NamedTuple

from elftools.dwarf.die import DIE
from elftools.dwarf.dwarf_expr import DWARFExprOp, DWARFExprParser
from elftools.dwarf.locationlists import BaseAddressEntry, LocationEntry
from elftools.dwarf.structs import DWARFStructs

_WORD: Final = 8
_WORD_MASK: Final = (1 << 64) - 1
_LARGEST_PIECE: Final = 1 << 12
_ARITHMETIC: Final = {
    "plus": operator.add,
    "minus": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
}


class Moment(NamedTuple):
    """A stopped frame. `address` is its link-time address, and `top` the caller's stack pointer."""

    read: Callable[[int, int], bytes | None]
    bias: int
    address: int = 0
    registers: Mapping[int, int] = {}
    top: int = 0


class _UnknownError(Exception):
    """The optimiser has not kept the value, or keeps it where we cannot look."""


def locate(variable: DIE, function: DIE | None, moment: Moment) -> int | bytes | None:
    """Its address, or its bytes if it has none. Bytes that are not known are zero."""
    operations = _operations(variable, "DW_AT_location", moment.address)
    pieces: list[bytes] = []
    start = 0
    for end, operation in enumerate(operations):
        if operation.op_name == "DW_OP_piece":
            size = min(operation.args[0], _LARGEST_PIECE)
            found = _try(operations[start:end], variable, function, moment)
            content = moment.read(found, size) if isinstance(found, int) else found
            pieces.append((content or b"")[:size].ljust(size, b"\0"))
            start = end + 1
    return b"".join(pieces) if pieces else _try(operations, variable, function, moment)


def _operations(entry: DIE, name: str, address: int) -> list[DWARFExprOp]:
    attribute = entry.attributes.get(name)
    if attribute is None:
        return []
    is_list = isinstance(attribute.value, int)
    code = _listed(entry, attribute.value, address) if is_list else attribute.value
    return list(_parser(entry.cu.structs).parse_expr(code))


def _listed(entry: DIE, offset: int, address: int) -> list[int]:
    parts = _location_list(entry, offset)
    return next((code for begin, end, code in parts if begin <= address < end), [])


@functools.lru_cache(maxsize=1024)
def _location_list(entry: DIE, offset: int) -> list[tuple[int, int, list[int]]]:
    """The addresses between which each expression holds."""
    low = entry.cu.get_top_DIE().attributes.get("DW_AT_low_pc")
    base = 0 if low is None else low.value
    lists = entry.dwarfinfo.location_lists()
    parts = []
    for part in lists.get_location_list_at_offset(offset, entry) if lists else []:
        if isinstance(part, BaseAddressEntry):
            base = part.base_address
        elif isinstance(part, LocationEntry):
            start = 0 if part.is_absolute else base
            parts.append((start + part.begin_offset, start + part.end_offset, list(part.loc_expr)))
    return parts


@functools.lru_cache(maxsize=8)
def _parser(structs: DWARFStructs) -> DWARFExprParser:
    return DWARFExprParser(structs)


def _try(
    operations: list[DWARFExprOp], variable: DIE, function: DIE | None, moment: Moment
) -> int | bytes | None:
    try:
        return _evaluate(operations, variable, function, moment)
    except (_UnknownError, LookupError):  # a register that we lack, or an empty stack
        return None


def _evaluate(
    operations: list[DWARFExprOp], variable: DIE, function: DIE | None, moment: Moment
) -> int | bytes:
    stack: list[int] = []
    for operation in operations:
        name, arguments = operation.op_name.removeprefix("DW_OP_"), operation.args
        stem = name.rstrip("0123456789")
        if stem == "reg":
            return _as_bytes(moment.registers[int(name[len(stem) :])])
        if name == "stack_value":
            return _as_bytes(stack[-1])
        if stem == "breg":
            stack.append(moment.registers[int(name[len(stem) :])] + arguments[0])
        elif stem == "lit":
            stack.append(int(name[len(stem) :]))
        elif name == "addr" and arguments[0]:
            stack.append(moment.bias + arguments[0])
        elif name == "addrx":
            stack.append(moment.bias + variable.dwarfinfo.get_addr(variable.cu, arguments[0]))
        elif name.startswith("const") and name[-1] in "us":
            stack.append(arguments[0])
        elif name == "fbreg" and function is not None:
            stack.append(_frame_base(function, moment) + arguments[0])
        elif name == "call_frame_cfa":
            stack.append(moment.top)
        elif name == "plus_uconst":
            stack[-1] += arguments[0]
        elif name in _ARITHMETIC:
            right = stack.pop()
            stack[-1] = _ARITHMETIC[name](stack[-1], right)
        elif name == "deref" and (word := moment.read(stack[-1] & _WORD_MASK, _WORD)):
            stack[-1] = int.from_bytes(word, "little")
        else:
            raise _UnknownError
    return stack[-1] & _WORD_MASK


def _frame_base(function: DIE, moment: Moment) -> int:
    operations = _operations(function, "DW_AT_frame_base", moment.address)
    found = _evaluate(operations, function, None, moment)
    return found if isinstance(found, int) else int.from_bytes(found, "little")


def _as_bytes(value: int) -> bytes:
    return (value & _WORD_MASK).to_bytes(_WORD, "little")
