"""Starting a device when it is first used, and giving it the libraries' kernels and globals."""

from __future__ import annotations

from tofrom.abi.libraries import REFERENCE_SUFFIX, UNIFIED_SHARED_MEMORY, Image, Library, Symbol
from tofrom.abi.modules import loaded_modules
from tofrom.devices.device import Device, LoadedImage
from tofrom.devices.events import Event
from tofrom.errors import UnsupportedError
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.items import POINTER_SIZE, Directive, Name
from tofrom.native.bridge import read_word
from tofrom.runtime.environment import Environment
from tofrom.runtime.state import Runtime

_DECLARATION = Directive("declare target")
_MACHINES = {62: "x86-64", 183: "AArch64", 21: "POWER", 190: "NVIDIA GPUs", 224: "AMD GPUs"}


def requires_unified_memory(runtime: Runtime) -> bool:
    bits = [library.requirements for library in runtime.libraries.values()]
    bits += [module.requirements for module in loaded_modules()]
    return any(each & UNIFIED_SHARED_MEMORY for each in bits)


def make_ready(runtime: Runtime, number: int) -> Environment:
    unified = requires_unified_memory(runtime)
    environment = runtime.environments[number]
    if environment is None:
        device = _open_device(runtime, number, unified)
        environment = Environment(device, unified, runtime.options.attach_conflict)
        environment.observers = runtime.observers
        runtime.environments[number] = environment
    if unified and not environment.table.unified:
        raise UnsupportedError(
            "a library that requires unified_shared_memory was loaded after the device had "
            "started without it; put the `requires` directive in every file that offloads"
        )
    for library in list(runtime.libraries.values()):
        if library.descriptor not in environment.images:
            _load(environment, library)
    return environment


def _open_device(runtime: Runtime, number: int, unified: bool) -> Device:
    from tofrom.runtime.observers import is_checked

    def on_event(event: Event) -> int:
        from tofrom.runtime.events import answer

        return answer(runtime.environments[number], event)

    if runtime.options.device == "cuda":
        from tofrom.devices.cuda.device import CudaDevice
        from tofrom.runtime.reporting import find_packages

        find_packages()
        return CudaDevice(number, len(runtime.environments), on_event, unified)
    if unified:
        from tofrom.devices.unified import UnifiedDevice

        return UnifiedDevice(number, on_event, is_checked(runtime))
    from tofrom.devices.emulated import EmulatedDevice

    return EmulatedDevice(number, len(runtime.environments), on_event, is_checked(runtime))


def _load(environment: Environment, library: Library) -> None:
    device = environment.device
    image = next(filter(device.accepts, library.images), None)
    if image is None and library.images:
        raise UnsupportedError(_describe_foreign(library.images, device))
    loaded = None if image is None else device.load(image)
    environment.images[library.descriptor] = loaded
    environment.declared[library.descriptor] = []
    if loaded is None:
        return
    for symbol in library.kernels:
        if kernel := device.find_kernel(loaded, symbol.name):
            environment.kernels[symbol.address] = kernel
    for symbol in library.variables:
        _declare_variable(environment, library, loaded, symbol)
    for symbol in library.functions:
        _declare_function(environment, library, loaded, symbol)
    device.flush()


def _describe_foreign(images: list[Image], device: Device) -> str:
    machines = {_MACHINES.get(image.machine, "another architecture") for image in images}
    return (
        f"the program's kernels were built for {' and '.join(sorted(machines))}, which this "
        f"device cannot run; {device.advise_on_building()}"
    )


def _declare_variable(
    environment: Environment, library: Library, image: LoadedImage, symbol: Symbol
) -> None:
    if environment.device.find_variable(image, f"{symbol.name}_tofrom_team_local"):
        from tofrom.runtime.team_locals import TeamLocalGuard

        environment.observers.append(TeamLocalGuard(environment, library.descriptor, symbol))
        return
    address = environment.device.find_variable(image, symbol.name)
    if address == 0:
        return
    _declare(environment, library, symbol, address)
    if environment.table.unified and symbol.name.endswith(REFERENCE_SUFFIX):
        _share_global(environment, library, symbol, address)


def _share_global(
    environment: Environment, library: Library, reference: Symbol, device_reference: int
) -> None:
    """Rule 5: the compiler passes only a pointer to the global, so we supply its size."""
    from tofrom.check.extents import global_at

    address = read_word(reference.address)
    environment.device.write_word(device_reference, address)
    if found := global_at(address, or_symbol=True):
        _declare(environment, library, found, None)


def _declare_function(
    environment: Environment, library: Library, image: LoadedImage, symbol: Symbol
) -> None:
    """The image's symbol holds the device function's address."""
    from tofrom.native.bridge import address_of

    holder = environment.device.find_variable(image, symbol.name)
    if twin := environment.device.find_variable(image, f"{symbol.name}_tofrom_host"):
        environment.device.write_word(twin, symbol.address)  # a GPU translates calls itself
    if holder:
        value = bytearray(POINTER_SIZE)
        environment.device.copy_out(address_of(value), holder, POINTER_SIZE)
        environment.device.flush()
        function = int.from_bytes(value, "little")
        environment.functions[symbol.address] = function
        _declare(environment, library, Symbol(symbol.name, symbol.address, 1), function)


def _declare(
    environment: Environment, library: Library, symbol: Symbol, device_address: int | None
) -> None:
    """Without a device address, the device shares the host's storage."""
    end = symbol.address + symbol.size
    if environment.table.entries.overlapping(symbol.address, end):
        return  # several files may declare one global
    entry = Entry(symbol.address, end, symbol.address, Name(symbol.name), _DECLARATION)
    entry.reason = DECLARED
    entry.separate = device_address is not None
    entry.device = device_address or symbol.address
    environment.declared[library.descriptor].append(entry)
    environment.add_permanent(entry)


def unload(environment: Environment, library: Library) -> None:
    for entry in environment.declared.pop(library.descriptor, []):
        environment.remove_permanent(entry)
    for symbol in library.kernels:
        environment.kernels.pop(symbol.address, None)
    for symbol in library.functions:
        environment.functions.pop(symbol.address, None)
    image = environment.images.pop(library.descriptor, None)
    if image is not None and not any(
        launch.kernel.image is image for launch in environment.running
    ):
        environment.device.unload(image)
