"""The `acc_` routines (OpenACC 3.3, chapter 3). Each method has its routine's name."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final

from tofrom.abi import openacc
from tofrom.abi.openacc import ASYNC_SYNC, DEVICE_TYPES, PROPERTIES, Section, Slot
from tofrom.errors import UsageError
from tofrom.mapping.items import POINTER_SIZE, DirectiveKind
from tofrom.runtime import routines, transfers
from tofrom.runtime.openacc.state import HOST, OpenAcc

# For the routines that do what a clause does: its directive, and the clause.
_LIKE_CLAUSES: Final = {
    **dict.fromkeys(("copyin", "pcopyin", "present_or_copyin"), (DirectiveKind.ENTER, "copyin")),
    **dict.fromkeys(("create", "pcreate", "present_or_create"), (DirectiveKind.ENTER, "create")),
    "attach": (DirectiveKind.ENTER, "attach"),
    "copyout": (DirectiveKind.EXIT, "copyout"),
    "delete": (DirectiveKind.EXIT, "delete"),
    "detach": (DirectiveKind.EXIT, "detach"),
    "update_device": (DirectiveKind.UPDATE, "device"),
    "update_self": (DirectiveKind.UPDATE, "self"),
}


class Routines:
    def __init__(self, state: OpenAcc) -> None:
        self._state = state
        self._runtime = state.runtime
        self._strings: dict[str, bytes] = {}

    def call(self, caller: int, name_address: int, queue: int, count: int, address: int) -> int:
        """`queue` is the argument of a routine whose name ends in `_async`."""
        name = self._runtime.process.read_string(name_address)
        arguments = self._runtime.process.read_words(address, count)
        queue = self._state.thread.queue_for(queue, caller)
        stem = name.removeprefix("acc_")
        stem = stem if hasattr(self, stem) else stem.removesuffix("_async")
        if like := _LIKE_CLAUSES.get(stem.removesuffix("_finalize")):
            return self._as_clause(caller, name, like[0], queue, self._section(like[1], *arguments))
        method: Callable[..., int | None] = getattr(self, stem)
        if stem.startswith(("memcpy", "wait")):
            arguments.insert(0, queue)
        return method(caller, *arguments) or 0

    def _section(self, clause: str, address: int, size: int, descriptor: int = 0) -> Section:
        slot = Slot(clause)
        if descriptor:
            return openacc.described(self._runtime.process, descriptor, slot)
        section = Section(slot, address, address, size if address else 0)
        section.is_pointer = slot.names_pointer and size == POINTER_SIZE
        return section

    @contextmanager
    def _on_queue(self, device: int, queue: int) -> Iterator[None]:
        is_queued = queue != ASYNC_SYNC and self._runtime.environment(device) is not None
        if is_queued:
            self._state.queues.begin(device, queue)
        yield
        if is_queued:
            self._state.queues.end()

    def _as_clause(
        self, caller: int, name: str, kind: DirectiveKind, queue: int, section: Section
    ) -> int:
        device = self._state.current_number()
        data = self._state.data_on(device)
        if data is None:
            return section.begin
        directive = self._state.directive(kind, name, caller)
        with self._on_queue(device, queue):
            if kind is DirectiveKind.ENTER:
                data.enter(directive, [section], is_region=False)
            elif kind is DirectiveKind.EXIT:
                data.exit(directive, [section], finalize="_finalize" in name)
            else:
                data.update(directive, [section], if_present=False)
        return self.deviceptr(caller, section.begin) if kind is DirectiveKind.ENTER else 0

    def is_present(self, _: int, *arguments: int) -> bool:
        data = self._state.data_on(self._state.current_number())
        section = self._section("present", *arguments)
        return data is None or data.holding(section.begin, section.size) is not None

    def deviceptr(self, _: int, address: int) -> int:
        device = self._state.current_number()
        data = self._state.data_on(device)
        is_absent = data is not None and data.holding(address, 1) is None
        return 0 if is_absent else routines.omp_get_mapped_ptr(self._runtime, address, device)

    def hostptr(self, _: int, address: int) -> int:
        environment = self._runtime.environment(self._state.current_number())
        if environment is None:
            return address
        for entry in environment.table.entries.spans():
            if 0 <= address - entry.device < entry.end - entry.begin:
                return entry.begin + (address - entry.device)
        return 0

    def malloc(self, caller: int, size: int) -> int:
        return routines.omp_target_alloc(self._runtime, caller, size, self._state.current_number())

    def free(self, caller: int, address: int) -> None:
        routines.omp_target_free(self._runtime, caller, address, self._state.current_number())

    def map_data(self, caller: int, host: int, address: int, size: int) -> None:
        device = self._state.current_number()
        environment = self._runtime.environment(device)
        data = self._state.data_on(device)
        if environment is None or data is None:
            return
        directive = self._state.directive(DirectiveKind.EXIT, "acc_map_data", caller)
        data.drop_kept(directive, host, host + size)
        if environment.table.entries.overlaps(host, host + size):
            raise UsageError("acc_map_data is given data that is present already").at(caller)
        routines.omp_target_associate_ptr(self._runtime, caller, host, address, size, device)

    def unmap_data(self, caller: int, host: int) -> None:
        device = self._state.current_number()
        status = routines.omp_target_disassociate_ptr(self._runtime, caller, host, device)
        if status != routines.SUCCESS and not self._state.thread.is_on_host:
            message = "acc_unmap_data needs an address from acc_map_data that no region is using"
            raise UsageError(message).at(caller)

    def _copy(self, caller: int, queue: int, ends: tuple[int, int, int], to: int, of: int) -> None:
        device = to if self._runtime.is_device(to) else of
        with self._on_queue(device, queue):
            transfers.omp_target_memcpy(self._runtime, caller, *ends, to, of)

    def memcpy_to_device(self, caller: int, queue: int, to: int, of: int, size: int) -> None:
        host = len(self._runtime.environments)
        self._copy(caller, queue, (to, of, size), self._state.current_number(), host)

    def memcpy_from_device(self, caller: int, queue: int, to: int, of: int, size: int) -> None:
        host = len(self._runtime.environments)
        self._copy(caller, queue, (to, of, size), host, self._state.current_number())

    def memcpy_device(self, caller: int, queue: int, to: int, of: int, size: int) -> None:
        device = self._state.current_number()
        self._copy(caller, queue, (to, of, size), device, device)

    def memcpy_d2d(
        self, caller: int, queue: int, to: int, of: int, size: int, *devices: int
    ) -> None:
        ends = []
        for host, device in zip((to, of), devices, strict=True):
            data = self._state.data_on(self._state.checked_device(device, caller))
            entry = data.holding(host, size) if data else None
            if entry is None:
                message = f"acc_memcpy_d2d is given data that is not present on device {device}"
                raise UsageError(message).at(caller)
            ends.append(entry.translate(host))
        self._copy(caller, queue, (ends[0], ends[1], size), *devices)

    def _wait(self, caller: int, waiter: int, queues: list[int] | None, device: int | None) -> None:
        state, thread = self._state, self._state.thread
        state.queues.wait(
            thread.device if device is None else state.checked_device(device, caller),
            queues and [thread.queue_for(each, caller) for each in queues],
            None if waiter == ASYNC_SYNC else (thread.device, waiter),
        )

    def wait(self, caller: int, waiter: int, queue: int, device: int | None = None) -> None:
        self._wait(caller, waiter, [queue], device)

    def wait_all(self, caller: int, waiter: int, device: int | None = None) -> None:
        self._wait(caller, waiter, None, device)

    def wait_any(
        self, caller: int, waiter: int, count: int, address: int, device: int | None = None
    ) -> int:
        queues = memoryview(self._runtime.process.try_read(address, 4 * max(count, 0)) or b"")
        for position, queue in enumerate(queues.cast("i")):
            if queue != ASYNC_SYNC:
                self._wait(caller, waiter, [queue], device)
                return position
        return -1

    def async_test(self, caller: int, queue: int, device: int | None = None) -> bool:
        """All work is done at once, so the program learns that the queue is empty."""
        self._wait(caller, ASYNC_SYNC, [queue], device)
        return True

    def async_test_all(self, caller: int, device: int | None = None) -> bool:
        self._wait(caller, ASYNC_SYNC, None, device)
        return True

    wait_device, wait_all_device, wait_any_device = wait, wait_all, wait_any
    async_wait, async_wait_all = async_test_device, async_test_all_device = (
        async_test,
        async_test_all,
    )

    def get_default_async(self, _: int) -> int:
        return self._state.thread.default_queue

    def set_default_async(self, _: int, queue: int) -> None:
        self._state.thread.set_default_queue(queue)

    def get_num_devices(self, _: int, device_type: int) -> int:
        if device_type in (DEVICE_TYPES["none"], HOST):
            return int(device_type == HOST)
        return len(self._runtime.environments)

    def get_device_type(self, _: int) -> int:
        thread = self._state.thread
        return HOST if thread.is_on_host else thread.gpu_type

    def set_device_type(self, caller: int, device_type: int) -> None:
        self._state.choose(device_type, None, caller)

    def get_device_num(self, _: int, device_type: int) -> int:
        return 0 if device_type == HOST else self._state.thread.device

    def set_device_num(self, caller: int, number: int, device_type: int) -> None:
        self._state.choose(device_type, number, caller)

    def init(self, caller: int, device_type: int) -> None:
        self.init_device(caller, self._state.thread.device, device_type)

    def init_device(self, caller: int, number: int, device_type: int) -> None:
        self._state.choose(device_type, None, caller)
        if device_type != HOST and self._runtime.environments:
            self._state.data_on(self._state.checked_device(number, caller))

    def shutdown(self, caller: int, device_type: int) -> None:
        self._state.shut_down(device_type, None, caller)

    def shutdown_device(self, caller: int, number: int, device_type: int) -> None:
        self._state.shut_down(device_type, number, caller)

    def get_property(self, _: int, number: int, device_type: int, wanted: int) -> int:
        is_device = device_type != HOST and self._runtime.is_device(number)
        environment = self._runtime.environment(number) if is_device else None
        if environment is None or wanted == PROPERTIES["shared_memory_support"]:
            return int(wanted == PROPERTIES["shared_memory_support"] and environment is None)
        free, total = environment.device.memory_left()
        return {PROPERTIES["memory"]: total, PROPERTIES["free_memory"]: free}.get(wanted, 0)

    def get_property_string(self, _: int, number: int, device_type: int, wanted: int) -> int:
        is_device = device_type != HOST and self._runtime.is_device(number)
        environment = self._runtime.environment(number) if is_device else None
        texts = {PROPERTIES["vendor"]: "tofrom", PROPERTIES["driver"]: "tofrom"}
        texts[PROPERTIES["name"]] = environment.device.describe() if environment else "host"
        if wanted not in texts:
            return 0
        kept = self._strings.setdefault(texts[wanted], texts[wanted].encode())
        return self._runtime.process.address_of(kept)
