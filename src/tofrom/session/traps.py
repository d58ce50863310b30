"""Routing what happens in the middle of the program's own code to whoever can judge it."""

from __future__ import annotations

import os
from _thread import get_ident
from time import perf_counter
from typing import Final

from tofrom.check import own_storage
from tofrom.devices.device import LoadedImage
from tofrom.devices.traps import Trap, read_trap
from tofrom.errors import DeviceError, TofromError, UnsupportedError
from tofrom.events.environment import in_use
from tofrom.events.evidence import (
    Access,
    Crash,
    Evidence,
    Fatal,
    FreedByHost,
    HostCrash,
    NotPortable,
)
from tofrom.native import layout
from tofrom.runtime import allocators
from tofrom.runtime.state import Runtime
from tofrom.session.analyses import Analyses
from tofrom.session.reporter import Reporter

_CRASHES: Final = (
    layout.TRAP_DIED,
    layout.TRAP_SIGNAL,
    layout.TRAP_EXITED,
    layout.TRAP_HOST_FAULT,
    layout.TRAP_GPU_FAULT,
)


def device_trap(runtime: Runtime, analyses: Analyses, number: int, trap: Trap) -> int:
    return _answer(runtime, analyses, Access(runtime.environments[number], trap))


def host_trap(runtime: Runtime, analyses: Analyses, reporter: Reporter, address: int) -> int:
    """From the program's own process: the host's code, or a kernel under unified memory."""
    trap = read_trap(runtime.process, address)
    if trap.kind == layout.TRAP_HOST_CRASH:
        reporter.report_crash(HostCrash(trap))
        return layout.REPLY_GO_ON
    for environment in in_use(runtime.environments):
        if environment.table.unified and (
            any(launch.tag == trap.launch for launch in environment.running)
            or any(_holds_frame(image, trap) for image in environment.images())
        ):
            return _answer(runtime, analyses, Access(environment, trap))
    return _answer(runtime, analyses, Access(None, trap))


def _holds_frame(image: LoadedImage, trap: Trap) -> bool:
    return any(image.bias <= frame < image.end for frame in trap.frames)


def _answer(runtime: Runtime, analyses: Analyses, access: Access) -> int:
    environment, trap = access.environment, access.trap
    if trap.kind == layout.TRAP_HOST_CALL:
        return 0 if environment is None else environment.functions.get(trap.address, 0)
    if trap.kind == layout.TRAP_NO_SERVER:
        raise DeviceError(
            f"the device cannot start a thread ({os.strerror(trap.detail)}); "
            "check `ulimit -v` and `ulimit -u`"
        )
    if environment is not None:
        _refuse_unsupported(runtime, access)
    is_lendable = trap.kind == layout.TRAP_HOST_FAULT and runtime.options.device_libraries
    if is_lendable and analyses.the_libraries().stand_ins.admit(trap):
        return layout.REPLY_RETRY
    if trap.kind in (layout.TRAP_SIGNAL, layout.TRAP_EXITED):
        _own_up_to_crash(access)
    if trap.kind in (*_CRASHES, layout.TRAP_DEADLOCK):
        _report_held(runtime, analyses, access)
    if trap.kind in _CRASHES:
        raise Fatal(Crash(access))
    if trap.kind == layout.TRAP_DEADLOCK:
        from tofrom.races.evidence import Deadlock, parties_of

        raise Fatal(Deadlock(access, parties_of(runtime.process, trap)[0]))
    if analyses.checker is None:
        return layout.REPLY_MUTE
    is_host_read = environment is None and trap.kind in layout.BAD_READ_TRAPS
    if is_host_read and is_device_address(runtime, trap.address):
        return layout.REPLY_GO_ON  # the access itself is about to fault
    if analyses.pending is not None and analyses.pending.races_with_request(access):
        runtime.report_evidence()
        return layout.REPLY_GO_ON
    began = perf_counter()
    reply, evidence = _judge(runtime, analyses, access)
    if evidence is not None:
        if trap.kind not in (layout.TRAP_RACE, layout.TRAP_UNDEFINED_READ):
            _report_held(runtime, analyses, access)
        runtime.services.report([evidence])
    if access.launch is not None:
        access.launch.paused += perf_counter() - began
    return reply


