"""OMPT's target callbacks (OpenMP 5.2, 19.5.2), in the order in which LLVM makes them."""

from __future__ import annotations

from array import array
from collections import OrderedDict
from enum import IntEnum
from itertools import count
from typing import Final

from tofrom.errors import UnsupportedError
from tofrom.events.stream import (
    ConstructEvent,
    CopyEvent,
    EntryEvent,
    ImageEvent,
    KernelEvent,
    Operation,
    PlanEvent,
    StorageEvent,
    Subscriber,
)
from tofrom.mapping.entries import ASSOCIATED, Entry
from tofrom.mapping.items import DirectiveKind
from tofrom.mapping.plan import Plan
from tofrom.native.access import Process
from tofrom.native.layout import CALL_WITHOUT_GIL


class _Callback(IntEnum):
    """ompt_callbacks_t. libomp tells a tool that `device_unload` and `target_map` never come."""

    TARGET = 8
    DATA_OPERATION = 9
    SUBMIT = 10
    DEVICE_INITIALIZE = 12
    DEVICE_FINALIZE = 13
    DEVICE_LOAD = 14
    TARGET_EMI = 33
    DATA_OPERATION_EMI = 34
    SUBMIT_EMI = 35


class _Kind(IntEnum):
    """ompt_target_data_op_t."""

    ALLOCATE = 1
    TO_DEVICE = 2
    FROM_DEVICE = 3
    DELETE = 4
    ASSOCIATE = 5
    DISASSOCIATE = 6


_BEGIN: Final = 1
_END: Final = 2
_NO_DEVICE: Final = -1
_NO_FILE_OFFSET: Final = -1
_CONSTRUCTS: Final = {  # ompt_target_t
    DirectiveKind.TARGET: 1,
    DirectiveKind.ENTER: 2,
    DirectiveKind.EXIT: 3,
    DirectiveKind.UPDATE: 4,
}


class _Cell:
    """A word that the tool may write: an ompt_data_t or an ompt_id_t."""

    def __init__(self) -> None:
        self._word = array("Q", [0])
        self.address = self._word.buffer_info()[0]


class _Region:
    """What a tool knows a construct by. A routine has a blank one."""

    def __init__(self, caller: int, id: int = 0, task: int = 0, target_task: int = 0) -> None:
        self.caller = caller
        self.id = id
        self.task = task
        self.target_task = target_task
        self.data = _Cell()
        self.operation_id = _Cell()
        self.unannounced: OrderedDict[Entry, None] = OrderedDict()  # new entries, in order


