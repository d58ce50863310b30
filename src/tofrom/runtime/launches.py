"""Running a `target` region: map, pass parameters, run, unmap."""

from __future__ import annotations

from _thread import get_ident
from typing import Final

from tofrom.abi.arguments import LITERAL, PRIVATE, Arguments
from tofrom.abi.names import directive_at
from tofrom.abi.sites import arguments_of
from tofrom.devices.device import Grid
from tofrom.errors import DeviceError, UnsupportedError
from tofrom.mapping.items import POINTER_SIZE, TO
from tofrom.mapping.leave import finish
from tofrom.native.bridge import read_word
from tofrom.runtime.constructs import TARGET, carry_out, device_base, enter_construct
from tofrom.runtime.environment import Environment, Launch
from tofrom.runtime.state import runtime

_RUN_ON_HOST: Final = 1
_ARRAYS: Final = 8
_TRIP_COUNT: Final = 56
_FLAGS: Final = 64
_NOWAIT: Final = 1


def launch(
    caller: int, ident: int, device: int, teams: int, threads: int, identifier: int, record: int
) -> int:
    environment = runtime.environment(device)
    if environment is None:
        return _RUN_ON_HOST
    kernel = environment.kernels.get(identifier)
    if kernel is None:
        raise _no_device_code(caller)
    header = read_word(record)
    version = header & 0xFFFFFFFF
    if version != 3 and version != 5:
        raise UnsupportedError(
            f"kernel arguments of version {version} are unknown; use LLVM 19 to 23"
        )
    arguments = arguments_of(directive_at(TARGET, caller, ident), record + _ARRAYS, header >> 32)
    arguments.directive.kernel = kernel.name
    arguments.running = True
    enter_construct(environment, arguments)
    running = Launch(kernel, arguments, get_ident())
    if arguments.privates:
        _make_privates(environment, running)
    running.parameters = _parameters(environment, running)
    grid = Grid(teams, threads, read_word(record + _TRIP_COUNT), version)
    if environment.table.deferred:
        from tofrom.runtime.deferred import attached_for

        with attached_for(environment, arguments, read_word(record + _FLAGS) & _NOWAIT != 0):
            _run(environment, running, grid)
    else:
        _run(environment, running, grid)
    if arguments.privates:
        _free_privates(environment, running)
    carry_out(environment, arguments, finish(environment.table, arguments))
    arguments.running = False
    return 0


def _no_device_code(caller: int) -> DeviceError:
    from tofrom.runtime.reporting import describe_place

    if runtime.options.device == "cuda":
        where = describe_place(caller)
        return DeviceError(f"{where}this target region has no GPU code; use --offload-arch for it")
    return DeviceError(
        f"{describe_place(caller)}the compiler made no device code for this target region; "
        "if it takes a lambda, Clang may have numbered the lambdas differently on each side, "
        "which it does not do inside an inline function or a template"
    )


def _run(environment: Environment, running: Launch, grid: Grid) -> None:
    for observer in environment.observers:
        observer.before_kernel(environment, running)
    environment.running.append(running)
    environment.device.launch(running.kernel, running.parameters, grid)
    for observer in environment.observers:
        observer.after_kernel(environment, running)
    environment.running.remove(running)


def _parameters(environment: Environment, running: Launch) -> list[int]:
    values: list[int] = []
    for item in running.arguments.parameters:
        if item.flags & LITERAL:
            values.append(item.base)
        elif item.flags & PRIVATE and item.size > 0:
            values.append(running.privates[item].address - (item.begin - item.base))
        else:
            values.append(device_base(environment, item))
    return values


def _make_privates(environment: Environment, running: Launch) -> None:
    """Storage for this launch alone, outside the table."""
    arguments = running.arguments
    for item in arguments.privates:
        block = environment.allocate(item.size, item.begin, item.base, item.name.text)
        block.allocated_by = arguments.directive
        running.privates[item] = block
        for observer in environment.observers:
            observer.allocated(environment, block)
        if item.flags & TO:
            for observer in environment.observers:
                observer.before_raw_copy(None, item.begin, item.size)
            environment.device.copy_in(block.address, item.begin, item.size)
            _translate_pointers(environment, arguments, item.begin, item.size, block.address)
            for observer in environment.observers:
                observer.raw_copy(environment, block.address, None, item.begin, item.size)
    environment.device.flush()


def _translate_pointers(
    environment: Environment, arguments: Arguments, begin: int, size: int, copy: int
) -> None:
    """A private lambda or descriptor points to the device's data, where that is mapped."""
    for link in arguments.private_requests:
        if begin <= link.pointer and link.pointer + POINTER_SIZE <= begin + size:
            entry = environment.table.match(link.pointee)
            if entry is not None:
                address = copy + (link.pointer - begin)
                environment.device.write_word(address, entry.translate(link.value))


def _free_privates(environment: Environment, running: Launch) -> None:
    for block in running.privates.values():
        block.freed_by = running.arguments.directive
        for observer in environment.observers:
            observer.freed(environment, block)
        environment.device.free(block)
