"""The device memory routines (OpenMP 5.2, 18.8)."""

from __future__ import annotations

import functools
import itertools
import math
from typing import Final, NoReturn

from tofrom.abi.names import directive_at
from tofrom.devices.device import BadAddress
from tofrom.mapping.entries import ASSOCIATED, Entry
from tofrom.mapping.items import NAMELESS
from tofrom.native import calls
from tofrom.native.bridge import address_of, read_string, read_words
from tofrom.native.memory import try_read
from tofrom.runtime.environment import Environment
from tofrom.runtime.state import runtime

_SUCCESS: Final = 0
_FAILURE: Final = -1
_INVALID_DEVICE: Final = -2
_CHUNK: Final = 8 << 20


def _exists(number: int) -> bool:
    """A routine fails softly on a wrong device number, unless offloading is mandatory."""
    if runtime.is_host(number) or runtime.is_device(number):
        return True
    if runtime.offload == "mandatory" or number == _INVALID_DEVICE:
        raise runtime.no_such_device(number)
    return False


def omp_target_alloc(caller: int, size: int, device: int) -> int:
    if size <= 0 or not _exists(device):
        return 0
    environment = runtime.environment(device)
    if environment is None:
        return calls.malloc(size)
    environment.device.expose_addresses()
    block = environment.device.allocate(size, 256, 0)
    if block is None:
        return 0
    block.allocated_by = directive_at("omp_target_alloc", caller, 0)
    for observer in runtime.observers:
        observer.allocated(environment, block)
    return block.address


def omp_target_free(caller: int, address: int, device: int) -> None:
    if address == 0 or not _exists(device):
        return
    environment = runtime.environment(device)
    if environment is None:
        if _owner(address) is None:
            calls.free(address)
        else:
            _refuse("omp_target_free", caller, None, address, 0)
        return
    block = environment.device.block_at(address)
    if block is None or not block.live or block.address != address or block.entry is not None:
        _refuse("omp_target_free", caller, environment, address, 0)
        return
    block.freed_by = directive_at("omp_target_free", caller, 0)
    for observer in runtime.observers:
        observer.freed(environment, block)
    environment.device.free(block)


def allocate_shared(caller: int, size: int, device: int) -> int:
    """For LLVM's host and shared allocators, whose memory both sides can touch."""
    environment = runtime.environment(device) if _exists(device) else None
    if environment is not None and not environment.table.unified:
        _unsupported(
            caller, "memory that host and device share needs `requires unified_shared_memory`"
        )
    return calls.malloc(size)


def free_shared(caller: int, address: int, device: int) -> None:
    calls.free(address)


def _unsupported(caller: int, message: str) -> NoReturn:
    from tofrom.errors import UnsupportedError
    from tofrom.runtime.reporting import describe_place

    raise UnsupportedError(describe_place(caller) + message)


def omp_target_is_present(address: int, device: int) -> bool:
    return omp_get_mapped_ptr(address, device) != 0


def omp_get_mapped_ptr(address: int, device: int) -> int:
    if address == 0 or not _exists(device):
        return 0
    environment = runtime.environment(device)
    if environment is None:
        return address
    environment.device.expose_addresses()
    entry = environment.table.entries.containing(address)
    return 0 if entry is None else entry.translate(address)


def omp_target_is_accessible(address: int, size: int, device: int) -> bool:
    if address == 0 or not _exists(device):
        return False
    environment = runtime.environment(device)
    return environment is None or environment.table.unified


def omp_target_associate_ptr(caller: int, host: int, address: int, size: int, device: int) -> int:
    environment = runtime.environment(device) if _exists(device) else None
    if environment is None or host == 0 or address == 0 or size <= 0:
        return _FAILURE
    if not _is_valid("omp_target_associate_ptr", caller, environment, address, size):
        return _FAILURE
    for present in environment.table.entries.overlapping(host, host + size):
        again = present.begin == host and present.device == address
        return _SUCCESS if again else _FAILURE
    entry = Entry(
        host, host + size, host, NAMELESS, directive_at("omp_target_associate_ptr", caller, 0)
    )
    entry.device = address
    entry.separate = address != host
    entry.reason = ASSOCIATED
    environment.add_permanent(entry)
    return _SUCCESS


def omp_target_disassociate_ptr(host: int, device: int) -> int:
    environment = runtime.environment(device) if _exists(device) else None
    entry = None if environment is None else environment.table.entries.containing(host)
    if environment is None or entry is None or entry.begin != host or entry.reason != ASSOCIATED:
        return _FAILURE
    environment.remove_permanent(entry)
    return _SUCCESS


