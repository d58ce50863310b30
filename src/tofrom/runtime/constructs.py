"""The data constructs, and the steps that a launch shares with them."""

from __future__ import annotations

from typing import Final

from tofrom.abi import descriptors
from tofrom.abi.arguments import Arguments, Returned
from tofrom.abi.names import directive_at
from tofrom.abi.sites import arguments_of
from tofrom.devices.device import BadAddress
from tofrom.mapping.enter import enter
from tofrom.mapping.faults import MappingFault
from tofrom.mapping.items import IMPLIED, POINTER_SIZE, Construct, Item
from tofrom.mapping.leave import leave
from tofrom.mapping.plan import Plan
from tofrom.mapping.resolve import first_overlap
from tofrom.mapping.update import update
from tofrom.native import calls
from tofrom.native.bridge import address_of, read_word, write_words
from tofrom.runtime.environment import Environment
from tofrom.runtime.state import runtime

ENTER: Final = "enter data"
EXIT: Final = "exit data"
UPDATE: Final = "update"
TARGET: Final = "target"

_LARGEST_DESCRIPTOR: Final = 400
_descriptor_copies: Final[dict[int, bytearray]] = {}


def data_begin(caller: int, ident: int, device: int, count: int, arrays: int) -> None:
    environment = runtime.environment(device)
    if environment is not None:
        arguments = arguments_of(directive_at(ENTER, caller, ident), arrays, count)
        enter_construct(environment, arguments)
        for returned in arguments.returned:
            write_words(returned.slot, [_returned_address(environment, returned)])


def data_end(caller: int, ident: int, device: int, count: int, arrays: int) -> None:
    environment = runtime.environment(device)
    if environment is not None:
        arguments = arguments_of(directive_at(EXIT, caller, ident), arrays, count)
        _begin(environment, arguments)
        try:
            carry_out(environment, arguments, leave(environment.table, arguments))
        except MappingFault as fault:
            _report(environment, arguments, fault, fatal=True)


def data_update(caller: int, ident: int, device: int, count: int, arrays: int) -> None:
    environment = runtime.environment(device)
    if environment is not None:
        arguments = arguments_of(directive_at(UPDATE, caller, ident), arrays, count)
        _begin(environment, arguments)
        try:
            carry_out(environment, arguments, update(environment.table, arguments))
        except MappingFault as fault:
            _report(environment, arguments, fault, fatal=True)


def enter_construct(environment: Environment, arguments: Arguments) -> None:
    if runtime.always_attach:
        for link in arguments.attach_requests:
            link.forced = True
    _begin(environment, arguments)
    try:
        carry_out(environment, arguments, enter(environment.table, arguments))
    except MappingFault as fault:
        _report(environment, arguments, fault, fatal=True)


def _begin(environment: Environment, construct: Construct) -> None:
    for item in construct.items:
        if item.size < 0:
            _report(environment, construct, BadAddress(item.begin), fatal=True)
    environment.prepare(construct)


def carry_out(environment: Environment, construct: Construct, plan: Plan) -> None:
    for fault in plan.faults:
        _report(environment, construct, fault, fatal=False)
    try:
        environment.carry_out(construct, plan)
    except BadAddress as error:
        _report(environment, construct, error, fatal=True)


def _report(
    environment: Environment, construct: Construct, fault: Exception, *, fatal: bool
) -> None:
    from tofrom.runtime.events import report_fault

    report_fault(environment, construct, fault, fatal=fatal)


def device_base(environment: Environment, item: Item) -> int:
    """What the item's base becomes on the device. Unmapped, it keeps its host value."""
    entry = item.entry
    if entry is None and item.size > 0:  # a mapper's components took the item's place
        entry = first_overlap(environment.table, item)
    return item.base if entry is None else entry.translate(item.base)


def _returned_address(environment: Environment, returned: Returned) -> int:
    environment.device.expose_addresses()
    item = returned.item
    if item.name.fortran and item.flags & IMPLIED:
        return _translated_descriptor(environment, item.base)
    if item.entry is None and returned.null_if_absent:
        return item.base - item.begin
    return device_base(environment, item)


def _translated_descriptor(environment: Environment, descriptor: int) -> int:
    """After use_device_addr, Flang's host code reads the descriptor that we return."""
    copy = _descriptor_copies.setdefault(descriptor, bytearray(_LARGEST_DESCRIPTOR))
    address = address_of(copy)
    size = max(descriptors.size_of(descriptor, _LARGEST_DESCRIPTOR), POINTER_SIZE)
    calls.copy(address, descriptor, size)
    data = read_word(descriptor)
    entry = environment.table.match(data)
    if entry is not None:
        write_words(address, [entry.translate(data)])
    return address
