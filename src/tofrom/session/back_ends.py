"""The back ends that --device can name. Each is imported only when it is chosen."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from tofrom.devices.device import Device, DeviceSettings
from tofrom.session.packages import find_packages


def _open_emulated(settings: DeviceSettings) -> Device:
    if settings.unified:
        from tofrom.devices.unified import UnifiedDevice

        return UnifiedDevice(settings)
    from tofrom.devices.emulated import EmulatedDevice

    return EmulatedDevice(settings)


def _open_cuda(settings: DeviceSettings) -> Device:
    from tofrom.devices.cuda.device import CudaDevice

    find_packages()
    return CudaDevice(settings)


BACK_ENDS: Final[dict[str, Callable[[DeviceSettings], Device]]] = {
    "emulated": _open_emulated,
    "cuda": _open_cuda,
}
