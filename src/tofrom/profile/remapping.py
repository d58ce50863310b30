"""Host storage from one mapping to the next: is it mapped again, and has it changed meanwhile?"""

from __future__ import annotations

from typing import Final

from tofrom.events.environment import Environment
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Construct, Directive, Item
from tofrom.mapping.ranges import RangeIndex, Span
from tofrom.profile.contents import UNKNOWN, Contents
from tofrom.profile.evidence import Amount, Clause, Evidence, Origin
from tofrom.profile.identity import Identity, identity_of
from tofrom.profile.probes import Probe

_MOST_BUFFERS: Final = 1 << 16
_MOST_HOST_PROBES: Final = 32
_CHANGES_TO_GIVE_UP: Final = 4


class Buffer:
    """A host range on one device, through all its mappings."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.lives = 0
        self.identities: set[Identity] = set()
        self.directives: set[Directive] = set()
        self.left_behind = UNKNOWN  # the hash of the device's copy when it was unmapped
        self.copy_back: Clause | None = None  # the last one
        self.resend: Clause | None = None  # the first copy in since then, if it brought no news
        self.host_read = False  # since that copy back


class Buffers:
    def __init__(self, contents: Contents, evidence: Evidence) -> None:
        self._contents = contents
        self._evidence = evidence
        self._buffers: dict[tuple[int, int, int], Buffer] = {}
        self._watches: RangeIndex[Span] = RangeIndex()
        self._by_age: dict[Span, tuple[Probe, Buffer]] = {}

    def mapped(self, device: int, entry: Entry, copy_in: Clause | None) -> Buffer:
        """`copy_in` is about to fill the whole entry."""
        key = (device, entry.begin, entry.end)
        buffer = self._buffers.get(key)
        identity = identity_of(entry.name)
        directive = self._evidence.as_written(entry.directive, entry.name)
        is_comparable = is_resent = False
        if buffer is not None:
            is_comparable = copy_in is not None and buffer.left_behind != UNKNOWN
            is_resent = is_comparable and self._contents.hash_on_host(entry) == buffer.left_behind
            if identity in buffer.identities:
                buffer.origin.recurs = True
            elif not is_resent and directive not in buffer.directives:
                buffer = None  # not a swapped pointer, but another variable at the same address
        if buffer is None:
            buffer = self._begin(key, entry, copy_in)
        else:
            buffer.origin.repeated.add(entry.end - entry.begin)
            if copy_in is not None and is_resent:
                _resent(buffer, copy_in, entry.end - entry.begin)
            elif copy_in is not None:
                _sent_news(buffer, is_comparable)
        buffer.lives += 1
        buffer.identities.add(identity)
        buffer.directives.add(directive)
        buffer.origin.allocations.add(entry.end - entry.begin)
        buffer.origin.sites[directive] = buffer.origin.sites.get(directive, 0) + 1
        return buffer

    def _begin(self, key: tuple[int, int, int], entry: Entry, copy_in: Clause | None) -> Buffer:
        if len(self._buffers) >= _MOST_BUFFERS:
            self._buffers.clear()
        item = Item(entry.base, entry.begin, entry.end - entry.begin, entry.flags, entry.name)
        origin = self._evidence.origin(entry.directive, item, key[0])
        origin.first_copy = origin.first_copy or copy_in
        buffer = self._buffers[key] = Buffer(origin)
        return buffer

    def unmapped(
        self,
        environment: Environment,
        entry: Entry,
        buffer: Buffer,
        copy_back: Clause | None,
        *,
        hashed: bool,
    ) -> None:
        """`copy_back` has brought the whole entry to the host."""
        origin = buffer.origin
        if not (hashed and origin.is_worth_hashing):
            buffer.left_behind = UNKNOWN
        elif copy_back is None:
            buffer.left_behind = self._contents.hash_on_device(environment, entry)
        else:
            buffer.left_behind = self._contents.hash_on_host(entry)
        if copy_back is None:
            return
        origin.copies_back.add(copy_back)
        if buffer.copy_back is not None and buffer.resend is not None:
            if buffer.host_read:
                origin.host_reads += 1
            else:
                pair = (buffer.copy_back, buffer.resend)
                origin.spared.setdefault(pair, Amount()).add(entry.end - entry.begin)
        buffer.copy_back, buffer.resend, buffer.host_read = copy_back, None, False

    def watch(self, entry: Entry, buffer: Buffer) -> None:
        """See whether the host uses what was copied back."""
        if buffer.copy_back is None or buffer.host_read or not buffer.origin.is_worth_hashing:
            return
        self._unwatch_range(entry.begin, entry.end)
        if len(self._by_age) >= _MOST_HOST_PROBES:
            self._unwatch(next(iter(self._by_age)))
        if probe := self._contents.probes.open_on_host(entry.begin, entry.end - entry.begin):
            watch = Span(entry.begin, entry.end)
            self._watches.add(watch)
            self._by_age[watch] = (probe, buffer)

    def unwatch_items(self, construct: Construct) -> None:
        """The checker must find no probe in what it is about to map."""
        if self._by_age:
            for item in construct.items:
                self._unwatch_range(item.begin, item.begin + item.size)

    def unwatch_all(self) -> None:
        for watch in list(self._by_age):
            self._unwatch(watch)

    def _unwatch_range(self, begin: int, end: int) -> None:
        for watch in self._watches.overlapping(begin, end):
            self._unwatch(watch)

    def _unwatch(self, watch: Span) -> None:
        probe, buffer = self._by_age.pop(watch)
        buffer.host_read |= probe.close_on_host()
        self._watches.remove(watch)


def _resent(buffer: Buffer, copy_in: Clause, size: int) -> None:
    buffer.origin.resent.setdefault(copy_in, Amount()).add(size)
    if buffer.copy_back is not None and buffer.resend is None:
        buffer.resend = copy_in
        buffer.origin.bounces.add((buffer.copy_back, copy_in))


def _sent_news(buffer: Buffer, is_certain: bool) -> None:
    origin = buffer.origin
    buffer.copy_back = buffer.resend = None
    origin.changed += is_certain
    if origin.changed >= _CHANGES_TO_GIVE_UP + sum(each.count for each in origin.resent.values()):
        origin.is_worth_hashing = False
