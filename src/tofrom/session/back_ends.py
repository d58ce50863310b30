"""The back ends that --device can name. Each is imported only when it is chosen."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Final

from tofrom.devices.device import Device, DeviceSettings
from tofrom.errors import DeviceError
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


@functools.cache
def start_gpu_driver() -> int:
    """The driver shuts down through `atexit`, so it must start before the program's constructors.

    Their destructors then run while it is still there. An error waits until a device is used.
    Returns the number of cards.
    """
    find_packages()
    from tofrom.devices.cuda.cards import count_cards
    from tofrom.devices.cuda.driver import Driver

    with contextlib.suppress(DeviceError):
        return count_cards(Driver())
    return 0
