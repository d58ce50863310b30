"""Carrying each file's GPU code in its host object, so that the host's linker gathers it."""

import mmap
import os
import struct
import zlib
from typing import TYPE_CHECKING, NamedTuple

from tofrom.errors import UsageError

if TYPE_CHECKING:
    from tofrom.toolchain.ir.module import Module

_SECTION = b".tofrom.gpu"
_SIGNATURE = b"tofromG1"
_HEADER = struct.Struct("<8sII")  # signature, capability, compressed size
_ELF_SECTIONS = struct.Struct("<40xQ12xHH")  # their offset, count, and which one holds the names
_ELF_SECTION = struct.Struct("<I20xQQ24x")  # name, offset, size


class GpuUnit(NamedTuple):
    capability: int
    bitcode: bytes


def embed(module: "Module", unit: GpuUnit) -> None:
    packed = zlib.compress(unit.bitcode, 1)
    data = _HEADER.pack(_SIGNATURE, unit.capability, len(packed)) + packed
    escaped = "\\" + data.hex("\\")
    module.link_text(
        f'@tofrom.gpu = private constant [{len(data)} x i8] c"{escaped}", '
        f'section "{_SECTION.decode()}", align 1\n'
        '@llvm.used = appending global [1 x ptr] [ptr @tofrom.gpu], section "llvm.metadata"\n'
    )


def units_in(path: str) -> list[GpuUnit]:
    """What the objects brought that were linked into this file."""
    data, units, at = _read_section(path), [], 0
    try:
        while at < len(data):
            signature, capability, size = _HEADER.unpack_from(data, at)
            if signature != _SIGNATURE:
                raise ValueError(signature)
            at += _HEADER.size + size
            units.append(GpuUnit(capability, zlib.decompress(data[at - size : at])))
    except (ValueError, struct.error, zlib.error):
        raise UsageError("an object's GPU code is damaged; build every file again") from None
    return units


def _read_section(path: str) -> bytes:
    if not os.path.isfile(path) or os.path.getsize(path) < _ELF_SECTIONS.size:
        return b""  # such as /dev/null
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as elf:
        first, count, names = _ELF_SECTIONS.unpack_from(elf)
        if elf[:5] != b"\x7fELF\x02" or names >= count:
            return b""
        sections = list(_ELF_SECTION.iter_unpack(elf[first : first + count * _ELF_SECTION.size]))
        for name, offset, size in sections:
            at = sections[names][1] + name
            if elf[at : at + len(_SECTION) + 1] == _SECTION + b"\0":
                return elf[offset : offset + size]
    return b""
