"""Host and device memory, word by word, and the carrying out of plans in it."""

from __future__ import annotations

from typing import Final, NamedTuple, TypeAlias

from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.plan import Plan
from tofrom.mapping.scenario.values import WORD, Layout

HOST_START: Final = 1 << 32
DEVICE_START: Final = 1 << 48
# Allocations lie so far apart that a stray index never lands in a neighbour.
_SPACING: Final = 1 << 32


class Address(NamedTuple):
    """A pointer's value, with the layout of one element there and the name it was given by."""

    number: int
    element: Layout | None = None
    target: str | None = None

    @property
    def on_device(self) -> bool:
        return self.number >= DEVICE_START


NULL: Final = Address(0)
Word: TypeAlias = float | Address | None


class Memory:
    def __init__(self) -> None:
        self.words: dict[int, Word] = {}
        self._next_host = HOST_START
        self._next_device = DEVICE_START

    def allocate_on_host(self, size: int) -> int:
        self._next_host += _SPACING
        self.words.update(dict.fromkeys(range(self._next_host, self._next_host + size, WORD)))
        return self._next_host

    def allocate_for(self, entry: Entry) -> int:
        self._next_device += _SPACING
        end = self._next_device + entry.end - entry.begin
        self.words.update(dict.fromkeys(range(self._next_device, end, WORD)))
        return self._next_device

    def free_for(self, entry: Entry) -> None:
        for address in range(entry.device, entry.translate(entry.end), WORD):
            del self.words[address]

    def carry_out(self, plan: Plan) -> None:
        for copy in plan.to_host:
            self.copy(copy.begin, copy.device, copy.size)
        for entry in plan.removed:
            if entry.separate:
                self.free_for(entry)
        for copy in plan.to_device:
            self.copy(copy.device, copy.begin, copy.size)
        for attachment in plan.attached:
            pointer = attachment.holder.translate(attachment.begin)
            self.copy(pointer, attachment.begin, attachment.end - attachment.begin)
            self.words[pointer] = self.attached_value(attachment)

    def attached_value(self, attachment: Attachment) -> Word:
        value = self.words[attachment.begin]
        if isinstance(value, Address) and value.number == attachment.value:
            return value._replace(number=attachment.device_value)
        return value

    def copy(self, destination: int, source: int, size: int) -> None:
        for offset in range(0, size, WORD):
            self.words[destination + offset] = self.words[source + offset]