def omp_target_memset(caller: int, address: int, value: int, size: int, device: int) -> int:
    if address == 0 or size <= 0 or not _exists(device):
        return _FAILURE
    environment = runtime.environment(device)
    if not _is_valid("omp_target_memset", caller, environment, address, size):
        return _FAILURE
    try:
        if environment is None:
            calls.memset(address, value, size)
        else:
            environment.device.fill(address, value, size)
    except BadAddress:
        return _refuse("omp_target_memset", caller, environment, address, size)
    for observer in runtime.observers:
        observer.raw_copy(environment, address, None, 0, size)
    return _SUCCESS


def omp_target_memcpy(
    caller: int, address: int, source: int, size: int, to_device: int, from_device: int
) -> int:
    return _copy_pieces(
        "omp_target_memcpy", caller, [(address, source)], size, to_device, from_device
    )


def omp_target_memcpy_rect(
    caller: int,
    address: int,
    source: int,
    element_size: int,
    to_device: int,
    from_device: int,
    dimensions: int,
    shape: int,
    row_size: int,
) -> int:
    rows = [read_words(shape + row * row_size, dimensions) for row in range(5)]
    volume, to_offsets, from_offsets, to_extents, from_extents = rows

    def starts(first: int, offsets: list[int], extents: list[int]) -> list[int]:
        strides = [element_size * math.prod(extents[n + 1 :]) for n in range(dimensions)]
        steps = [
            [(offset + n) * stride for n in range(length)]
            for offset, length, stride in zip(offsets, [*volume[:-1], 1], strides, strict=True)
        ]
        return [first + sum(each) for each in itertools.product(*steps)]

    pieces = zip(
        starts(address, to_offsets, to_extents),
        starts(source, from_offsets, from_extents),
        strict=True,
    )
    size = volume[-1] * element_size
    return _copy_pieces(
        "omp_target_memcpy_rect", caller, list(pieces), size, to_device, from_device
    )


def _copy_pieces(
    routine: str,
    caller: int,
    pieces: list[tuple[int, int]],
    size: int,
    to_device: int,
    from_device: int,
) -> int:
    if size < 0 or not (_exists(to_device) and _exists(from_device)):
        return _FAILURE
    to, of = runtime.environment(to_device), runtime.environment(from_device)
    for address, source in pieces if size else []:
        if address == 0 or source == 0:
            return _FAILURE
        if not _is_valid(routine, caller, to, address, size):
            return _FAILURE
        if not _is_valid(routine, caller, of, source, size):
            return _FAILURE
        for observer in runtime.observers:
            observer.before_raw_copy(of, source, size)
        try:
            _copy(to, address, of, source, size)
        except BadAddress as error:
            if address - 1 <= error.address < address + size:
                return _refuse(routine, caller, to, address, size)
            return _refuse(routine, caller, of, source, size)
        for observer in runtime.observers:
            observer.raw_copy(to, address, of, source, size)
    return _SUCCESS


def _copy(
    to: Environment | None, address: int, of: Environment | None, source: int, size: int
) -> None:
    if to is not None and of is not None:
        buffer = bytearray(min(size, _CHUNK))
        for done in range(0, size, _CHUNK):
            _copy(None, address_of(buffer), of, source + done, min(size - done, _CHUNK))
            _copy(to, address + done, None, address_of(buffer), min(size - done, _CHUNK))
    elif to is not None:
        to.device.copy_in(address, source, size)
        to.device.flush()
    elif of is not None:
        of.device.copy_out(address, source, size)
        of.device.flush()
    elif fault := calls.copy_slowly(address, source, size):
        raise BadAddress(fault - 1)


def _owner(address: int) -> Environment | None:
    return next((each for each in runtime.in_use() if each.device.owns(address)), None)


def _is_valid(
    routine: str, caller: int, environment: Environment | None, address: int, size: int
) -> bool:
    """What cannot be told here, such as memory that a kernel allocated, shows when it is used."""
    block = None if environment is None else environment.device.block_at(address)
    if block is not None:
        valid = block.live and block.holds(address, size)
    else:
        owner = _owner(address)
        valid = owner is None or owner is environment
        if valid and environment is not None and owner is None and not environment.table.unified:
            valid = try_read(address, 1) is None  # or it is the host's
    if not valid:
        _refuse(routine, caller, environment, address, size)
    return valid


def _refuse(
    routine: str, caller: int, environment: Environment | None, address: int, size: int
) -> int:
    from tofrom.runtime.events import report_invalid_pointer

    report_invalid_pointer(routine, caller, environment, address, size)
    return _FAILURE


@functools.cache
def _uid(device: int) -> bytes:
    return b"HOST\0" if runtime.is_host(device) else f"{runtime.options.device}-{device}\0".encode()


def omp_get_uid_from_device(device: int) -> int:
    return address_of(_uid(device)) if runtime.is_host(device) or runtime.is_device(device) else 0


def omp_get_device_from_uid(uid: int) -> int:
    wanted = f"{read_string(uid)}\0".encode(errors="replace") if uid else b""
    numbers = range(len(runtime.environments) + 1)
    return next((number for number in numbers if _uid(number) == wanted), _INVALID_DEVICE)