def _judge(runtime: Runtime, analyses: Analyses, access: Access) -> tuple[int, Evidence | None]:
    kind, races = access.trap.kind, analyses.races
    if kind == layout.TRAP_PENDING_ACCESS:
        return analyses.the_pending().judge(access)
    if kind in own_storage.TRAPS:
        return layout.REPLY_MUTE, _own_fault(runtime, analyses, access)
    if kind == layout.TRAP_HOST_ONLY_CALL:
        return layout.REPLY_GO_ON, NotPortable(access, _name_in(runtime, access))
    if kind == layout.TRAP_LARGE_FRAME:
        return layout.REPLY_GO_ON, NotPortable(access, "")
    if races is not None and kind == layout.TRAP_RACE:
        race = races.judge(access)
        if race and access.launch and not (race.storage.allocation or race.storage.entry):
            analyses.the_held_reads().raced(access.launch)
        return layout.REPLY_GO_ON, race
    if races is not None and kind == layout.TRAP_WATCH_ENDED:
        races.watch_ended(access)
        return layout.REPLY_GO_ON, None
    assert analyses.checker is not None
    return analyses.checker.judge.judge(access)


def _own_fault(runtime: Runtime, analyses: Analyses, access: Access) -> Evidence | None:
    if access.environment is None:
        return None
    fault = own_storage.OwnFault(runtime.process, access)
    is_undefined = access.trap.kind == layout.TRAP_OWN_UNDEFINED_READ
    if is_undefined and fault.may_be_shared and access.launch:
        analyses.the_held_reads().hold(access.launch, fault)
        return None
    return fault


def _report_held(runtime: Runtime, analyses: Analyses, access: Access) -> None:
    """It came first, and may be the cause of what has happened now."""
    if analyses.held_reads and access.launch:
        runtime.services.report(analyses.held_reads.release(access.launch))


def _name_in(runtime: Runtime, access: Access) -> str:
    trap = access.trap
    name = own_storage.bytes_in_kernel(runtime.process, access, trap.address, trap.size)
    return name.decode(errors="replace")


def _refuse_unsupported(runtime: Runtime, access: Access) -> None:
    """The program may be right on a GPU, so these are no findings."""
    trap, launch = access.trap, access.launch
    if trap.kind == layout.TRAP_HOST_ROUTINE:
        name = _name_in(runtime, access)
        message = f"this kernel uses {name}, which tofrom does not offer in kernels"
    elif trap.kind == layout.TRAP_SIGNAL and runtime.pinned.containing(trap.address):
        message = (
            "this kernel touches pinned host memory directly, which the emulated device "
            "cannot reach; map it, or use llvm_omp_target_shared_mem_alloc"
        )
    else:
        return
    raise UnsupportedError(message).at(launch.arguments.directive.caller if launch else 0)


def _own_up_to_crash(access: Access) -> None:
    import signal

    from tofrom.session.culprits import place_in_runtime

    trap, launch = access.trap, access.launch
    if place := place_in_runtime(trap):
        is_signal = trap.kind == layout.TRAP_SIGNAL
        ending = signal.Signals(trap.detail).name if is_signal else f"exit status {trap.detail}"
        raise TofromError(
            f"tofrom itself failed while it ran a kernel ({ending} in {place}); "
            "this is no finding about the program, so please report it"
        ).at(launch.arguments.directive.caller if launch else 0)


def is_device_address(runtime: Runtime, address: int) -> bool:
    return any(each.device.owns(address) for each in in_use(runtime.environments))


def object_ended(
    runtime: Runtime, analyses: Analyses, caller: int, begin: int, size: int, ending: int
) -> None:
    assert analyses.checker is not None
    runtime.services.report(
        analyses.checker.lifetimes.end_object(caller, begin, begin + size, ending)
    )


def shared_freed(runtime: Runtime, analyses: Analyses, caller: int, address: int) -> bool:
    """False for memory that came from malloc, whose end the checker sees for itself."""
    span = runtime.shared.containing(address)
    if span is None:
        return False
    if analyses.checker is not None:
        size = span.end - span.begin
        object_ended(runtime, analyses, caller, span.begin, size, layout.ENDING_FREED)
    allocators.free_shared(runtime, span)
    return True


def library_call(runtime: Runtime, analyses: Analyses, handler: str, *words: int) -> object:
    result = getattr(analyses.the_libraries(), handler)(*words)
    runtime.report_evidence()
    return result


def device_memory_freed(caller: int, address: int) -> None:
    raise Fatal(FreedByHost(caller, address))


def scalar_lost(analyses: Analyses, address: int, size: int, parameter: int) -> None:
    assert analyses.checker is not None
    analyses.checker.lifetimes.lose_scalar(get_ident(), address, size, parameter)
