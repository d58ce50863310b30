"""An update of a whole Fortran object also moves the components that its default mapper maps.

Flang names neither the mapper nor the type, so we follow the attachments that lie in the object.
"""

from __future__ import annotations

from tofrom.abi import derived_types
from tofrom.abi.derived_types import DerivedTypes
from tofrom.mapping.entries import Attachment
from tofrom.mapping.items import FROM, IMPLIED, POINTER_SIZE, TO, Construct, Item
from tofrom.mapping.table import Table
from tofrom.native.access import Process


def with_components(
    process: Process, types: DerivedTypes, table: Table, construct: Construct
) -> Construct:
    components: list[Item] = []
    for item in construct.items:
        if item.name.fortran and item.flags & (TO | FROM) and not item.flags & IMPLIED:
            found = _components_of(process, types, table, item)
            if found and not _leads_to_listed(construct, item):
                components += found
    if not components:
        return construct
    seen = {item.begin for item in components}
    for component in components:  # which grows as we go
        for inner in _components_of(process, types, table, component):
            if inner.begin not in seen:
                seen.add(inner.begin)
                components.append(inner)
    deep = Construct(construct.directive)
    deep.attach_requests = construct.attach_requests
    for item in construct.items + components:
        deep.add(item)
    return deep


def _leads_to_listed(construct: Construct, outer: Item) -> bool:
    """For `update from(zones(z)%flux)`, Flang lists `zones(z)` too."""
    return any(
        item is not outer and outer.begin <= item.begin < outer.begin + outer.size
        for item in construct.items
    )


def _components_of(process: Process, types: DerivedTypes, table: Table, item: Item) -> list[Item]:
    found: list[Item] = []
    end = item.begin + item.size
    for entry in table.entries.overlapping(item.begin, end):
        for attachment in entry.attachments_in(item.begin, end):
            flags = item.flags & _directions(process, types, attachment)
            if flags and item.begin <= attachment.begin and attachment.end <= end:
                size = derived_types.bytes_in(process, attachment.begin)
                found.append(Item(attachment.value, attachment.value, size, flags, attachment.name))
    return found


def _directions(process: Process, types: DerivedTypes, attachment: Attachment) -> int:
    if attachment.end - attachment.begin <= POINTER_SIZE or not attachment.leads_somewhere():
        return 0
    if process.read_word(attachment.begin) != attachment.value:
        return 0
    is_allocatable = derived_types.is_allocatable(process, attachment.begin)
    return types.directions.get(attachment.name, TO | FROM if is_allocatable else 0)
