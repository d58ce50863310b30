"""The table in which the host's code names its kernels and `declare target` variables."""

import ctypes
import os
from collections.abc import Iterator

from tofrom.toolchain.ir.api import api, pointers
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_RECORDS = b"omp_offload.info"
_VARIABLE = 1
_LINK = 1


def add(
    module: Module,
    release: int,
    name: str,
    address: Value,
    *,
    size: int = 0,
    flags: int = 0,
    data: Value | None = None,
) -> Value:
    """Release 19 has another layout, with no room for `data`."""
    text, length, bits = module.string(name), module.i64(size), module.i32(flags)
    one = module.integer_type(16).constant(1)
    if release < 20:
        fields = [address, text, length, bits, module.i32(0)]
    else:
        fields = [module.i64(0), one, one, bits, address, text, length]
        fields += [data or module.null, module.null]
    entry = module.add_global(f".offloading.entry.{name}", module.struct(fields), Linkage.WEAK_ODR)
    entry.put_in_section("omp_offloading_entries" if release < 21 else "llvm_offload_entries", 8)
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
