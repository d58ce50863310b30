"""Running a `target` region: map, pass parameters, run, unmap."""

from __future__ import annotations

from typing import Final

from tofrom.abi.arguments import LITERAL, PRIVATE
from tofrom.devices.arena import Allocation
from tofrom.devices.device import DeviceFull, Grid
from tofrom.errors import DeviceError, TofromError, UnsupportedError
from tofrom.events.environment import Environment, Launch
from tofrom.events.stream import CopyEvent, KernelEvent, StorageEvent, TransferEvent
from tofrom.mapping.items import POINTER_SIZE, TO, AttachRequest, DirectiveKind, Item
from tofrom.native import calls
from tofrom.native.layout import TALLY_LAUNCHES
from tofrom.runtime import copies, deferred
from tofrom.runtime.constructs import device_base
from tofrom.runtime.state import Runtime
from tofrom.runtime.steps import Execution
from tofrom.runtime.storage import allocate

_RUN_ON_HOST: Final = 1
# Offsets in LLVM's record of a kernel's arguments.
_ARRAYS: Final = 8
_TRIP_COUNT: Final = 56
_FLAGS: Final = 64
_TEAM_MEMORY: Final = 96
_NOWAIT: Final = 1


def launch(
    runtime: Runtime,
    caller: int,
    ident: int,
    device: int,
    task: int,
    teams: int,
    threads: int,
    identifier: int,
    record: int,
) -> int:
    environment = runtime.environment(device)
    if environment is None:
        return _RUN_ON_HOST
    kernel = environment.kernels.get(identifier)
    if kernel is None:
        raise _no_device_code(environment).at(caller)
    process = runtime.process
    header = process.read_word(record)
    version = header & 0xFFFFFFFF
    if version != 3 and version != 5:
        raise UnsupportedError(
            f"kernel arguments of version {version} are unknown; use LLVM 19 to 23"
        )
    arguments = runtime.decoder.arguments(
        DirectiveKind.TARGET, caller, ident, record + _ARRAYS, header >> 32
    )
    arguments.directive.kernel = kernel.name
    arguments.running = True
    calls.count(TALLY_LAUNCHES, 1)
    if not kernel.has_run:
        kernel.has_run = True
        runtime.services.first_launch(kernel, arguments.directive)
    execution = Execution(runtime, environment, arguments)
    execution.begin(task)
    runtime.launches += 1
    tag = runtime.launches
    running = Launch(kernel, arguments, execution.enter(), tag)
    if arguments.privates:
        _make_privates(execution, running)
    running.parameters = _parameters(environment, running)
    runtime.report_evidence()
    grid = Grid(teams, threads, process.read_word(record + _TRIP_COUNT), version, tag)
    grid.team_memory = process.read_word(record + _TEAM_MEMORY) & 0xFFFFFFFF
    if environment.table.deferred:
        nowait = process.read_word(record + _FLAGS) & _NOWAIT != 0
        attachments = deferred.attach(runtime, environment, arguments.directive, nowait)
        _run(execution, running, grid)
        deferred.detach(runtime, attachments)
    else:
        _run(execution, running, grid)
    execution.finish(running.plan)
    if arguments.privates:
        _free_privates(execution, running)
    execution.end()
    arguments.running = False
    return 0


def _no_device_code(environment: Environment) -> TofromError:
    return DeviceError(environment.device.explain_missing_kernel())


def _run(execution: Execution, running: Launch, grid: Grid) -> None:
    environment, subscribers = execution.environment, execution.runtime.subscribers
    within = execution.event
    event = None if within is None else KernelEvent(within, running, grid.teams)
    if event is not None:
        for subscriber in subscribers:
            subscriber.kernel_began(event)
        grid.style = running.style
    environment.running.append(running)
    environment.device.launch(running.kernel, running.parameters, grid)
    if event is not None:
        for subscriber in subscribers:
            subscriber.kernel_ended(event)
    environment.running.remove(running)


def _parameters(environment: Environment, running: Launch) -> list[int]:
    values: list[int] = []
    for item in running.arguments.parameters:
        if item.flags & LITERAL:
            values.append(item.base)
        elif item.flags & PRIVATE and item.size > 0:
            values.append(running.privates[item].address - (item.begin - item.base))
        else:
            values.append(device_base(environment, running.plan, item))
    return values


def _make_privates(execution: Execution, running: Launch) -> None:
    """Storage for this launch alone, outside the table."""
    environment, within = execution.environment, execution.event
    for item in running.arguments.privates:
        try:
            copy = allocate(environment.device, item.size, item.begin, item.base)
        except DeviceFull as full:
            raise execution.fatal(full) from None
        copy.allocated_by = running.arguments.directive
        running.privates[item] = copy
        if within is not None:
            for subscriber in execution.runtime.subscribers:
                subscriber.allocated(StorageEvent(within.operation, environment, copy, item.begin))
    for item, copy in running.privates.items():
        if item.flags & TO:
            _fill_private(execution, running, item, copy)
    environment.device.flush()


def _fill_private(execution: Execution, running: Launch, item: Item, copy: Allocation) -> None:
    environment, within = execution.environment, execution.event
    event = None
    if within is not None:
        event = TransferEvent(
            within.operation, environment, copy.address, None, item.begin, item.size
        )
        for subscriber in execution.runtime.subscribers:
            subscriber.transfer_began(event)
    _copy_in(execution, copy.address, item.begin, item.size)
    for request in running.arguments.private_requests:
        offset = request.pointer - item.begin
        is_inside = 0 <= offset <= item.size - POINTER_SIZE
        if is_inside and (address := _target_on_device(environment, running, request)):
            _write_word(execution, copy.address + offset, address)
    if event is not None:
        for subscriber in execution.runtime.subscribers:
            subscriber.transfer_ended(event)


def _target_on_device(environment: Environment, running: Launch, request: AttachRequest) -> int:
    """A private lambda or descriptor points to the device's data, if there is any."""
    if request.item is not None:
        return running.privates[request.item].address
    entry = environment.table.match(request.pointee)
    return 0 if entry is None else entry.translate(request.value)


def _copy_in(execution: Execution, address: int, host: int, size: int) -> None:
    environment, within = execution.environment, execution.event
    if within is not None and execution.runtime.copy_watchers:
        event = CopyEvent(within.operation, environment, address, host, size, True)
        copies.make(execution.runtime, event)
    else:
        environment.device.copy_in(address, host, size)


def _write_word(execution: Execution, address: int, value: int) -> None:
    runtime = execution.runtime
    if runtime.copy_watchers:
        word = bytearray(value.to_bytes(POINTER_SIZE, "little", signed=True))
        _copy_in(execution, address, runtime.process.address_of(word), POINTER_SIZE)
        word.clear()  # compiled code frees a local after its last use
    else:
        execution.environment.device.write_word(address, value)


def _free_privates(execution: Execution, running: Launch) -> None:
    environment, within = execution.environment, execution.event
    for copy in running.privates.values():
        copy.freed_by = running.arguments.directive
        if within is not None:
            for subscriber in execution.runtime.subscribers:
                subscriber.freed(StorageEvent(within.operation, environment, copy))
        environment.device.free(copy)
