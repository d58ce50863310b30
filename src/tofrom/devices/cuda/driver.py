"""NVIDIA's driver, through cuda-bindings. Every status goes through `check`."""

from __future__ import annotations

import importlib
from typing import Any, Final

from tofrom.errors import DeviceClosed, DeviceError

OUT_OF_MEMORY: Final = 2
SHUTTING_DOWN: Final = 4
NOT_FOUND: Final = 500
# After one of these, every call in the process fails in the same way.
KERNEL_FAULTS: Final = (700, 702, 710, 714, 715, 716, 717, 718, 719)
LIBRARY: Final = "libcuda.so.1"

_NO_GPU: Final = "--device=cuda needs an NVIDIA GPU, and there is none"
_NO_DEVICE: Final = (34, 100)  # a stub of the library, or no card


class DriverError(DeviceError):
    def __init__(self, action: str, code: int, name: str) -> None:
        super().__init__(f"the GPU's driver could not {action}: {name}")
        self.code = code
        self.name = name


class Driver:
    """`api` is the module cuda.bindings.driver, whose functions return a status and results."""

    def __init__(self) -> None:
        self.awaited_kernels = 0
        ctypes = importlib.import_module("ctypes")
        try:
            ctypes.CDLL(LIBRARY, ctypes.RTLD_GLOBAL)  # so that native.bridge can bind to it
        except OSError:
            raise DeviceError(f"{_NO_GPU}: the driver's {LIBRARY} is not installed") from None
        try:
            self.api: Any = importlib.import_module("cuda.bindings.driver")
        except ImportError:
            raise DeviceError(
                "--device=cuda needs cuda-bindings; install tofrom's `cuda` extra"
            ) from None
        try:
            started = self.api.cuInit(0)
        except RuntimeError as error:
            raise DeviceError(f"cuda-bindings cannot use this driver: {error}") from None
        if started[0] in _NO_DEVICE:
            raise DeviceError(f"{_NO_GPU}: the driver finds no card")
        self.check("start", started)

    def check(self, action: str, returned: Any) -> Any:
        """The call's last result. `action` completes "the driver could not ..."."""
        if returned[0]:
            if self.awaited_kernels and int(returned[0]) in KERNEL_FAULTS:
                raise DeviceClosed  # the kernel's own thread is about to say what happened
            raise self.describe(action, int(returned[0]))
        return returned[-1]

    def describe(self, action: str, code: int) -> DriverError:
        try:
            name = self.api.CUresult(code).name
        except ValueError:  # the driver is newer than the bindings
            name = f"error {code}"
        return DriverError(action, code, name)
