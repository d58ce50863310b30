"""A use of `declare target` variables that Flang 22 compiles wrongly.

Under unified memory the device reaches such a variable through a pointer, `_decl_tgt_ref_ptr`.
Unless the variable is `link`, Flang's kernels read and write the pointer itself. Its routines in
other files use the image's own copy instead, so no repair of one file would be enough.
"""

import ctypes
import os
import re
from collections.abc import Iterator

from tofrom.errors import UnsupportedError
from tofrom.toolchain.ir.api import api, pointers
from tofrom.toolchain.ir.enumerations import ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_REFERENCE = re.compile(r".*?([^A-Z]*)_decl_tgt_ref_ptr")
_ENTRIES = b"omp_offload.info"
_VARIABLE = 1
_LINK = 1


def refuse_miscompiled(module: Module) -> None:
    unlinked = set(_unlinked_variables(module))
    for variable in module.globals():
        reference = variable.name in unlinked and _REFERENCE.fullmatch(variable.name)
        if reference and _is_used_by_code(variable):
            raise UnsupportedError(
                f"under unified_shared_memory, Flang miscompiles a kernel's use of {reference[1]}; "
                f"write `declare target link({reference[1]})`, or drop its `declare target`"
            )


def _unlinked_variables(module: Module) -> Iterator[str]:
    """A variable's record holds its kind, symbol, flags and position."""
    records = pointers([0] * api.GetNamedMetadataNumOperands(module.handle, _ENTRIES))
    api.GetNamedMetadataOperands(module.handle, _ENTRIES, records)
    for record in map(Value, records):
        if record.operand(0).integer == _VARIABLE and record.operand(2).integer != _LINK:
            length = ctypes.c_uint()
            text = api.GetMDString(record.operand(1), ctypes.byref(length))
            yield os.fsdecode(ctypes.string_at(text, length.value))


def _is_used_by_code(value: Value) -> bool:
    return any(
        user.opcode or (user.kind == ValueKind.CONSTANT_EXPRESSION and _is_used_by_code(user))
        for user in value.users()
    )
