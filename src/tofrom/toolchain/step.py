"""What we do to each translation unit's IR, between the front end and the optimiser."""

import functools

from tofrom.errors import TofromError
from tofrom.native.layout import MODULE_CHECKED, MODULE_DEVICE
from tofrom.toolchain import (
    extensions,
    flang_loops,
    flang_names,
    kernel_loops,
    module_record,
    mpi_calls,
    private_arrays,
    regions,
    team_locals,
)
from tofrom.toolchain.faults import global_sections, ignored, sections, steps, strings
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.instrument import characters, instrument, nowait, scalars
from tofrom.toolchain.instrument.trip_counts import drop_costly_trip_counts
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module, edit_module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.llvm import Llvm
from tofrom.toolchain.requirements import requirements_in_source
from tofrom.toolchain.side import DeviceNotes, Side, WrittenScalars
from tofrom.toolchain.team_declarations import team_declarations

_ASYNCHRONOUS = 2


def rewrite(llvm: Llvm, front_end: FrontEnd, side: Side, notes: DeviceNotes) -> None:
    """Change the bitcode that the front end wrote, in place."""
    path = front_end.job.output
    with edit_module(llvm.library, path) as module:
        if side.device:
            return _rewrite_device(module, llvm, front_end, side, notes)
        lost, suspects = sections.find(module, front_end), global_sections.find(module, front_end)
        string_arrays = strings.find(module, front_end)
        if not (lost or suspects or string_arrays):
            if side.fortran:
                sections.refuse_unrepaired(module, front_end.job.input)
            return _rewrite_host(module, llvm, front_end, side, notes)
        notes.repairs += sections.misplaced_repairs(module) if side.fortran else []
    markers = [*global_sections.edits(suspects), *strings.edits(string_arrays)]
    sections.compile_again(front_end, lost, markers)
    with edit_module(llvm.library, path) as module:
        if side.fortran:
            sections.refuse_unrepaired(module, front_end.job.input)
        notes.repairs += global_sections.restore_starts(module, suspects)
        strings.repair(module, string_arrays)
        sections.mark_placeholders(module, lost, fortran=side.fortran)
        return _rewrite_host(module, llvm, front_end, side, notes)


def _rewrite_host(
    module: Module, llvm: Llvm, front_end: FrontEnd, side: Side, notes: DeviceNotes
) -> None:
    variables = module_record.user_globals(module)
    requirements = module_record.requirements(module, lambda: requirements_in_source(front_end))
    regions.mark(module)
    steps.repair_host(module, front_end, llvm.release, notes, follow_pointers=side.follows_pointers)
    _complete(module, llvm, side, requirements, variables)
    drop_costly_trip_counts(module)
    if side.fortran:
        flang_names.keep(module)
    if side.checked and not notes.may_wait_for_host:
        nowait.mark_offloading_tasks(module)
    if side.checked:
        private_arrays.mark(module, front_end.job.input)
        _add_checks(module, side, notes.written)
    if not notes.may_wait_for_host:
        nowait.run_at_once(module)


def _rewrite_device(
    module: Module, llvm: Llvm, front_end: FrontEnd, side: Side, notes: DeviceNotes
) -> None:
    if not side.fortran:
        extensions.refuse_when_reached(module, front_end)
        of_teams = team_locals.find(module, front_end, notes.repairs)
        notes.team_locals = [each.name for each in of_teams]
        team_locals.give_to_teams(module, of_teams)
    if front_end.job.host_ir:
        notes.warnings += ignored.find(module, front_end, llvm.release)
    steps.repair_device(module, front_end, notes)
    notes.may_wait_for_host = nowait.may_wait_for_host(module)
    if side.checked:
        of_teams_by_name = functools.cache(lambda: _names_of_team_globals(front_end, side))
        notes.written.update(scalars.flag_writes(module, lambda name: name in of_teams_by_name()))
    _complete(module, llvm, side, 0, [])
    kernel_loops.announce(module, front_end)
    if side.fortran:
        flang_loops.run_in_blocks(module)
    if side.checked:
        _add_checks(module, side, notes.written)


def _names_of_team_globals(front_end: FrontEnd, side: Side) -> set[str]:
    return set() if side.fortran else {each.name for each in team_declarations(front_end.source)}


def _complete(
    module: Module, llvm: Llvm, side: Side, requirements: int, variables: list[Value]
) -> None:
    if side.fortran:
        mpi_calls.complete(module)
    if side.fortran and llvm.release >= 22:
        _link_flush(module)
    flags = MODULE_CHECKED * side.checked | MODULE_DEVICE * side.device
    module_record.add(module, flags, requirements, variables)
    for function in module.definitions():  # a finding's stack is unwound from any instruction
        module.add_attribute(function, "uwtable", _ASYNCHRONOUS)


def _link_flush(module: Module) -> None:
    """Take from Flang's archive the function that keeps both sides' output in order."""
    if any(found.name.startswith("_FortranAioBeginExternal") for found in module.functions()):
        flush = module.declare("_FortranAFlush", module.void_type, [module.integer_type(32)])
        module.add_global("__tofrom_flush", flush, Linkage.WEAK_ODR)


def _add_checks(module: Module, side: Side, written: WrittenScalars) -> None:
    if side.fortran:
        characters.load_as_numbers(module)
    instrument(module, side, written)
    if defect := module.first_defect():
        raise TofromError(
            f"adding checks left invalid IR ({defect}); please report it, "
            "and build this file with --no-check"
        )
