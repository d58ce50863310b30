"""OpenACC's data actions (3.3, 2.7.2), in terms of the mapping rules.

The dynamic reference count is OpenMP's count, and the structured one is that of `ompx_hold`.
"""

from __future__ import annotations

from tofrom.abi import openacc
from tofrom.abi.openacc import Section
from tofrom.compilation import mypyc_attr
from tofrom.events.environment import Environment
from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.items import (
    DELETE,
    FROM,
    HOLD,
    IMPLICIT,
    IMPLIED,
    KEPT,
    PRESENT,
    TO,
    AttachRequest,
    Construct,
    Directive,
    Item,
)
from tofrom.mapping.lists import NOTHING, appended
from tofrom.runtime.state import Runtime
from tofrom.runtime.steps import Execution
from tofrom.runtime.transfers import omp_target_memset


@mypyc_attr(acyclic=True, free_list_len=1)
class Held:
    """What a region must give back at its end."""

    def __init__(self) -> None:
        self.items: list[Item] = NOTHING
        # It has only counted these entries, each for the section at the same position.
        self.entries: list[Entry] = NOTHING
        self.counted: list[Section] = NOTHING
        self.pointers: list[Section] = NOTHING


class Data:
    """One device's."""

    def __init__(self, runtime: Runtime, environment: Environment) -> None:
        self._runtime = runtime
        self._environment = environment
        self._entries = environment.table.entries
        # By the pointer's address. A count lasts only as long as the entry that holds the pointer.
        self._attachment_counts: dict[int, tuple[Entry, int]] = {}

    def holding(self, begin: int, size: int) -> Entry | None:
        entry = self._entries.containing(begin)
        is_kept = entry is not None and entry.flags & KEPT != 0  # Its variable may be gone.
        return entry if entry is not None and begin + size <= entry.end and not is_kept else None

    def has_all(self, directive: Directive, sections: list[Section]) -> bool:
        """Whether a compute construct has nothing to do, since its kernels count their own data."""
        for section in sections:
            slot = section.slot
            if slot.flags & FROM or slot.names_pointer or slot.is_declared or section.size <= 0:
                return False
            entry = self.holding(section.begin, section.size)
            if entry is None or entry.flags & IMPLIED:
                return False
            if section.pointer and self._entries.containing(section.pointer) is not None:
                return False
            if slot.flags & TO:
                self._note_skipped_copy(directive, entry, section, to_device=True)
        return True

    def enter(self, directive: Directive, sections: list[Section], *, is_region: bool) -> Held:
        held = Held()
        absent: list[Section] = NOTHING
        skipped: list[Section] = NOTHING
        for section in sections:
            slot = section.slot
            if slot.names_pointer or slot.is_declared:
                self._find_pointer(section)
            if slot.names_pointer or not section.size:
                continue
            if slot.is_implicit and _has_listed_part(section, sections):
                skipped = appended(skipped, section)
                continue
            entry = self.holding(section.begin, section.size) if section.size > 0 else None
            if entry is not None and is_region and not entry.flags & IMPLIED:
                self._count(directive, held, entry, section)
            elif entry is None and (slot.clause == "no_create" or self._means_pointee(section)):
                skipped = appended(skipped, section)
            else:
                self._add_items(held, section, self._flags(section, is_region))
                if entry is None and not slot.is_implicit:
                    absent = appended(absent, section)
        for section in sections:
            may_attach = section.pointer != 0 and (
                len(held.items) > 0 or self._entries.containing(section.pointer) is not None
            )
            if may_attach and section not in skipped:
                held.pointers = appended(held.pointers, section)
        if held.items or held.pointers:
            self._map(directive, held, absent, HOLD * is_region)
        return held

    def _count(self, directive: Directive, held: Held, entry: Entry, section: Section) -> None:
        """Most regions find their data present. That needs no plan, and so it is quick."""
        entry.hold_count += 1
        held.entries = appended(held.entries, entry)
        held.counted = appended(held.counted, section)
        if section.slot.flags & TO:
            self._note_skipped_copy(directive, entry, section, to_device=True)

    def _note_skipped_copy(
        self, directive: Directive, entry: Entry, section: Section, *, to_device: bool
    ) -> None:
        slot = section.slot
        flags = slot.flags | IMPLICIT * slot.is_implicit
        item = Item(section.base, section.begin, section.size, flags, slot.name)
        for subscriber in self._runtime.subscribers:
            subscriber.copy_skipped(directive, item, entry, to_device)

    def _add_items(self, held: Held, section: Section, flags: int) -> None:
        for item in self._items(section, flags):
            held.items = appended(held.items, item)

    def _map(self, directive: Directive, held: Held, absent: list[Section], flags: int) -> None:
        for span in _spans_of_members(absent, held.pointers, flags):
            held.items = appended(held.items, span)
        construct = Construct(directive)
        for item in held.items:
            construct.add(item)
        for section in held.pointers:
            if not self._is_attached(section):
                request = AttachRequest(
                    section.pointer,
                    section.pointer_size,
                    section.base,
                    section.begin,
                    section.slot.name,
                )
                request.forced = True
                construct.attach_requests.append(request)
        if construct.items or construct.attach_requests:
            execution = Execution(self._runtime, self._environment, construct)
            execution.begin(0)
            execution.enter()
            execution.end()
        held.pointers = [each for each in held.pointers if self._is_attached(each)]
        for section in held.pointers:
            self._count_attachment(section.pointer, 1)
        for section in absent:
            if section.slot.is_zeroed and (entry := self.holding(section.begin, section.size)):
                address, number = entry.translate(section.begin), self._environment.number
                omp_target_memset(self._runtime, directive.caller, address, 0, section.size, number)

    def _find_pointer(self, section: Section) -> None:
        process = self._runtime.process
        if section.is_pointer and section.slot.names_pointer:
            section.pointer = section.pointer or section.begin
            section.base = section.begin = process.read_word(section.pointer)
        if section.slot.is_declared and section.base:
            for library in self._environment.libraries.values():
                for entry in library.declared:
                    if (
                        entry.end - entry.begin > 8
                        and process.read_word(entry.begin) == section.base
                    ):
                        openacc.set_descriptor(process, section, entry.begin)

    def _means_pointee(self, section: Section) -> bool:
        """Compilers take `present(p)` to mean what the pointer points to, if that is present."""
        if not section.slot.flags & PRESENT or not section.is_pointer:
            return False
        pointee = self._runtime.process.read_word(section.begin)
        return not pointee or self._environment.table.match(pointee) is not None

    def _flags(self, section: Section, is_region: bool) -> int:
        flags = section.slot.flags | HOLD * is_region
        if section.slot.is_implicit:
            flags |= IMPLICIT
            if flags & FROM and not self._runtime.process.is_writable(section.begin):
                flags &= ~FROM
        return flags

    def _items(self, section: Section, flags: int) -> list[Item]:
        """A section with gaps gets one piece of storage, and only its own elements are copied."""
        base, name = section.base, section.slot.name
        if not section.axes or not flags & (TO | FROM) or section.size < 0:
            return [Item(base, section.begin, section.size, flags, name)]
        runs = [Item(base, start, section.run, flags, name) for start in section.runs()]
        return [Item(base, section.begin, section.size, flags & ~(TO | FROM), name), *runs]

    def end_region(self, directive: Directive, held: Held) -> None:
        if held.items:  # Subscribers may have kept the items, so these are new ones.
            held.items = [
                Item(each.base, each.begin, each.size, each.flags & ~PRESENT, each.name)
                for each in held.items
            ]
        for entry in held.entries:
            entry.hold_count -= 1
        unused: list[Entry] = NOTHING
        for position, entry in enumerate(held.entries):
            section = held.counted[position]
            if not entry.hold_count and not entry.count and not entry.permanent:
                self._add_items(held, section, self._flags(section, True) & ~PRESENT)
                unused = appended(unused, entry)
            elif section.slot.flags & FROM:
                self._note_skipped_copy(directive, entry, section, to_device=False)
        for entry in unused:
            entry.hold_count = 1  # which the plan gives back
        if held.items:
            self._leave(directive, held.items)
        if held.pointers:
            self._detach(directive, held.pointers, finalize=False)

    def exit(self, directive: Directive, sections: list[Section], *, finalize: bool) -> None:
        items: list[Item] = []
        for section in sections:
            self._find_pointer(section)
            if pointee := self._deleted_pointee(section):
                size, flags = pointee.end - pointee.begin, DELETE * finalize
                items.append(Item(pointee.base, pointee.begin, size, flags, section.slot.name))
            elif not section.slot.names_pointer and section.size:
                items += self._items(section, section.slot.flags | DELETE * finalize)
        self._leave(directive, items)
        self._detach(directive, [each for each in sections if each.pointer], finalize=finalize)

    def _deleted_pointee(self, section: Section) -> Entry | None:
        """Compilers take `delete(p)` to mean what `p` points to, unless `p` itself is present."""
        if section.slot.clause != "delete" or not section.is_pointer:
            return None
        if self._entries.containing(section.begin) is not None:
            return None
        pointee = self._runtime.process.read_word(section.begin)
        return self._environment.table.match(pointee) if pointee else None

    def drop_kept(self, directive: Directive, begin: int, end: int) -> None:
        """The descriptors that kernels have left at these addresses, where a variable now lies."""
        kept = [each for each in self._entries.overlapping(begin, end) if each.flags & KEPT]
        for entry in kept:
            entry.flags &= ~KEPT
        flags = DELETE | IMPLIED
        self._leave(directive, [Item(e.base, e.begin, e.end - e.begin, flags) for e in kept])

    def release_all(self, directive: Directive) -> None:
        entries = [each for each in self._entries.spans() if not each.permanent]
        items = [Item(e.base, e.begin, e.end - e.begin, DELETE, e.name) for e in entries]
        self._leave(directive, items)

    def _leave(self, directive: Directive, items: list[Item]) -> None:
        if items:
            execution = self._begin(directive, items)
            execution.leave()
            execution.end()

    def update(self, directive: Directive, sections: list[Section], *, if_present: bool) -> None:
        items: list[Item] = []
        for section in sections:
            flags = section.slot.flags | PRESENT * (not if_present)
            if section.size and not section.is_table:
                items += self._items(section, flags)[bool(section.axes) :]
        self._update(directive, items)

    def _update(self, directive: Directive, items: list[Item]) -> None:
        if items:
            execution = self._begin(directive, items)
            execution.update()
            execution.end()

    def _begin(self, directive: Directive, items: list[Item]) -> Execution:
        construct = Construct(directive)
        for item in items:
            construct.add(item)
        execution = Execution(self._runtime, self._environment, construct)
        execution.begin(0)
        return execution

    def _attachment_at(self, pointer: int) -> Attachment | None:
        holder = self._entries.containing(pointer)
        found = holder.attachments_in(pointer, pointer + 1) if holder is not None else []
        return found[0] if found else None

    def _is_attached(self, section: Section) -> bool:
        found = self._attachment_at(section.pointer)
        return found is not None and found.value == section.base and found.leads_somewhere()

    def _count_attachment(self, pointer: int, change: int) -> int:
        holder = self._entries.containing(pointer)
        counted, count = self._attachment_counts.pop(pointer, (None, 0))
        count = max(count * (counted is holder) + change, 0)
        if count and holder is not None:
            self._attachment_counts[pointer] = (holder, count)
        return count

    def _detach(self, directive: Directive, pointers: list[Section], *, finalize: bool) -> None:
        """The device's copy of a pointer that is no longer attached gets the host's value."""
        restored: list[Item] = []
        for section in pointers:
            if finalize:
                self._attachment_counts.pop(section.pointer, None)
            found = self._attachment_at(section.pointer)
            if not self._count_attachment(section.pointer, -1) and found is not None:
                assert found.holder.attachments is not None
                found.holder.attachments.remove(found)
                size, name = found.end - found.begin, section.slot.name
                restored.append(Item(found.begin, found.begin, size, TO | IMPLIED, name))
        self._update(directive, restored)


