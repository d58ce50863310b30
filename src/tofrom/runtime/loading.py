"""Giving a device the kernels and globals of the program's libraries, and taking them away."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Final

from tofrom.abi.libraries import REFERENCE_SUFFIX, Image, Library, Symbol
from tofrom.abi.marks import STATIC_SUFFIX
from tofrom.devices.device import Device, LoadedImage
from tofrom.errors import UnsupportedError
from tofrom.events.environment import Environment, LoadedLibrary
from tofrom.events.stream import ImageEvent
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.items import POINTER_SIZE, Directive, DirectiveKind, Name
from tofrom.mapping.table import Table
from tofrom.native.layout import HOST_ADDRESS_SUFFIX, TEAM_LOCAL_SUFFIX
from tofrom.runtime.state import Runtime
from tofrom.runtime.storage import DeviceAllocator, add_permanent, remove_permanent

_DECLARATION: Final = Directive(DirectiveKind.DECLARE)
_MACHINES: Final = {62: "x86-64", 183: "AArch64", 21: "POWER", 190: "NVIDIA GPUs", 224: "AMD GPUs"}


def new_environment(runtime: Runtime, device: Device, unified: bool) -> Environment:
    forced = os.environ.get("LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS", "").strip().lower()
    table = Table(
        DeviceAllocator(device),
        unified=unified,
        on_conflict=runtime.options.attach_conflict,
        always_attach=forced not in ("", "0", "false", "off", "no"),
    )
    return Environment(device, table)


def load(
    runtime: Runtime,
    environment: Environment,
    library: Library,
    find_global: Callable[[int], Symbol | None],
) -> None:
    device = environment.device
    accepted = next(filter(device.accepts, library.images), None)
    if accepted is None and library.images:
        raise UnsupportedError(_describe_foreign(library.images, device))
    image = None if accepted is None else device.load(accepted)
    environment.libraries[library] = LoadedLibrary(image)
    for type_, mapper in library.mappers:
        runtime.decoder.types.add_mapper(type_, mapper)
    if image is None:
        return
    for symbol in library.kernels:
        if kernel := device.find_kernel(image, symbol.name):
            environment.kernels[symbol.address] = kernel
    for symbol in sorted(library.variables, key=_is_reference):
        if device.find_variable(image, symbol.name + TEAM_LOCAL_SUFFIX):
            environment.team_locals.append(symbol)
        elif address := device.find_variable(image, symbol.name):
            _declare(runtime, environment, library, symbol, address)
            if environment.table.unified and _is_reference(symbol):
                # Rule 5: the compiler passes only a pointer to the global, so we supply its size.
                shared = runtime.process.read_word(symbol.address)
                own = environment.table.entries.containing(shared)  # Flang may give it a copy.
                device.write_word(address, shared if own is None else own.translate(shared))
                if found := find_global(shared):
                    _declare(runtime, environment, library, found, None)
    for symbol in library.functions:
        _declare_function(runtime, environment, library, image, symbol)
    device.flush()
    for subscriber in runtime.subscribers:
        subscriber.image_loaded(ImageEvent(environment, image))


def _is_reference(symbol: Symbol) -> bool:
    return symbol.name.endswith(REFERENCE_SUFFIX)


def _describe_foreign(images: list[Image], device: Device) -> str:
    machines = {_MACHINES.get(image.machine, "another architecture") for image in images}
    return (
        f"the program's kernels were built for {' and '.join(sorted(machines))}, which this "
        f"device cannot run; {device.advise_on_building()}"
    )


def _declare_function(
    runtime: Runtime, environment: Environment, library: Library, image: LoadedImage, symbol: Symbol
) -> None:
    """The image's symbol holds the device function's address."""
    device = environment.device
    holder = device.find_variable(image, symbol.name)
    if twin := device.find_variable(image, symbol.name + HOST_ADDRESS_SUFFIX):
        device.write_word(twin, symbol.address)  # a GPU translates calls itself
    if holder:
        value = bytearray(POINTER_SIZE)
        device.copy_out(runtime.process.address_of(value), holder, POINTER_SIZE)
        device.flush()
        function = int.from_bytes(value, "little")
        environment.functions[symbol.address] = function
        _declare(runtime, environment, library, Symbol(symbol.name, symbol.address, 1), function)


def _declare(
    runtime: Runtime,
    environment: Environment,
    library: Library,
    symbol: Symbol,
    device_address: int | None,
) -> None:
    """Without a device address, the device shares the host's storage."""
    end = symbol.address + symbol.size
    if environment.table.entries.overlapping(symbol.address, end):
        return  # several files may declare one global
    name, is_static, _ = symbol.name.partition(STATIC_SUFFIX)
    name = name.replace("$", ".") if is_static else name
    entry = Entry(symbol.address, end, symbol.address, Name(name), _DECLARATION)
    entry.reason = DECLARED
    entry.separate = device_address is not None
    entry.device = device_address or symbol.address
    environment.libraries[library].declared.append(entry)
    add_permanent(runtime, environment, entry)


def unload(runtime: Runtime, environment: Environment, library: Library) -> None:
    loaded = environment.libraries.pop(library, None)
    if loaded is None:
        return
    for entry in loaded.declared:
        remove_permanent(runtime, environment, entry)
    for type_, mapper in library.mappers:
        runtime.decoder.types.remove_mapper(type_, mapper)
    for symbol in library.kernels:
        environment.kernels.pop(symbol.address, None)
    for symbol in library.functions:
        environment.functions.pop(symbol.address, None)
    others = [each for each in environment.team_locals if each not in library.variables]
    environment.team_locals[:] = others
    image = loaded.image
    if image is not None and not any(each.kernel.image is image for each in environment.running):
        environment.device.unload(image)
