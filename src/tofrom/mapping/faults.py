"""Constructs that break the rules. Each fault carries its evidence; others find the words."""

from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.items import Item


class MappingFault(Exception):
    """A construct that raises one of these has changed nothing."""


class NotPresent(MappingFault):
    """`nearest` is an entry that holds a part of the item, if there is one."""

    def __init__(self, item: Item, nearest: Entry | None) -> None:
        super().__init__(f"{item.name.text or 'an item'} is not present")
        self.item = item
        self.nearest = nearest


class MapExtension(MappingFault):
    def __init__(self, item: Item, entry: Entry) -> None:
        super().__init__(
            f"{item.name.text or 'an item'} overlaps {entry.name.text or 'an entry'} only in part"
        )
        self.item = item
        self.entry = entry


class AttachConflict(MappingFault):
    """`chain` leads from an already shared pointer to an already separate pointee."""

    def __init__(self, chain: list[Attachment]) -> None:
        names = " -> ".join(attachment.name.text or "?" for attachment in chain)
        super().__init__(f"no legal storage exists for attaching {names}")
        self.chain = chain
