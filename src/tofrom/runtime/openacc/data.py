"""OpenACC's data actions (3.3, 2.7.2), in terms of the mapping rules.

The dynamic reference count is OpenMP's count, and the structured one is that of `ompx_hold`.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from tofrom.abi import openacc
from tofrom.abi.openacc import Section
from tofrom.events.environment import Environment
from tofrom.mapping.entries import Attachment, Entry
from tofrom.mapping.items import (
    DELETE,
    FROM,
    HOLD,
    IMPLICIT,
    IMPLIED,
    PRESENT,
    TO,
    AttachRequest,
    Construct,
    Directive,
    Item,
)
from tofrom.runtime.state import Runtime
from tofrom.runtime.steps import Execution
from tofrom.runtime.transfers import omp_target_memset

_FLAGS: Final = {
    "copy": TO | FROM,
    "copyin": TO,
    "copyout": FROM,
    "present": PRESENT,
    "create": 0,
    "no_create": 0,
    "delete": 0,
    "device": TO,
    "self": FROM,
}
_POINTER_CLAUSES: Final = ("attach", "detach")


class Listed(NamedTuple):
    """`form` has the letters of abi/openacc.py."""

    clause: str
    form: str
    section: Section


class Held:
    """What a region must give back at its end."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self.entries: list[tuple[Entry, Section]] = []  # those that it only counted
        self.pointers: list[Section] = []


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
        return entry if entry is not None and begin + size <= entry.end else None

    def enter(self, directive: Directive, listed: list[Listed], *, is_region: bool) -> Held:
        held, construct = Held(), Construct(directive)
        zeroed: list[Section] = []
        absent: list[Section] = []
        for clause, form, section in listed:
            self._find_pointer(clause, form, section)
            if clause in _POINTER_CLAUSES or not section.size:
                held.pointers += [section] * bool(section.pointer)
                continue
            if openacc.IMPLICIT in form and _has_listed_part(section, listed):
                continue
            entry = self.holding(section.begin, section.size) if section.size > 0 else None
            if entry is None and (clause == "no_create" or self._means_pointee(clause, section)):
                continue
            if section.pointer:
                held.pointers.append(section)
            if entry is not None and is_region and not _FLAGS[clause] & (TO | FROM):
                entry.hold_count += 1  # Most regions only say `present`, so this must be quick.
                held.entries.append((entry, section))
                continue
            held.items += self._items(section, self._flags(clause, form, section, is_region))
            if entry is None and openacc.IMPLICIT not in form:
                absent.append(section)
                zeroed += [section] * (openacc.ZEROED in form)
        held.items += _spans_of_members(absent, HOLD * is_region)
        self._map(construct, held)
        for section in zeroed:
            if entry := self.holding(section.begin, section.size):
                address, number = entry.translate(section.begin), self._environment.number
                omp_target_memset(self._runtime, directive.caller, address, 0, section.size, number)
        return held

    def _map(self, construct: Construct, held: Held) -> None:
        for item in held.items:
            construct.add(item)
        for section in held.pointers:
            is_possible = bool(held.items) or self._entries.containing(section.pointer)
            if is_possible and not self._is_attached(section):
                request = AttachRequest(
                    section.pointer, section.pointer_size, section.base, section.begin, section.name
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

    def _find_pointer(self, clause: str, form: str, section: Section) -> None:
        process = self._runtime.process
        if section.is_pointer and clause in _POINTER_CLAUSES:
            section.pointer = section.begin
            section.base = section.begin = process.read_word(section.pointer)
        if openacc.DECLARED in form and section.base:
            for library in self._environment.libraries.values():
                for entry in library.declared:
                    if (
                        entry.end - entry.begin > 8
                        and process.read_word(entry.begin) == section.base
                    ):
                        openacc.set_descriptor(process, section, entry.begin)

    def _means_pointee(self, clause: str, section: Section) -> bool:
        """Compilers take `present(p)` to mean what the pointer points to, if that is present."""
        if clause != "present" or not section.is_pointer:
            return False
        pointee = self._runtime.process.read_word(section.begin)
        return not pointee or self._environment.table.match(pointee) is not None

    def _flags(self, clause: str, form: str, section: Section, is_region: bool) -> int:
        flags = _FLAGS[clause] | HOLD * is_region
        if openacc.IMPLICIT in form:
            flags |= IMPLICIT
            if flags & FROM and not self._runtime.process.is_writable(section.begin):
                flags &= ~FROM
        return flags

    def _items(self, section: Section, flags: int) -> list[Item]:
        """A section with gaps gets one piece of storage, and only its own elements are copied."""
        base, name = section.base, section.name
        if not section.axes or not flags & (TO | FROM) or section.size < 0:
            return [Item(base, section.begin, section.size, flags, name)]
        runs = [Item(base, start, section.run, flags, name) for start in section.runs()]
        return [Item(base, section.begin, section.size, flags & ~(TO | FROM), name), *runs]

    def end_region(self, directive: Directive, held: Held) -> None:
        items = [
            Item(each.base, each.begin, each.size, each.flags & ~PRESENT, each.name)
            for each in held.items
        ]
        for entry, section in held.entries:
            if entry.hold_count > 1 or entry.count or entry.permanent:
                entry.hold_count -= 1
            else:
                items += self._items(section, HOLD)
        self._leave(directive, items)
        self._detach(directive, held.pointers, finalize=False)

    def exit(self, directive: Directive, listed: list[Listed], *, finalize: bool) -> None:
        items: list[Item] = []
        for clause, form, section in listed:
            self._find_pointer(clause, form, section)
            if clause not in _POINTER_CLAUSES and section.size:
                items += self._items(section, _FLAGS[clause] | DELETE * finalize)
        self._leave(directive, items)
        pointers = [each.section for each in listed if each.section.pointer]
        self._detach(directive, pointers, finalize=finalize)

    def release_all(self, directive: Directive) -> None:
        entries = [each for each in self._entries.spans() if not each.permanent]
        items = [Item(e.base, e.begin, e.end - e.begin, DELETE, e.name) for e in entries]
        self._leave(directive, items)

    def _leave(self, directive: Directive, items: list[Item]) -> None:
        if items:
            execution = self._begin(directive, items)
            execution.leave()
            execution.end()

    def update(self, directive: Directive, listed: list[Listed], *, if_present: bool) -> None:
        items: list[Item] = []
        for clause, _, section in listed:
            flags = _FLAGS[clause] | PRESENT * (not if_present)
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
                size = found.end - found.begin
                restored.append(Item(found.begin, found.begin, size, TO | IMPLIED, section.name))
        self._update(directive, restored)


def _has_listed_part(whole: Section, listed: list[Listed]) -> bool:
    """Then the user's clause decides what is copied."""
    return any(
        0 <= section.begin - whole.begin < whole.size
        for clause, form, section in listed
        if openacc.IMPLICIT not in form and clause not in _POINTER_CLAUSES
    )


def _spans_of_members(sections: list[Section], flags: int) -> list[Item]:
    """A kernel finds the members of one object at their offsets, so they must share storage."""
    members: dict[str, list[Section]] = {}
    for section in sections if len(sections) > 1 else ():
        parent, _ = openacc.split_member(section.name.text)
        if parent and not section.pointer and section.size > 0:
            members.setdefault(parent.replace(" ", ""), []).append(section)
    spans = []
    for group in (each for each in members.values() if len(each) > 1):
        first = min(group, key=lambda each: each.begin)
        size = max(each.begin + each.size for each in group) - first.begin
        spans.append(Item(first.base, first.begin, size, flags | IMPLICIT, first.name))
    return spans
