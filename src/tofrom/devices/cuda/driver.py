"""NVIDIA's driver, through cuda-bindings. Every status goes through `check`."""

from __future__ import annotations

import importlib
from typing import Any, Final

from tofrom.errors import DeviceError

OUT_OF_MEMORY: Final = 2
SHUTTING_DOWN: Final = 4
NOT_FOUND: Final = 500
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
            raise self.failure(action, int(returned[0]))
        return returned[-1]

    def failure(self, action: str, code: int) -> DriverError:
        try:
            name = self.api.CUresult(code).name
        except ValueError:  # the driver is newer than the bindings
            name = f"error {code}"
        return DriverError(action, code, name)
