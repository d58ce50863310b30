"""The routines that copy and fill device memory (OpenMP 5.2, 18.8)."""

from __future__ import annotations

import itertools
import math
from typing import Final

from tofrom.devices.device import BadAddress, Rows
from tofrom.events.environment import Environment
from tofrom.events.evidence import InvalidPointer
from tofrom.events.stream import CopyEvent, Operation, TransferEvent
from tofrom.mapping.items import DirectiveKind
from tofrom.native import calls
from tofrom.native.layout import MAX_DIMENSIONS, RECTANGLE_ROWS
from tofrom.runtime import copies
from tofrom.runtime.routines import FAILURE, SUCCESS, device_exists, is_valid, refuse
from tofrom.runtime.state import Runtime

_CHUNK: Final = 8 << 20


class _Transfer:
    """One call of a routine. An environment of None is the host."""

    def __init__(
        self, runtime: Runtime, routine: str, caller: int, to_device: int, from_device: int
    ) -> None:
        self._runtime = runtime
        self._routine = routine
        self._caller = caller
        self._to = runtime.environment(to_device)
        self._of = runtime.environment(from_device)
        self._device = from_device if self._to is None else to_device
        self._watched: Operation | None = None  # set while someone times each copy

    def fill(self, address: int, value: int, size: int) -> int:
        if not is_valid(self._runtime, self._to, address, size):
            return self._refuse(self._to, address, size)
        event = self._begin(address, None, 0, size)
        try:
            if self._to is None:
                calls.memset(address, value, size)
            elif self._watched is not None:  # OMPT knows a fill only as a copy
                pattern = bytes([value]) * size
                self._move(self._to, address, None, self._runtime.process.address_of(pattern), size)
            else:
                self._to.device.fill(address, value, size)
        except BadAddress:
            self._end(event, has_failed=True)
            return self._refuse(self._to, address, size)
        self._end(event, has_failed=False)
        return SUCCESS

    def copy(self, rows: Rows) -> int:
        size = rows.size
        if size < 0:
            return FAILURE
        for address, source in rows.pieces() if size and not self._copy_at_once(rows) else []:
            if address == 0 or source == 0:
                return FAILURE
            for environment, end in ((self._to, address), (self._of, source)):
                if not is_valid(self._runtime, environment, end, size):
                    return self._refuse(environment, end, size)
            event = self._begin(address, self._of, source, size)
            try:
                self._move(self._to, address, self._of, source, size)
            except BadAddress as error:
                self._end(event, has_failed=True)
                if address <= error.address < address + size:
                    return self._refuse(self._to, address, size)
                return self._refuse(self._of, source, size)
            self._end(event, has_failed=False)
        return SUCCESS

    def _copy_at_once(self, rows: Rows) -> bool:
        """False wherever anything is amiss, which copying row by row then explains."""
        to, of = self._to, self._of
        environment = to or of
        if environment is None or (to and of and to is not of) or self._runtime.subscribers:
            return False
        for side, first, pitch in (
            (to, rows.address, rows.pitch),
            (of, rows.source, rows.source_pitch),
        ):
            extent = pitch * (rows.count - 1) + rows.size
            if first == 0 or extent <= 0 or not is_valid(self._runtime, side, first, extent):
                return False
        try:
            return environment.device.copy_rows(rows, of is not None, to is not None)
        except BadAddress:
            return False

    def _move(
        self, to: Environment | None, address: int, of: Environment | None, source: int, size: int
    ) -> None:
        if to is not None and of is not None:
            buffer = bytearray(min(size, _CHUNK))
            between = self._runtime.process.address_of(buffer)
            for done in range(0, size, _CHUNK):
                self._move(None, between, of, source + done, min(size - done, _CHUNK))
                self._move(to, address + done, None, between, min(size - done, _CHUNK))
        elif self._watched is not None and (environment := to or of):
            ends = (source, address) if to is None else (address, source)
            event = CopyEvent(self._watched, environment, *ends, size, to is not None)
            copies.make(self._runtime, event)
        elif (environment := to or of) and self._may_unlock(environment, size):
            ends = (source, address) if to is None else (address, source)
            environment.device.copy_unlocked(*ends, size, to is not None)
        elif to is not None:
            to.device.copy_in(address, source, size)
            to.device.flush()
        elif of is not None:
            of.device.copy_out(address, source, size)
            of.device.flush()
        elif fault := calls.copy_slowly(address, source, size):
            raise BadAddress(fault - 1)

    def _may_unlock(self, environment: Environment, size: int) -> bool:
        return size >= environment.device.least_unlocked_copy and not self._runtime.subscribers

    def _begin(
        self, address: int, of: Environment | None, source: int, size: int
    ) -> TransferEvent | None:
        runtime = self._runtime
        if not runtime.subscribers:
            return None
        directive = runtime.decoder.names.directive_at(DirectiveKind.COPY, self._caller, 0)
        operation = runtime.new_operation(directive, self._device, 0)
        self._watched = operation if runtime.copy_watchers else None
        event = TransferEvent(operation, self._to, address, of, source, size)
        for subscriber in runtime.subscribers:
            subscriber.transfer_began(event)
        return event

    def _end(self, event: TransferEvent | None, *, has_failed: bool) -> None:
        if event is not None:
            event.has_failed = has_failed
            for subscriber in self._runtime.subscribers:
                subscriber.transfer_ended(event)
            self._runtime.report_evidence()

    def _refuse(self, environment: Environment | None, address: int, size: int) -> int:
        evidence = InvalidPointer(self._routine, self._caller, environment, address, size)
        return refuse(self._runtime, evidence)


