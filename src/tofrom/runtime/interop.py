"""Interop objects and their properties (OpenMP 5.2, 14.1 and 18.12).

A device without a foreign runtime gives omp_interop_none, as LLVM's CPU device does.
"""

from __future__ import annotations

from functools import partial
from itertools import count
from typing import Final, NamedTuple

from tofrom.devices.device import ForeignQueue
from tofrom.errors import TofromError
from tofrom.runtime.state import Runtime

_NONE: Final = 0

# omp_interop_rc_t
_NO_VALUE: Final = 1
_SUCCESS: Final = 0
_EMPTY: Final = -1
_OUT_OF_RANGE: Final = -2
_INTEGER: Final = -3  # each of these says what to ask for instead
_POINTER: Final = -4
_STRING: Final = -5
_MEANINGS: Final = {
    _NO_VALUE: b"the property has no value",
    _SUCCESS: b"success",
    _EMPTY: b"the object is omp_interop_none",
    _OUT_OF_RANGE: b"there is no such property",
    _INTEGER: b"the property is an integer; use omp_get_interop_int",
    _POINTER: b"the property is a pointer; use omp_get_interop_ptr",
    _STRING: b"the property is a string; use omp_get_interop_str",
    -6: b"another error",
}


class _Property(NamedTuple):
    name: bytes
    kind: int
    c_type: bytes


_PROPERTIES: Final = {  # by omp_interop_property_t; the C types are those of CUDA's runtime
    -1: _Property(b"fr_id", _INTEGER, b"omp_interop_fr_t"),
    -2: _Property(b"fr_name", _STRING, b"const char *"),
    -3: _Property(b"vendor", _INTEGER, b"int"),
    -4: _Property(b"vendor_name", _STRING, b"const char *"),
    -5: _Property(b"device_num", _INTEGER, b"int"),
    -6: _Property(b"platform", _POINTER, b"N/A"),
    -7: _Property(b"device", _INTEGER, b"int"),
    -8: _Property(b"device_context", _POINTER, b"CUcontext"),
    -9: _Property(b"targetsync", _POINTER, b"cudaStream_t"),
}


class Interop:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._handles = count(1)
        self._queues: dict[int, ForeignQueue] = {}
        self.integer = partial(self._get, _INTEGER)
        self.pointer = partial(self._get, _POINTER)
        self.string = partial(self._get, _STRING)

    def init(self, device: int) -> int:
        """Each object has a queue: for `init(target, targetsync)`, Clang passes only the first."""
        environment = self._runtime.environment(device)
        queue = None if environment is None else environment.device.open_foreign_queue()
        if queue is None:
            return _NONE
        handle = next(self._handles)
        self._queues[handle] = queue
        return handle

    def use(self, caller: int, handle: int) -> None:
        if handle != _NONE:
            self._queue(caller, handle).wait()

    def destroy(self, caller: int, handle: int) -> None:
        if handle != _NONE:
            queue = self._queue(caller, handle)
            del self._queues[handle]
            queue.wait()
            queue.close()

    def _get(self, kind: int, handle: int, number: int, code_address: int) -> int:
        code, value = self._look_up(kind, handle, number)
        self._runtime.process.write_words(code_address, [code])
        return self._address_of(value) if isinstance(value, bytes) else value

    def name(self, number: int) -> int:
        return self._address_of(_PROPERTIES[number].name) if number in _PROPERTIES else 0

    def type_description(self, number: int) -> int:
        return self._address_of(_PROPERTIES[number].c_type) if number in _PROPERTIES else 0

    def code_description(self, code: int) -> int:
        return self._address_of(_MEANINGS[code]) if code in _MEANINGS else 0

    def _look_up(self, kind: int, handle: int, number: int) -> tuple[int, int | bytes]:
        if handle not in self._queues:
            return _EMPTY, 0
        if number not in _PROPERTIES:
            return _OUT_OF_RANGE, 0
        value = self._queues[handle].properties.get(_PROPERTIES[number].name.decode())
        if value is None:
            return _NO_VALUE, 0
        if kind != _PROPERTIES[number].kind:
            return _PROPERTIES[number].kind, 0
        return _SUCCESS, value

    def _address_of(self, constant: bytes) -> int:
        return self._runtime.process.address_of(constant)

    def _queue(self, caller: int, handle: int) -> ForeignQueue:
        if handle not in self._queues:
            message = "this interop object was never initialised, or has been destroyed"
            raise TofromError(message).at(caller)
        return self._queues[handle]
