"""Runs our rules on clauses, and carries out their plans as a device would."""

from mapping_terms import DEVICE, HOST, UNDEFINED, pointer_bytes

from tofrom.mapping import items
from tofrom.mapping.enter import enter
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.items import AttachRequest, Construct, Directive, DirectiveKind, Item
from tofrom.mapping.leave import finish, leave
from tofrom.mapping.table import DelegatingAllocator, Table
from tofrom.mapping.update import update


class DeviceFull(Exception):
    pass


def construct_of(clauses):
    construct = Construct(Directive(DirectiveKind.TARGET))
    for clause in clauses:
        flags = sum(getattr(items, word.upper()) for word in clause.words - {"forced", "older"})
        item = Item(clause.value or clause.begin, clause.begin, clause.size, flags)
        construct.add(item)
        if clause.pointer:
            request = AttachRequest(clause.pointer, clause.pointer_size, clause.value, clause.begin)
            request.forced = "forced" in clause.words
            request.item = item if "older" in clause.words else None
            construct.attach_requests.append(request)
    return construct


def _contents(construct):
    items = [(item.base, item.begin, item.size, item.flags) for item in construct.items]
    return items, [(each.pointer, each.value, each.forced) for each in construct.attach_requests]


class Driver:
    def __init__(self, host=range(256), *, unified=False, on_conflict="error"):
        self.memory = dict(enumerate(host, HOST))  # device bytes join it at their own addresses
        allocator = DelegatingAllocator(self.allocate_for, self.free_for)
        self.table = Table(allocator, unified=unified, on_conflict=on_conflict)
        self.allocations_left = None
        self.plans = {}  # the latest of each construct
        self._next_address = DEVICE

    def allocate_for(self, entry):
        if self.allocations_left is not None:
            if self.allocations_left == 0:
                raise DeviceFull
            self.allocations_left -= 1
        self._next_address += 0x1000
        self.write(self._next_address, [UNDEFINED] * (entry.end - entry.begin))
        return self._next_address

    def free_for(self, entry):
        for offset in range(entry.end - entry.begin):
            del self.memory[entry.device + offset]

    def read(self, address, size):
        return [self.memory[address + offset] for offset in range(size)]

    def write(self, address, values):
        self.memory.update(enumerate(values, address))

    def device_address(self, address):
        """Where a kernel finds a host byte, or None if it cannot."""
        entry = self.table.entries.containing(address)
        if entry is None:
            return address if self.table.unified else None
        return entry.translate(address)

    def entries(self):
        return self.table.entries.spans()

    def declare(self, begin, size):
        entry = Entry(begin, begin + size, begin, items.NAMELESS, Directive(DirectiveKind.DECLARE))
        entry.permanent = True
        entry.separate = not self.table.unified
        entry.reason = DECLARED
        if entry.separate:
            entry.device = self.allocate_for(entry)
        self.table.add(entry)

    def enter(self, *clauses):
        return self.run(enter, construct_of(clauses))

    def leave(self, *clauses):
        return self.run(leave, construct_of(clauses))

    def update(self, *clauses):
        return self.run(update, construct_of(clauses))

    def finish(self, construct):
        return self.run(finish, construct, self.plans[construct])

    def run(self, rule, construct, *earlier):
        asked = _contents(construct)
        plan = self.plans[construct] = rule(self.table, construct, *earlier)
        assert _contents(construct) == asked, "planning changed its input"
        for copy in plan.to_host:
            self._overwrite(copy.begin, self.read(copy.device, copy.size))
        for entry in plan.removed:
            if entry.separate:
                self.free_for(entry)
        for copy in plan.to_device:
            self._overwrite(copy.device, self.read(copy.begin, copy.size))
        for attachment in plan.attached:
            bounds = self.read(attachment.begin, attachment.end - attachment.begin)[8:]
            address = attachment.holder.translate(attachment.begin)
            self._overwrite(address, pointer_bytes(attachment.device_value) + bounds)
        return plan

    def snapshot(self):
        """All that a later construct or access could notice."""
        entries = [
            (
                (entry.begin, entry.end, entry.base, entry.device, entry.live, entry.reason),
                (entry.flags, entry.count, entry.implied_count, entry.hold_count),
                [
                    (a.begin, a.end, a.value, a.device_value, a.deferred, a.leads_somewhere())
                    for a in entry.attachments_in(entry.begin, entry.end)
                ],
            )
            for entry in self.entries()
        ]
        return entries, dict(self.memory)

    def _overwrite(self, address, values):
        assert len(self.read(address, len(values))) > 0  # and all of it is allocated
        self.write(address, values)