def omp_target_memset(
    runtime: Runtime, caller: int, address: int, value: int, size: int, device: int
) -> int:
    if address == 0 or size <= 0 or not device_exists(runtime, device):
        return FAILURE
    return _Transfer(runtime, "omp_target_memset", caller, device, device).fill(
        address, value, size
    )


def omp_target_memcpy(
    runtime: Runtime,
    caller: int,
    address: int,
    source: int,
    size: int,
    to_device: int,
    from_device: int,
) -> int:
    if not (device_exists(runtime, to_device) and device_exists(runtime, from_device)):
        return FAILURE
    transfer = _Transfer(runtime, "omp_target_memcpy", caller, to_device, from_device)
    return transfer.copy(Rows(address, size, source, size, size, 1))


def omp_target_memcpy_rect(
    runtime: Runtime,
    caller: int,
    address: int,
    source: int,
    element_size: int,
    to_device: int,
    from_device: int,
    dimensions: int,
    shape: int,
) -> int:
    if not (device_exists(runtime, to_device) and device_exists(runtime, from_device)):
        return FAILURE
    volume, to_offsets, from_offsets, to_extents, from_extents = (
        runtime.process.read_words(shape + 8 * MAX_DIMENSIONS * row, dimensions)
        for row in range(RECTANGLE_ROWS)
    )

    count = volume[-2] if dimensions > 1 else 1

    def planes(first: int, offsets: list[int], extents: list[int]) -> list[tuple[int, int]]:
        """The first address of each, and the pitch of its rows."""
        strides = [element_size * math.prod(extents[n + 1 :]) for n in range(dimensions)]
        lengths = [*volume[:-2], 1, 1][:dimensions]
        steps = [
            [(offset + n) * stride for n in range(length)]
            for offset, length, stride in zip(offsets, lengths, strides, strict=True)
        ]
        return [(first + sum(at), element_size * extents[-1]) for at in itertools.product(*steps)]

    transfer = _Transfer(runtime, "omp_target_memcpy_rect", caller, to_device, from_device)
    to, of = planes(address, to_offsets, to_extents), planes(source, from_offsets, from_extents)
    for target, origin in zip(to, of, strict=True) if count > 0 else ():
        if transfer.copy(Rows(*target, *origin, volume[-1] * element_size, count)) != SUCCESS:
            return FAILURE
    return SUCCESS
