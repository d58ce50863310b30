"""Following the calls that native/host/mpi.c hands over, from their start to their end."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from typing import Final

from tofrom.events.environment import Environment
from tofrom.events.evidence import Evidence
from tofrom.libraries.buffers import Buffer, Buffers, Snapshot, device_at
from tofrom.libraries.evidence import DeviceBufferInMpi, Use
from tofrom.libraries.mpi.arguments import Arguments, Block, read_integers
from tofrom.libraries.mpi.datatypes import Datatypes
from tofrom.libraries.mpi.library import Library, UnknownLibrary
from tofrom.libraries.mpi.requests import Operation, Requests
from tofrom.native import mpi_routines as table
from tofrom.native.access import Process
from tofrom.native.layout import DEVICE_BASE, DEVICE_SPAN, MAX_DEVICES, MPI_WORDS, WINDOW
from tofrom.native.mpi_routines import READS, ROUTINES, Routine

_WIDEST_WINDOW: Final = 256 << 20


class Mpi:
    """`buffers` is None without checks. For an unknown library, only addresses change."""

    def __init__(
        self,
        process: Process,
        environments: list[Environment | None],
        buffers: Buffers | None,
        report: Callable[[Evidence], None],
        *,
        is_gpu_aware: bool,
    ) -> None:
        self._process = process
        self._environments = environments
        self._buffers = buffers
        self._report = report
        self._is_gpu_aware = is_gpu_aware
        self._known: tuple[Library, Datatypes] | None = None
        self.requests: Requests | None = None
        self._calls: dict[int, tuple[Routine, list[int], Operation]] = {}  # by their arguments
        self._windows: dict[int, list[Snapshot]] = {}

    def found(self, symbols: int, abi_record: int) -> None:
        try:
            library = Library(self._process, symbols)
        except UnknownLibrary as unknown:
            name = f'"{unknown}"' if str(unknown) else "this program's MPI library"
            with contextlib.suppress(OSError):
                os.write(2, f"tofrom: {name} is unknown, so MPI calls go unchecked\n".encode())
            return
        abi = library.abi
        self._known = (library, Datatypes(self._process, library))
        if self._buffers is not None:
            self.requests = Requests(self._process, library, self._buffers, self._report)
        null_type = library.constant(abi.null_type)
        self._process.write_words(
            abi_record, [abi.handle_size, abi.status_size, abi.nobody, null_type]
        )

    def called(self, number: int, arguments: int, caller: int) -> int:
        """May change the arguments. Returns what `returned` takes, or 0 if that is not needed."""
        routine, words = ROUTINES[number], self._process.read_words(arguments, MPI_WORDS)
        operation = Operation(Use(f"MPI_{routine.name}", caller), routine.has_short_receive)
        passed = list(words)
        for buffer in routine.buffers:
            at = routine.position(buffer.address)
            if environment := device_at(self._environments, words[at]):
                passed[at] = words[at] + (environment.device.window_of(words[at]) or 0)
                if not buffer.type or self._known is None:
                    self._note_device_buffer(routine, operation.use, environment, words[at])
        if self._known is not None:
            self._interpret(routine, words, passed, operation)
        self._process.write_words(arguments, passed)
        if self.requests is None:
            return 0
        if routine.kind != table.PERSISTENT:
            self.requests.start(operation)
        self._calls[arguments] = (routine, words, operation)
        return arguments

    def _note_device_buffer(
        self, routine: Routine, use: Use, environment: Environment, address: int
    ) -> None:
        if not self._is_gpu_aware and routine.name not in ("Get_address", "Win_detach"):
            self._report(DeviceBufferInMpi(use, environment, address))

    def _interpret(
        self, routine: Routine, words: list[int], passed: list[int], operation: Operation
    ) -> None:
        assert self._known is not None
        library, types = self._known
        if routine.kind == table.FREES_TYPE:
            types.forget(self._handle_at(words[0]))
        elif routine.kind == table.FREES_WINDOW and self.requests is not None:
            self._synchronize(self._handle_at(words[0]), operation.use)
            self._windows.pop(self._handle_at(words[0]), None)
        arguments = Arguments(self._process, library, types, routine, words)
        blocks: dict[tuple[str, int], list[Block]] = {}
        for block in filter(None, [*arguments.blocks(), arguments.packed_block()]):
            if block.length > 0:
                blocks.setdefault((block.buffer, block.access), []).append(block)
        for (name, access), own in blocks.items():
            at = routine.position(name)
            start = words[at] + own[0].offset + types.layout(own[0].type).start
            # MPI_Get_address has given the program the window's addresses, for MPI_BOTTOM.
            shift = WINDOW * (0 <= start - DEVICE_BASE - WINDOW < MAX_DEVICES * DEVICE_SPAN)
            environment = device_at(self._environments, start - shift)
            if environment is not None:
                self._note_device_buffer(routine, operation.use, environment, start - shift)
                passed[at] = words[at] + (environment.device.window_of(start) or 0)
            pieces = [
                types.pieces(words[at] - shift + each.offset, each.length, each.type)
                for each in own
            ]
            known = [word for each in pieces for word in each or []]
            if known and self.requests is not None and _is_addressable(known):
                buffer = Buffer(self._process, known, environment)
                (operation.sent if access == READS else operation.received).append(buffer)

    def returned(self, call: int, error: int) -> None:
        routine, words, operation = self._calls.pop(call)
        assert self.requests is not None and self._known is not None
        given = dict(zip(routine.parameters, words, strict=False))
        if error & 0xFFFF_FFFF:
            return
        if routine.kind == table.BLOCKING:
            self.requests.finish(operation, given.get("status", 0))
        elif routine.kind == table.IMMEDIATE:
            self.requests.follow(self._handle_at(given["request"]), operation)
        elif routine.kind == table.PERSISTENT:
            self.requests.keep(self._handle_at(given["request"]), operation)
        elif routine.kind == table.ONE_SIDED:
            self.requests.follow_in_window(self._known[0].handle(given["win"]), operation)
        elif routine.kind == table.SYNCHRONIZES:
            self._synchronize(self._known[0].handle(given["win"]), operation.use)
        elif routine.kind == table.EXPOSES:
            self._expose(given)

    def _expose(self, given: dict[str, int]) -> None:
        """Other ranks write a window's memory without a call of this one's."""
        assert self._known is not None
        is_new = "created" in given
        window = (
            self._handle_at(given["created"]) if is_new else self._known[0].handle(given["win"])
        )
        base, size = given["base"], given.get("size", 0)
        kept = [each for each in self._windows.get(window, []) if each.begin != base and not is_new]
        if 0 < size <= _WIDEST_WINDOW:
            environment = device_at(self._environments, base)
            offset = environment.device.window_of(base) if environment else 0
            kept.append(Snapshot(self._process, base, size, offset or 0))
        self._windows[window] = kept

    def _synchronize(self, window: int, use: Use) -> None:
        assert self.requests is not None and self._buffers is not None
        self.requests.complete_in_window(window)
        snapshots = self._windows.get(window, [])
        for at, each in enumerate(snapshots):
            self._buffers.write_changes(each, use.caller)
            snapshots[at] = Snapshot(self._process, each.begin, len(each.content), each.window)
        self._buffers.reconcile()

    def _handle_at(self, address: int) -> int:
        assert self._known is not None
        size = self._known[0].abi.handle_size
        return read_integers(self._process.try_read(address, size) or bytes(size), size)[0]


def _is_addressable(pieces: list[int]) -> bool:
    """A count may be far too large, which is for MPI to report, or never to notice."""
    return min(pieces) > 0 and max(pieces[::2]) + max(pieces[1::2]) < 1 << 47