def _has_listed_part(whole: Section, sections: list[Section]) -> bool:
    """Then the user's clause decides what is copied."""
    for section in sections:
        is_listed = not section.slot.is_implicit and not section.slot.names_pointer
        if is_listed and 0 <= section.begin - whole.begin < whole.size:
            return True
    return False


def _spans_of_members(absent: list[Section], pointers: list[Section], flags: int) -> list[Item]:
    """A kernel finds the members of one object at their offsets, so they must share storage.

    For `copy(v.n, v.p[0:n])`, that takes in the pointer `v.p` too.
    """
    members: dict[str, list[Item]] = {}
    for section in absent if len(absent) + len(pointers) > 1 else ():
        if (parent := _parent_of(section)) and not section.pointer and section.size > 0:
            member = Item(section.base, section.begin, section.size, 0, section.slot.name)
            members.setdefault(parent, []).append(member)
    for section in pointers if members else ():
        pointer = Item(section.pointer, section.pointer, section.pointer_size, 0, section.slot.name)
        members.get(_parent_of(section), []).append(pointer)
    spans = []
    for group in (each for each in members.values() if len(each) > 1):
        first = min(group, key=lambda each: each.begin)
        size = max(each.begin + each.size for each in group) - first.begin
        spans.append(Item(first.base, first.begin, size, flags | IMPLICIT, first.name))
    return spans


def _parent_of(section: Section) -> str:
    return openacc.split_member(section.slot.name.text)[0].replace(" ", "")
