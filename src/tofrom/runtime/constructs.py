"""The data constructs: `target data`, `enter data`, `exit data` and `update`."""

from __future__ import annotations

from tofrom.abi import descriptors
from tofrom.abi.arguments import Returned
from tofrom.abi.derived_types import LARGEST_DESCRIPTOR
from tofrom.abi.updates import with_components
from tofrom.errors import Miscompiled
from tofrom.events.environment import Environment
from tofrom.events.evidence import DirectiveFault, Fatal
from tofrom.mapping.items import IMPLIED, POINTER_SIZE, Construct, DirectiveKind, Item
from tofrom.mapping.plan import Plan
from tofrom.mapping.resolve import first_overlap
from tofrom.runtime.state import Runtime
from tofrom.runtime.steps import Execution


def data_begin(
    runtime: Runtime, caller: int, ident: int, device: int, task: int, count: int, arrays: int
) -> None:
    environment = runtime.environment(device)
    if environment is not None:
        arguments = runtime.decoder.arguments(DirectiveKind.ENTER, caller, ident, arrays, count)
        execution = Execution(runtime, environment, arguments)
        execution.begin(task)
        plan = execution.enter()
        for returned in arguments.returned:
            address = _returned_address(runtime, environment, plan, returned)
            runtime.process.write_words(returned.slot, [address])
        execution.end()


def data_end(
    runtime: Runtime, caller: int, ident: int, device: int, task: int, count: int, arrays: int
) -> None:
    environment = runtime.environment(device)
    if environment is not None:
        arguments = runtime.decoder.arguments(DirectiveKind.EXIT, caller, ident, arrays, count)
        execution = Execution(runtime, environment, arguments)
        execution.begin(task)
        execution.leave()
        execution.end()


def data_update(
    runtime: Runtime, caller: int, ident: int, device: int, task: int, count: int, arrays: int
) -> None:
    environment = runtime.environment(device)
    if environment is not None:
        try:
            arguments = runtime.decoder.arguments(
                DirectiveKind.UPDATE, caller, ident, arrays, count
            )
        except Miscompiled as fault:
            directive = runtime.decoder.names.directive_at(DirectiveKind.UPDATE, caller, ident)
            evidence = DirectiveFault(environment, Construct(directive), fault, is_fatal=True)
            raise Fatal(evidence) from None
        construct = with_components(
            runtime.process, runtime.decoder.types, environment.table, arguments
        )
        execution = Execution(runtime, environment, construct)
        execution.begin(task)
        execution.update()
        execution.end()


def device_base(environment: Environment, plan: Plan, item: Item) -> int:
    """What the item's base becomes on the device. Unmapped, it keeps its host value."""
    entry = plan.entry_of(item)
    if entry is None and item.size > 0:  # a mapper's components took the item's place
        entry = first_overlap(environment.table, item)
    return item.base if entry is None else entry.translate(item.base)


def _returned_address(
    runtime: Runtime, environment: Environment, plan: Plan, returned: Returned
) -> int:
    environment.device.expose_addresses()
    item = returned.item
    if item.name.fortran and item.flags & IMPLIED:
        return _translated_descriptor(runtime, environment, item.base)
    if plan.entry_of(item) is None and returned.null_if_absent:
        return item.base - item.begin
    return device_base(environment, plan, item)


def _translated_descriptor(runtime: Runtime, environment: Environment, descriptor: int) -> int:
    """After use_device_addr, Flang's host code reads the descriptor that we return."""
    process = runtime.process
    key = (environment.number, descriptor)
    copy = runtime.descriptor_copies.setdefault(key, bytearray(LARGEST_DESCRIPTOR))
    size = max(descriptors.size_of(process, descriptor, LARGEST_DESCRIPTOR), POINTER_SIZE)
    words = process.read_words(descriptor, size // POINTER_SIZE)
    entry = environment.table.match(words[0])
    if entry is not None:
        words[0] = entry.translate(words[0])
    process.write_words(process.address_of(copy), words)
    return process.address_of(copy)
