"""Repairs of what the compilers emit. Each recognises its fault in the IR, not by a release.

report/compiler_faults.py lists them, together with the faults that are only attributed.
"""

from tofrom.toolchain.faults import (
    characters,
    device_pointers,
    host_teams,
    mappers,
    optionals,
    sections,
    statics,
    strided_starts,
    unused_mappers,
    worksharing,
)
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.side import KERNEL_PREFIX, DeviceNotes


def repair_device(
    module: Module, source: str, host_ir: str, notes: DeviceNotes, *, fortran: bool
) -> None:
    if fortran:
        worksharing.repair(module, source)
    if not host_ir:
        return
    if fortran and any(each.name.startswith(KERNEL_PREFIX) for each in module.definitions()):
        notes.assigned_characters |= characters.take_by_address(module, module.read_beside(host_ir))
        optionals.restore_absence(module)
    notes.exported = statics.export(module, host_ir, fortran=fortran)


def repair_host(
    module: Module,
    front_end: FrontEnd,
    release: int,
    notes: DeviceNotes,
    *,
    follow_pointers: bool,
) -> None:
    statics.add_entries(module, release, notes.exported)
    if front_end.job.is_flang:
        characters.pass_by_address(module, notes.assigned_characters)
        host_teams.repair(module)
    statics.keep_constants(module)
    if not front_end.job.is_flang:
        strided_starts.repair(module)
        return
    text, declarations = unused_mappers.declared_in(module, front_end)
    sections.pass_descriptors(module)
    device_pointers.repair(module)
    mappers.repair(module, follow_pointers=follow_pointers)
    optionals.pass_absence(module)
    if declarations:
        unused_mappers.add_code(module, front_end, text, declarations)
