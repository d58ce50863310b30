"""The repairs of one side's IR, in their order. Each recognises its fault, not a release."""

from tofrom.toolchain.faults import (
    broadcasts,
    by_value,
    components,
    dependences,
    device_pointers,
    host_teams,
    last_values,
    mappers,
    optionals,
    privates,
    schedules,
    sections,
    statics,
    strided_starts,
    tasks,
    teams,
    unified_globals,
    unused_mappers,
    worksharing,
)
from tofrom.toolchain.faults import notes as table
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.side import KERNEL_PREFIX, DeviceNotes


def repair_device(module: Module, front_end: FrontEnd, notes: DeviceNotes) -> None:
    host_ir, is_flang = front_end.job.host_ir, front_end.job.is_flang
    if is_flang:
        tasks.refuse_dangling_arrays(module, front_end.job.input)
        schedules.pass_to_runtime(module, notes)
        notes.repairs += worksharing.add_barriers(module, front_end)
    if not host_ir:
        return
    if is_flang:
        notes.repairs += broadcasts.call_runtime(module, host_ir)
        unified_globals.follow_references(module, front_end, notes)
    if is_flang and any(each.name.startswith(KERNEL_PREFIX) for each in module.definitions()):
        notes.by_address = by_value.take_by_address(
            module, module.read_beside(host_ir), front_end.source
        )
        optionals.restore_absence(module)
        notes.repairs += teams.reductions_inside_teams(front_end.source)
        notes.repairs += teams.array_reductions(front_end.source)
        notes.repairs += teams.idle_reductions(front_end.source)
    notes.exported = statics.export(module, host_ir, fortran=is_flang)


def repair_host(
    module: Module, front_end: FrontEnd, release: int, notes: DeviceNotes, *, follow_pointers: bool
) -> None:
    repairs = [*notes.repairs, *statics.add_entries(module, release, notes.exported)]
    if front_end.job.is_flang:
        dependences.hand_on(module)
        components.restore_names(module, repairs)
        privates.make_private(module, repairs)
        repairs += by_value.pass_by_address(module, notes.by_address)
        host_teams.repair(module)
        unified_globals.add_references(module, release, notes)
    repairs += statics.keep_constants(module)
    if front_end.job.is_flang:
        repairs += device_pointers.repair(module)
        _repair_fortran_data(module, front_end, follow_pointers)
    else:
        strided_starts.repair(module)
        repairs = last_values.those_that_matter(module, front_end, repairs)
    table.add(module, repairs)


def _repair_fortran_data(module: Module, front_end: FrontEnd, follow_pointers: bool) -> None:
    text, declarations = unused_mappers.declared_in(module, front_end)
    sections.pass_descriptors(module)
    mappers.repair(module, follow_pointers=follow_pointers)
    optionals.pass_absence(module)
    if declarations:
        unused_mappers.add_code(module, front_end, text, declarations)
