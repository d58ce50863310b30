"""GPU images: our PTX, or a cubin from a complete LLVM."""

from __future__ import annotations

import re
import struct
from typing import Any, Final

from tofrom.abi.libraries import Image
from tofrom.devices.cuda.driver import NOT_FOUND, DriverError
from tofrom.devices.cuda.streams import Context
from tofrom.devices.device import LoadedImage
from tofrom.errors import DeviceError
from tofrom.native.memory import THIS_PROCESS

_NVIDIA: Final = 190  # the ELF machine
_HEADER_SIZE: Final = 256
_PTX_TARGET: Final = re.compile(rb"^\.target sm_(\d+)", re.MULTILINE)
_SECOND_CUBIN_ABI: Final = 8
_CONSTRUCTOR: Final = re.compile(rb"__init_array_object_[\w$]+_(\d+)(?![\w$])")
_LOG_SIZE: Final = 4096


def runs_on(image: Image, capability: int) -> bool:
    header = THIS_PROCESS.try_read(image.begin, min(image.size, _HEADER_SIZE)) or b""
    if image.machine == _NVIDIA:
        flags: int = struct.unpack_from("<I", header, 48)[0]
        built_for = (flags >> 8 if header[8] >= _SECOND_CUBIN_ABI else flags) & 0xFF
        return built_for // 10 == capability // 10 and built_for <= capability
    target = _PTX_TARGET.search(header)
    return target is not None and int(target[1]) <= capability


class GpuImage(LoadedImage):
    def __init__(self, context: Context, image: Image) -> None:
        super().__init__(image, 0, 0, 0)
        self._driver = context.driver
        content = THIS_PROCESS.try_read(image.begin, image.size) or b""
        context.enter()
        self._module = self._load(content + b"\0")
        self.has_our_runtime = self.variable("__tofrom_gpu_runtime") != 0
        by_priority = {match[0].decode(): int(match[1]) for match in _CONSTRUCTOR.finditer(content)}
        # Globals that each hold the address of a C++ constructor.
        self.constructors = sorted(by_priority, key=by_priority.__getitem__)

    def _load(self, content: bytes) -> Any:
        api, log = self._driver.api, bytearray(_LOG_SIZE)
        options = api.CUjit_option
        wanted = [options.CU_JIT_ERROR_LOG_BUFFER, options.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
        try:
            returned = api.cuModuleLoadDataEx(content, len(wanted), wanted, [log, _LOG_SIZE])
            return self._driver.check("load the program's kernels", returned)
        except DriverError as error:
            reason = log.partition(b"\0")[0].decode(errors="replace").partition("\n")[0]
            raise DeviceError(f"{error} ({reason})" if reason else str(error)) from None

    def variable(self, name: str) -> int:
        """Its address, or 0."""
        status, address, _ = self._driver.api.cuModuleGetGlobal(self._module, _in_ptx(name))
        return (
            0
            if status == NOT_FOUND
            else int(self._driver.check("find a global", (status, address)))
        )

    def function(self, name: str) -> Any:
        """The driver's handle, or None."""
        returned = self._driver.api.cuModuleGetFunction(self._module, _in_ptx(name))
        return None if returned[0] == NOT_FOUND else self._driver.check("find a kernel", returned)

    def unload(self) -> None:
        self._driver.check("unload kernels", self._driver.api.cuModuleUnload(self._module))


def _in_ptx(name: str) -> bytes:
    """LLVM replaces what PTX does not allow in a name."""
    return re.sub(r"[.@<>]", "_$_", name).encode(errors="replace")
