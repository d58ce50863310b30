"""What the checker notices in the program's own accesses."""

from __future__ import annotations

from typing import NamedTuple

from tofrom.check.records import LostWrite, Record
from tofrom.events.evidence import Access, Evidence
from tofrom.mapping.entries import Attachment


class Located(NamedTuple):
    """A byte of a mapping, by its host address, and which copy of it is meant."""

    record: Record
    address: int
    on_device: bool


class BadRead(Evidence):
    """Of a stale or undefined byte. With `is_copy`, the read was of a copy of the `found` byte."""

    def __init__(self, access: Access, found: Located | None, *, is_copy: bool) -> None:
        self.access = access
        self.found = found
        self.is_copy = is_copy


class LostScalarRead(Evidence):
    def __init__(self, access: Access, scalar: LostWrite) -> None:
        self.access = access
        self.scalar = scalar


class Stray(Evidence):
    """A kernel touched padding, or storage that was freed."""

    def __init__(self, access: Access, *, writes: bool) -> None:
        self.access = access
        self.writes = writes


class AttachedPointerChanged(Evidence):
    def __init__(self, access: Access, attachment: Attachment, pointee: Record) -> None:
        self.access = access
        self.attachment = attachment
        self.pointee = pointee


class FreedWhileMapped(Evidence):
    def __init__(self, record: Record, caller: int, stack: int) -> None:
        self.stacks = (record.stack, stack)
        self.record = record
        self.caller = caller

    def site(self) -> object:
        return (self.caller, self.record.entry.directive, self.record.entry.name, self.stacks)
