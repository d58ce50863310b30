"""What libomp calls for LLVM's allocators of pinned and of shared memory."""

from __future__ import annotations

from tofrom.devices.device import Device
from tofrom.mapping.ranges import Span
from tofrom.native import calls
from tofrom.runtime.state import Runtime


def allocate_pinned(runtime: Runtime, size: int) -> int:
    """Pinning only makes copies faster, so this is ordinary host memory."""
    address = calls.malloc(size)
    if address and size:
        free_pinned(runtime, address)
        runtime.pinned.add(Span(address, address + size))
    return address


def free_pinned(runtime: Runtime, address: int) -> None:
    if pinned := runtime.pinned.containing(address):
        runtime.pinned.remove(pinned)


def allocate_shared(runtime: Runtime, size: int) -> int:
    """Memory that the host and all devices can touch, with no mapping."""
    devices = _separate_devices(runtime)
    if not devices:
        return calls.malloc(size)
    address = devices[0].allocate_shared(size, devices) if size > 0 else 0
    if address:
        runtime.shared.add(Span(address, address + size))
    return address


def free_shared(runtime: Runtime, span: Span) -> None:
    runtime.shared.remove(span)
    _separate_devices(runtime)[0].free_shared(span.begin)


def _separate_devices(runtime: Runtime) -> list[Device]:
    environments = [runtime.environment(number) for number in range(len(runtime.environments))]
    return [each.device for each in environments if each is not None and not each.table.unified]