class Tool(Subscriber):
    """`host` is the host's device number."""

    def __init__(self, process: Process, host: int) -> None:
        self._process = process
        self._host = host
        self._find_callback = process.function("tofrom_tool_callback")
        self._task_data = process.function("tofrom_tool_task_data")
        self._invoke = process.bind("tofrom_call_tool", CALL_WITHOUT_GIL)
        self._ids = count(1)
        self._regions: dict[Operation, _Region] = {}
        # The devices between their `initialize` and `finalize`, each with its type's name.
        self._devices: dict[int, bytes] = {}
        self._callbacks_running = 0

    def image_loaded(self, event: ImageEvent) -> None:
        device, image = event.environment.device, event.image
        if device.number not in self._devices:
            self._devices[device.number] = device.describe().encode()
            name = self._process.address_of(self._devices[device.number])
            lookup = self._process.function("tofrom_device_lookup")()
            self._call(_Callback.DEVICE_INITIALIZE, device.number, name, id(device), lookup, 0)
        place = (0, _NO_FILE_OFFSET, 0)  # the image is in memory, not in a file of its own
        addresses = (image.image.size, image.image.begin, image.bias)
        self._call(_Callback.DEVICE_LOAD, device.number, *place, *addresses, next(self._ids))

    def offloading_ended(self) -> None:
        for number in sorted(self._devices):
            self._call(_Callback.DEVICE_FINALIZE, number)
        self._devices.clear()

    def construct_began(self, event: ConstructEvent) -> None:
        caller = event.operation.directive.caller
        if self._callbacks_running:
            message = "an OMPT callback may call OpenMP routines, but not run a target construct"
            raise UnsupportedError(message).at(caller)
        tasks = (self._task_data(False), self._task_data(True))
        self._regions[event.operation] = _Region(caller, next(self._ids), *tasks)
        self._target(_BEGIN, event.operation)

    def construct_ended(self, event: ConstructEvent) -> None:
        self._target(_END, event.operation)
        del self._regions[event.operation]

    def plan_began(self, event: PlanEvent) -> None:
        """A plan allocates everything first. Tools expect each allocation beside its copies."""
        created = _in_item_order(event.plan, event.plan.created)
        self._regions[event.operation].unannounced.update(dict.fromkeys(created))

    def plan_ended(self, event: PlanEvent) -> None:
        region, number = self._regions[event.operation], event.environment.number
        self._announce(region, number)
        for entry in reversed(_in_item_order(event.plan, event.plan.removed)):
            self._deletion(region, number, entry.device)

    def copy_began(self, event: CopyEvent) -> None:
        region = self._regions.setdefault(event.operation, self._region_of(event.operation))
        number = event.environment.number
        if event.is_attachment:
            self._announce(region, number)
        elif entry := event.environment.table.entries.containing(event.host):
            self._announce(region, number, entry)
        self._copy(_BEGIN, region, event)

    def copy_ended(self, event: CopyEvent) -> None:
        region = self._regions[event.operation]
        self._copy(_END, region, event)
        if not region.id:
            del self._regions[event.operation]

    def kernel_began(self, event: KernelEvent) -> None:
        self._submit(_BEGIN, event)

    def kernel_ended(self, event: KernelEvent) -> None:
        self._submit(_END, event)

    def allocated(self, event: StorageEvent) -> None:
        region, allocation = self._region_of(event.operation), event.allocation
        number = event.environment.number
        self._allocation(region, number, event.host, allocation.address, allocation.size)

    def freed(self, event: StorageEvent) -> None:
        region = self._region_of(event.operation)
        self._deletion(region, event.environment.number, event.allocation.address)

    def declared(self, event: EntryEvent) -> None:
        entry = event.entry
        self._association(_Kind.ASSOCIATE, event, entry.device, entry.end - entry.begin)

    def undeclared(self, event: EntryEvent) -> None:
        self._association(_Kind.DISASSOCIATE, event, 0, 0)

    def _region_of(self, operation: Operation) -> _Region:
        return self._regions.get(operation) or _Region(operation.directive.caller)

    def _announce(self, region: _Region, number: int, last: Entry | None = None) -> None:
        """Tell of the plan's new entries up to `last`, or of all that are left."""
        while region.unannounced if last is None else last in region.unannounced:
            entry, _ = region.unannounced.popitem(last=False)
            self._allocation(region, number, entry.begin, entry.device, entry.end - entry.begin)

    def _allocation(self, region: _Region, number: int, host: int, address: int, size: int) -> None:
        for edge in (_BEGIN, _END):
            # The plain callback comes only once, so it needs the address straight away.
            is_known = edge == _END or not self._find_callback(_Callback.DATA_OPERATION_EMI)
            ends = (host, self._host, address if is_known else 0, number)
            self._data_operation(edge, region, number, _Kind.ALLOCATE, *ends, size)

    def _deletion(self, region: _Region, number: int, address: int) -> None:
        for edge in (_BEGIN, _END):
            ends = (address, number, 0, _NO_DEVICE)
            self._data_operation(edge, region, number, _Kind.DELETE, *ends, 0)

    def _association(self, kind: _Kind, event: EntryEvent, address: int, size: int) -> None:
        region, number = _Region(event.caller), event.environment.number
        for edge in (_BEGIN, _END) if event.entry.reason == ASSOCIATED else ():
            ends = (event.entry.begin, self._host, address, number)
            self._data_operation(edge, region, number, kind, *ends, size)

    def _copy(self, edge: int, region: _Region, event: CopyEvent) -> None:
        number = event.environment.number
        host, device = (event.host, self._host), (event.address, number)
        kind = _Kind.TO_DEVICE if event.is_inward else _Kind.FROM_DEVICE
        ends = host + device if event.is_inward else device + host
        self._data_operation(edge, region, number, kind, *ends, event.size)

    def _target(self, edge: int, operation: Operation) -> None:
        region = self._regions[operation]
        first = (_CONSTRUCTS[operation.directive.kind], edge, operation.device, region.task)
        rest = (region.target_task, region.data.address, region.caller)
        if operation.device in self._devices and not self._call(
            _Callback.TARGET_EMI, *first, *rest
        ):
            self._call(_Callback.TARGET, *first, region.id, region.caller)

    def _data_operation(self, edge: int, region: _Region, number: int, *details: int) -> None:
        if number not in self._devices:
            return
        first = (edge, region.target_task, region.data.address, region.operation_id.address)
        has_emi = self._call(_Callback.DATA_OPERATION_EMI, *first, *details, region.caller)
        if not has_emi and edge == _BEGIN:
            ids = (region.id, next(self._ids))
            self._call(_Callback.DATA_OPERATION, *ids, *details, region.caller)

    def _submit(self, edge: int, event: KernelEvent) -> None:
        if event.environment.number not in self._devices:
            return
        region = self._regions[event.operation]
        teams = 1 if event.teams < 0 else event.teams
        cells = (region.data.address, region.operation_id.address)
        if not self._call(_Callback.SUBMIT_EMI, edge, *cells, teams) and edge == _BEGIN:
            self._call(_Callback.SUBMIT, region.id, next(self._ids), teams)

    def _call(self, which: _Callback, *words: int) -> bool:
        """Says whether the tool has such a callback."""
        callback = self._find_callback(which)
        if callback:
            arguments = array("q", words)
            self._callbacks_running += 1
            self._invoke(callback, len(words), arguments.buffer_info()[0])
            self._callbacks_running -= 1
        return callback != 0


def _in_item_order(plan: Plan, entries: list[Entry]) -> list[Entry]:
    """Those with storage of their own, by the first item that lies in each."""
    wanted = {entry for entry in entries if entry.separate}
    return [entry for entry in dict.fromkeys([*plan.entries, *entries]) if entry in wanted]
