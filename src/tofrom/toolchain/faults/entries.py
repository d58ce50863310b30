"""The table in which the host's code names its kernels and `declare target` variables."""

import ctypes
import os
from collections.abc import Iterator

from tofrom.abi.marks import MAPPER_ENTRY
from tofrom.toolchain.ir.api import api, pointers
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_SECTION = "llvm_offload_entries"
_RECORDS = b"omp_offload.info"
_VARIABLE = 1
_LINK = 1


def add_variable(module: Module, release: int, name: str, variable: Value) -> None:
    text, size = module.string(name), module.i64(module.size_of(variable.value_type))
    if release < 20:
        fields = [variable, text, size, module.i32(0), module.i32(0)]
    else:
        fields = [*_header(module, 0), variable, text, size, module.null, module.null]
    _add(module, name, fields, "omp_offloading_entries" if release < 21 else _SECTION)


def add_mapper(module: Module, type_description: Value, mapper: Value) -> Value:
    fields = [type_description, module.string(mapper.name), module.i64(0), mapper, module.null]
    return _add(module, mapper.name, [*_header(module, MAPPER_ENTRY), *fields], _SECTION)


def _header(module: Module, flags: int) -> list[Value]:
    """Zero, the version, the kind for OpenMP, and the flags."""
    one = module.integer_type(16).constant(1)
    return [module.i64(0), one, one, module.i32(flags)]


def _add(module: Module, name: str, fields: list[Value], section: str) -> Value:
    entry = module.add_global(f".offloading.entry.{name}", module.struct(fields), Linkage.WEAK_ODR)
    entry.put_in_section(section, 8)
    return entry


def unlinked_variables(module: Module) -> Iterator[str]:
    """The `declare target` ones without `link`. A record holds a kind, a symbol and flags."""
    records = pointers([0] * api.GetNamedMetadataNumOperands(module.handle, _RECORDS))
    api.GetNamedMetadataOperands(module.handle, _RECORDS, records)
    for record in map(Value, records):
        if record.operand(0).integer == _VARIABLE and record.operand(2).integer != _LINK:
            length = ctypes.c_uint()
            text = api.GetMDString(record.operand(1), ctypes.byref(length))
            yield os.fsdecode(ctypes.string_at(text, length.value))
