"""Following the calls that native/host/mpi.c hands over, from their start to their end."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable

from tofrom.events.environment import Environment
from tofrom.events.evidence import Evidence
from tofrom.libraries.buffers import Buffer, Buffers, device_at
from tofrom.libraries.evidence import DeviceBufferInMpi
from tofrom.libraries.mpi.arguments import Arguments, Block, read_integers
from tofrom.libraries.mpi.datatypes import Datatypes
from tofrom.libraries.mpi.library import Library, UnknownLibrary
from tofrom.libraries.mpi.requests import Operation, Requests
from tofrom.libraries.mpi.windows import Windows
from tofrom.native import mpi_routines as table
from tofrom.native.access import Process
from tofrom.native.layout import DEVICE_BASE, DEVICE_SPAN, MAX_DEVICES, MPI_WORDS, WINDOW
from tofrom.native.mpi_routines import READS, ROUTINES, Routine
from tofrom.races.evidence import Call
from tofrom.races.pending import Pending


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
        self._windows = Windows(process, environments, buffers) if buffers else None

    def found(self, symbols: int, abi_record: int, the_pending: Callable[[], Pending]) -> None:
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
            self.requests = Requests(self._process, library, self._buffers, the_pending())
        null_type = library.constant(abi.null_type)
        self._process.write_words(
            abi_record, [abi.handle_size, abi.status_size, abi.nobody, null_type]
        )

    def called(self, number: int, arguments: int, caller: int) -> int:
        """May change the arguments. Returns what `returned` takes, or 0 if that is not needed."""
        routine, words = ROUTINES[number], self._process.read_words(arguments, MPI_WORDS)
        operation = Operation(Call(f"MPI_{routine.name}", caller), routine.has_short_receive)
        passed = list(words)
        for buffer in routine.buffers:
            at = routine.position(buffer.address)
            if environment := device_at(self._environments, words[at]):
                passed[at] = words[at] + (environment.device.window_of(words[at]) or 0)
                if not buffer.type or self._known is None:
                    self._note_device_buffer(routine, operation.call, environment, words[at])
        if self._known is not None:
            self._interpret(routine, words, passed, operation)
        self._process.write_words(arguments, passed)
        if self.requests is None:
            return 0
        if routine.kind != table.PERSISTENT:
            self.requests.start(operation, is_blocking=routine.kind == table.BLOCKING)
        self._calls[arguments] = (routine, words, operation)
        return arguments

    def _note_device_buffer(
        self, routine: Routine, call: Call, environment: Environment, address: int
    ) -> None:
        if not self._is_gpu_aware and routine.name not in ("Get_address", "Win_detach"):
            self._report(DeviceBufferInMpi(call, environment, address))

    def _interpret(
        self, routine: Routine, words: list[int], passed: list[int], operation: Operation
    ) -> None:
        assert self._known is not None
        library, types = self._known
        if routine.kind == table.FREES_TYPE:
            types.forget(self._handle_at(words[0]))
        elif routine.kind == table.FREES_WINDOW and self.requests is not None:
            self._synchronize(self._handle_at(words[0]), operation.call)
            self._the_windows().forget(self._handle_at(words[0]))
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
                self._note_device_buffer(routine, operation.call, environment, start - shift)
                passed[at] = words[at] + (environment.device.window_of(start) or 0)
            pieces = [
                types.pieces(words[at] - shift + each.offset, each.length, each.type)
                for each in own
            ]
            known = [word for each in pieces for word in each or []]
            if known and self.requests is not None and _is_addressable(known):
                buffer = Buffer(self._process, known, environment)
                (operation.sent if access == READS else operation.received).append(buffer)

    def returned(self, number: int, error: int) -> None:
        routine, words, operation = self._calls.pop(number)
        assert self.requests is not None and self._known is not None
        if error & 0xFFFF_FFFF:
            return
        given = dict(zip(routine.parameters, words, strict=False))
        handle = self._known[0].handle
        window = handle(given["win"]) if "win" in given else None
        if routine.kind == table.BLOCKING:
            self.requests.finish(operation, given.get("status", 0))
        elif routine.kind in (table.IMMEDIATE, table.ONE_SIDED):
            request = self._handle_at(given["request"]) if "request" in given else None
            self.requests.follow(operation, request, window)
            if window is not None:
                self._the_windows().accessed(window)
        elif routine.kind == table.PERSISTENT:
            self.requests.keep(self._handle_at(given["request"]), operation)
        elif routine.kind == table.SPLIT:
            self.requests.follow(operation, None, given["file"])
        elif routine.kind == table.ENDS_SPLIT:
            self.requests.complete_all_of(given["file"], given["status"], operation.call.caller)
        elif routine.kind == table.SYNCHRONIZES and window is not None:
            self._synchronize(window, operation.call)
        elif routine.kind == table.EXPOSES:
            self._expose(self._handle_at(given["created"]) if window is None else window, given)

    def _the_windows(self) -> Windows:
        assert self._windows is not None
        return self._windows

    def _expose(self, window: int, given: dict[str, int]) -> None:
        """A routine may take the memory's address and size, or answer with them."""
        base, size = (
            self._process.read_word(given[f"{name}_at"])
            if f"{name}_at" in given
            else given.get(name, 0)
            for name in ("base", "size")
        )
        self._the_windows().expose(window, base, size)

    def _synchronize(self, window: int, call: Call) -> None:
        assert self.requests is not None
        self.requests.complete_all_of(window, 0, call.caller)
        is_fence = call.routine == "MPI_Win_fence"
        self._the_windows().synchronize(window, call.caller, is_fence=is_fence)

    def _handle_at(self, address: int) -> int:
        assert self._known is not None
        size = self._known[0].abi.handle_size
        return read_integers(self._process.try_read(address, size) or bytes(size), size)[0]


def _is_addressable(pieces: list[int]) -> bool:
    """A count may be far too large, which is for MPI to report, or never to notice."""
    return min(pieces) > 0 and max(pieces[::2]) + max(pieces[1::2]) < 1 << 47
