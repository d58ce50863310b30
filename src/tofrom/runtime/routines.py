"""The routines that allocate and look up device memory (OpenMP 5.2, 18.8)."""

from __future__ import annotations

from typing import Final

from tofrom.events.environment import Environment, in_use
from tofrom.events.evidence import InvalidPointer
from tofrom.events.stream import StorageEvent
from tofrom.mapping.entries import ASSOCIATED, Entry
from tofrom.mapping.items import NAMELESS, DirectiveKind
from tofrom.native import calls
from tofrom.native.layout import INVALID_DEVICE
from tofrom.runtime.state import Runtime
from tofrom.runtime.storage import add_permanent, remove_permanent

SUCCESS: Final = 0
FAILURE: Final = -1
# Aligned to 256 bytes, and mid-page. Long host arrays start early in theirs; see `Arena.take`.
_MODEL_ADDRESS: Final = 2048 + 256


def device_exists(runtime: Runtime, number: int) -> bool:
    """A routine fails softly on a wrong device number, unless offloading is mandatory."""
    if runtime.is_host(number) or runtime.is_device(number):
        return True
    if runtime.offload == "mandatory" or number == INVALID_DEVICE:
        raise runtime.no_such_device(number)
    return False


def omp_target_alloc(runtime: Runtime, caller: int, size: int, device: int) -> int:
    if size <= 0 or not device_exists(runtime, device):
        return 0
    environment = runtime.environment(device)
    if environment is None:
        return calls.malloc(size)
    environment.device.expose_addresses()
    allocation = environment.device.allocate(size, _MODEL_ADDRESS, 0)
    if allocation is None:
        return 0
    directive = runtime.decoder.names.directive_at(DirectiveKind.ALLOCATE, caller, 0)
    allocation.allocated_by = directive
    if runtime.subscribers:
        event = StorageEvent(runtime.new_operation(directive, device, 0), environment, allocation)
        for subscriber in runtime.subscribers:
            subscriber.allocated(event)
    return allocation.address


def omp_target_free(runtime: Runtime, caller: int, address: int, device: int) -> None:
    if address == 0 or not device_exists(runtime, device):
        return
    environment = runtime.environment(device)
    if environment is None and _owner(runtime, address) is None:
        calls.free(address)
        return
    allocation = None if environment is None else environment.device.allocation_at(address)
    if (
        environment is None
        or allocation is None
        or not allocation.live
        or allocation.address != address
        or allocation.entry is not None
    ):
        refuse(runtime, InvalidPointer("omp_target_free", caller, environment, address, 0))
        return
    directive = runtime.decoder.names.directive_at(DirectiveKind.FREE, caller, 0)
    allocation.freed_by = directive
    if runtime.subscribers:
        event = StorageEvent(runtime.new_operation(directive, device, 0), environment, allocation)
        for subscriber in runtime.subscribers:
            subscriber.freed(event)
    environment.device.free(allocation)


def omp_target_is_present(runtime: Runtime, address: int, device: int) -> bool:
    if address == 0 or not device_exists(runtime, device):
        return False
    environment = runtime.environment(device)
    return environment is None or environment.table.entries.containing(address) is not None


def omp_get_mapped_ptr(runtime: Runtime, address: int, device: int) -> int:
    if address == 0 or not device_exists(runtime, device):
        return 0
    environment = runtime.environment(device)
    if environment is None:
        return address
    environment.device.expose_addresses()
    entry = environment.table.entries.containing(address)
    return 0 if entry is None else entry.translate(address)


def omp_target_is_accessible(runtime: Runtime, address: int, size: int, device: int) -> bool:
    if address == 0 or not device_exists(runtime, device):
        return False
    environment = runtime.environment(device)
    if shared := runtime.shared.containing(address):
        return address + size <= shared.end
    if environment is None:
        return _owner(runtime, address) is None
    allocation = environment.device.allocation_at(address)
    if allocation is not None:
        return allocation.live and allocation.holds(address, size)
    return environment.table.unified or address + size <= environment.device.lent_end(address)


def omp_target_associate_ptr(
    runtime: Runtime, caller: int, host: int, address: int, size: int, device: int
) -> int:
    environment = runtime.environment(device) if device_exists(runtime, device) else None
    if environment is None or host == 0 or address == 0 or size <= 0:
        return FAILURE
    if not is_valid(runtime, environment, address, size):
        routine = DirectiveKind.ASSOCIATE.value
        return refuse(runtime, InvalidPointer(routine, caller, environment, address, size))
    for present in environment.table.entries.overlapping(host, host + size):
        again = present.begin == host and present.device == address
        return SUCCESS if again else FAILURE
    directive = runtime.decoder.names.directive_at(DirectiveKind.ASSOCIATE, caller, 0)
    entry = Entry(host, host + size, host, NAMELESS, directive)
    entry.device = address
    entry.separate = address != host
    entry.reason = ASSOCIATED
    add_permanent(runtime, environment, entry, caller)
    return SUCCESS


def omp_target_disassociate_ptr(runtime: Runtime, caller: int, host: int, device: int) -> int:
    environment = runtime.environment(device) if device_exists(runtime, device) else None
    entry = None if environment is None else environment.table.entries.containing(host)
    if environment is None or entry is None or entry.begin != host:
        return FAILURE
    if entry.reason != ASSOCIATED or entry.hold_count:
        return FAILURE
    remove_permanent(runtime, environment, entry, caller)
    return SUCCESS


def is_valid(runtime: Runtime, environment: Environment | None, address: int, size: int) -> bool:
    """What cannot be told here, such as memory that a kernel allocated, shows when it is used."""
    allocation = None if environment is None else environment.device.allocation_at(address)
    if allocation is not None:
        return allocation.live and allocation.holds(address, size)
    if shared := runtime.shared.containing(address):
        return address + size <= shared.end
    owner = _owner(runtime, address)
    if owner is not None:
        return owner is environment
    if environment is not None and (end := environment.device.lent_end(address)):
        return address + size <= end
    is_separate = environment is not None and not environment.table.unified
    return not is_separate or runtime.process.try_read(address, 1) is None


def refuse(runtime: Runtime, evidence: InvalidPointer) -> int:
    """The routine must return straight afterwards."""
    runtime.evidence.append(evidence)
    runtime.report_evidence()
    return FAILURE


def _owner(runtime: Runtime, address: int) -> Environment | None:
    return next((each for each in in_use(runtime.environments) if each.device.owns(address)), None)
