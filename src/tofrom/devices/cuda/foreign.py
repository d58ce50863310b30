"""A stream that the program shares with CUDA libraries, through an interop object."""

from __future__ import annotations

from typing import Final

from tofrom.devices.cuda.streams import Context, Stream
from tofrom.devices.device import ForeignQueue

# The numbers of OpenMP's Additional Definitions.
_CUDA: Final = 1
_NVIDIA: Final = 11


class ForeignStream(ForeignQueue):
    def __init__(self, context: Context, number: int) -> None:
        context.enter()
        self._context = context
        self._stream = Stream(context.driver)
        self.properties = {
            "fr_id": _CUDA,
            "fr_name": b"cuda",
            "vendor": _NVIDIA,
            "vendor_name": b"nvidia",
            "device_num": number,
            "device": number,
            "device_context": context.address,
            "targetsync": self._stream.address,
        }

    def wait(self) -> None:
        self._context.enter()
        self._context.wait_unlocked(self._stream)

    def close(self) -> None:
        driver = self._context.driver
        driver.check("destroy a stream", driver.api.cuStreamDestroy(self._stream.handle))
