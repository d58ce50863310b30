"""Module variables in Flang's device code under unified memory.

The device should reach such a variable through a pointer, `_decl_tgt_ref_ptr`, which the runtime
sets. Unless the variable is `link`, Flang's kernels read and write the pointer itself. Its
routines use the image's own copy, which the host never sees. We make them all follow the pointer.
"""

import contextlib
import re
from functools import partial

from tofrom.abi.libraries import REFERENCE_SUFFIX, UNIFIED_SHARED_MEMORY
from tofrom.toolchain.faults import entries
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.redirection import redirect, users_of
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.requirements import requirements_in_source
from tofrom.toolchain.side import DeviceNotes, Repair

_OF_MODULE = re.compile(rf"_QM[^A-Z]+E([^A-Z]+?)({REFERENCE_SUFFIX})?")


def follow_references(module: Module, front_end: FrontEnd, notes: DeviceNotes) -> None:
    """On the device's side."""
    unlinked = set(entries.unlinked_variables(module))
    misused = {
        variable: (match[1], uses[0])
        for variable in module.globals()
        if (match := _OF_MODULE.fullmatch(variable.name)) and not variable.is_constant_global
        if bool(match[2]) == (variable.name in unlinked)
        if (uses := [each for each in users_of(variable) if each.opcode])
    }
    if not misused or not requirements_in_source(front_end) & UNIFIED_SHARED_MEMORY:
        return
    with contextlib.closing(Builder(module)) as builder:
        # The pointers come first, while all their uses are still the wrong ones.
        for variable in sorted(misused, key=lambda each: each.name not in unlinked):
            name, use = misused[variable]
            notes.repairs.append(Repair("unified-global", name, use.file, use.line))
            notes.referenced.append(variable.name.removesuffix(REFERENCE_SUFFIX))
            reference = _reference_to(module, notes.referenced[-1], module.null)
            redirect(builder, variable, partial(builder.load, module.pointer_type, reference))


def add_references(module: Module, release: int, notes: DeviceNotes) -> None:
    """On the host's side, where each pointer has the variable's address."""
    for name in notes.referenced:
        if not module.variable(name + REFERENCE_SUFFIX) and (variable := module.variable(name)):
            reference = _reference_to(module, name, variable)
            entries.add_variable(module, release, reference.name, reference)


def _reference_to(module: Module, name: str, value: Value) -> Value:
    symbol = name + REFERENCE_SUFFIX
    return module.variable(symbol) or module.add_global(symbol, value, Linkage.WEAK_ANY)
