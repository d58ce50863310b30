"""A use of `declare target` variables that Flang 22 compiles wrongly.

Under unified memory the device reaches such a variable through a pointer, `_decl_tgt_ref_ptr`.
Unless the variable is `link`, Flang's kernels read and write the pointer itself. Its routines in
other files use the image's own copy instead, so no repair of one file would be enough.
"""

import re

from tofrom.errors import Miscompiled
from tofrom.toolchain.faults import entries
from tofrom.toolchain.ir.enumerations import ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_REFERENCE = re.compile(r".*?([^A-Z]*)_decl_tgt_ref_ptr")


def refuse_miscompiled(module: Module) -> None:
    unlinked = set(entries.unlinked_variables(module))
    for variable in module.globals():
        reference = variable.name in unlinked and _REFERENCE.fullmatch(variable.name)
        if reference and _is_used_by_code(variable):
            raise Miscompiled("unified-global", reference[1])


def _is_used_by_code(value: Value) -> bool:
    return any(
        user.opcode or (user.kind == ValueKind.CONSTANT_EXPRESSION and _is_used_by_code(user))
        for user in value.users()
    )
