"""What OpenACC keeps for each host thread, and for each device."""

from __future__ import annotations

import os
from _thread import get_ident
from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from tofrom.abi.openacc import ASYNC_DEFAULT, ASYNC_NOVAL, ASYNC_SYNC, DEVICE_TYPES
from tofrom.compilation import mypyc_attr
from tofrom.errors import DeviceError, UsageError
from tofrom.mapping.items import Directive, DirectiveKind
from tofrom.native.layout import MAX_DEVICES
from tofrom.runtime.openacc.data import Data, Held
from tofrom.runtime.openacc.queues import Queues
from tofrom.runtime.openacc.sites import Site
from tofrom.runtime.state import Runtime

if TYPE_CHECKING:
    from tofrom.races.pending import Pending

HOST: Final = DEVICE_TYPES["host"]
GPU: Final = DEVICE_TYPES["nvidia"]
# No program names this queue by chance, so a wait for another never covers a bare `async`.
_FIRST_DEFAULT_QUEUE: Final = 1 << 30


@mypyc_attr(acyclic=True, free_list_len=1)
class Region:
    """A directive that has begun. On the host, it has no `data`."""

    def __init__(self, site: Site, device: int, data: Data | None) -> None:
        self.site = site
        self.device = device
        self.data = data
        self.held: Held | None = None
        self.queue = ASYNC_SYNC


class Thread:
    def __init__(self, identity: int, *, is_on_host: bool) -> None:
        self.identity = identity
        self.device = 0
        self.is_on_host = is_on_host
        self.gpu_type = GPU  # the one that it has asked for
        self.default_queue = _FIRST_DEFAULT_QUEUE
        self.regions: list[Region] = []

    def queue_for(self, argument: int, caller: int) -> int:
        if argument < ASYNC_DEFAULT:
            raise UsageError(f"{argument} is not the number of a queue").at(caller)
        return self.default_queue if argument in (ASYNC_NOVAL, ASYNC_DEFAULT) else argument

    def set_default_queue(self, argument: int) -> None:
        if argument != ASYNC_NOVAL:
            self.default_queue = _FIRST_DEFAULT_QUEUE if argument == ASYNC_DEFAULT else argument


class OpenAcc:
    """Every device answers to each type of GPU, so that a program need not be edited."""

    def __init__(self, runtime: Runtime, find_pending: Callable[[], Pending | None]) -> None:
        self.runtime: Final = runtime
        self.queues: Final = Queues(find_pending)
        self._threads: dict[int, Thread] = {}
        self._last_thread: Thread | None = None
        self._data: list[Data | None] = [None] * MAX_DEVICES
        self._directives: dict[tuple[int, str], Directive] = {}
        number = os.environ.get("ACC_DEVICE_NUM", "").strip() or "0"
        if not number.isdecimal():
            raise UsageError(f"ACC_DEVICE_NUM must be a device's number, and not {number!r}")
        self._first_device = int(number)
        name = os.environ.get("ACC_DEVICE_TYPE", "").strip().lower() or "default"
        self._starts_on_host = device_type_named(name) == HOST or not runtime.environments

    @property
    def thread(self) -> Thread:
        identity, thread = get_ident(), self._last_thread
        if thread is not None and thread.identity == identity:
            return thread
        thread = self._threads.get(identity)
        if thread is None:
            thread = self._threads[identity] = Thread(identity, is_on_host=self._starts_on_host)
            if not thread.is_on_host:
                thread.device = self.checked_device(self._first_device, 0)
        self._last_thread = thread
        return thread

    def checked_device(self, number: int, caller: int) -> int:
        if not self.runtime.is_device(number):
            count = len(self.runtime.environments)
            message = f"there is no device {number}: the program has {count}, numbered from 0"
            raise DeviceError(f"{message}; --devices=N gives it more").at(caller)
        return number

    def choose(self, device_type: int | None, number: int | None, caller: int) -> None:
        thread = self.thread
        if device_type == DEVICE_TYPES["default"]:
            thread.is_on_host = self._starts_on_host
        elif device_type:
            thread.is_on_host = device_type == HOST or not self.runtime.environments
        if device_type is not None and device_type >= GPU:
            thread.gpu_type = device_type
        if number is not None and not thread.is_on_host:
            thread.device = self.checked_device(
                number if number >= 0 else self._first_device, caller
            )

    def current_number(self) -> int:
        return self.number_for(self.thread)

    def number_for(self, thread: Thread) -> int:
        """As OpenMP counts, with the host last."""
        return len(self.runtime.environments) if thread.is_on_host else thread.device

    def data_on(self, number: int) -> Data | None:
        """None for the host. Other threads may enter the runtime meanwhile."""
        environment = self.runtime.environment(number)
        if environment is None:
            return None
        data = self._data[number]
        if data is None:
            data = self._data[number] = Data(self.runtime, environment)
        return data

    def shut_down(self, device_type: int | None, number: int | None, caller: int) -> None:
        """The devices lose the data that the program has entered."""
        is_host = self.thread.is_on_host if device_type is None else device_type == HOST
        directive = self.directive(DirectiveKind.EXIT, "shutdown", caller)
        for device, data in [] if is_host else list(enumerate(self._data)):
            if data is not None and number in (None, device):
                self.queues.wait(device, None, None)
                data.release_all(directive)

    def directive(self, kind: DirectiveKind, name: str, caller: int) -> Directive:
        """For a call of a routine."""
        directive = self._directives.get((caller, name))
        if directive is None:
            directive = self._directives[caller, name] = Directive(kind, caller=caller)
            directive.openacc, directive.is_region = name, False
        return directive


def device_type_named(name: str) -> int:
    name = {"multicore": "host", "*": "default"}.get(name, name.removeprefix("acc_device_"))
    if name not in DEVICE_TYPES:
        raise UsageError(f"{name!r} is not a type of device; use nvidia, radeon, host or default")
    return DEVICE_TYPES[name]
