"""The mapping rules of docs/mapping.md, byte by byte and by brute force.

It shares no code with tofrom, and is meant to be too simple to be wrong in the same way.
"""

import itertools
from dataclasses import dataclass, field
from typing import NamedTuple

from mapping_terms import HOST, UNDEFINED, pointer_bytes


class Refused(Exception):
    """Its argument is the set of faults of which a runtime may report any one."""


@dataclass(eq=False)
class Block:
    addresses: set[int]
    close: bool = False
    separate: bool = True
    permanent: bool = False
    references: dict[str, int] = field(default_factory=lambda: {"dynamic": 0, "hold": 0})
    copy: dict[int, object] = field(default_factory=dict)
    attached: dict[int, "Edge"] = field(default_factory=dict)


class Edge(NamedTuple):
    pointer: int
    size: int
    value: int
    holder: Block
    pointee: Block | None
    only_in_kernels: bool = False


class Translated(NamedTuple):
    """One byte of the device address of `value`, relative to a block. We choose no addresses."""

    block: Block
    value: int
    number: int


class Model:
    def __init__(self, host, *, unified, on_conflict):
        self.host = dict(enumerate(host, HOST))
        self.blocks = []
        self.unified = unified
        self.on_conflict = on_conflict

    def declare(self, begin, size):
        addresses = set(range(begin, begin + size))
        copy = dict.fromkeys(addresses, UNDEFINED)
        self.blocks.append(Block(addresses, separate=not self.unified, permanent=True, copy=copy))

    def kernel_writes(self, address, value):
        block = _block_at(self.blocks, address)
        if block and block.separate:
            block.copy[address] = value
        elif self.unified:
            self.host[address] = value

    def enter(self, clauses, allocations=None):
        """Returns the pointers whose attachment had no legal storage."""
        faults = {fault for clause in clauses if (fault := self._fault(clause))}
        if faults:
            raise Refused(faults)
        new = self._new_blocks(clauses)
        blocks = {c: _lowest(self.blocks + new, c) for c in clauses}
        edges = [edge for c in clauses if (edge := self._edge(c, blocks[c], new))]
        impossible = self._choose_storage(new, edges) if self.unified else []
        if allocations is not None and sum(block.separate for block in new) > allocations:
            raise Refused({"DeviceFull"})
        self.blocks += new
        for block, counter in {(blocks[c], _counter(c)) for c in clauses if blocks[c]}:
            block.references[counter] += 1
        for block in new:
            unasked = self.unified and block.separate and not block.close
            block.copy = {a: self.host[a] if unasked else UNDEFINED for a in block.addresses}
        for clause, block in blocks.items():
            if block and "to" in clause.words and (block in new or "always" in clause.words):
                self._copy_in(block, clause.addresses)
        self._attach(edges, impossible)
        return {edge.pointer for edge in impossible}

    def leave(self, clauses):
        """Returns how many clauses were ignored because they overlap a block only in part."""
        self._require_present(clauses)
        usable = [clause for clause in clauses if not self._fault(clause)]
        blocks = {c: block for c in usable if (block := _lowest(self.blocks, c))}
        for block, counter in {(block, _counter(c)) for c, block in blocks.items()}:
            block.references[counter] = max(block.references[counter] - 1, 0)
        for clause, block in blocks.items():
            if "delete" in clause.words:
                block.references[_counter(clause)] = 0
        self.blocks = [b for b in self.blocks if b.permanent or any(b.references.values())]
        for clause, block in blocks.items():
            if "from" in clause.words and (block not in self.blocks or "always" in clause.words):
                self._copy_out(block, clause.addresses)
        return len(clauses) - len(usable)

    def update(self, clauses):
        self._require_present(clauses)
        for word, copy in (("from", self._copy_out), ("to", self._copy_in)):
            for clause, block in itertools.product(clauses, self.blocks):
                if word in clause.words:
                    copy(block, clause.addresses)

    def _fault(self, clause):
        block = _lowest(self.blocks, clause)
        usable = block and ("implicit" in clause.words or set(clause.addresses) <= block.addresses)
        if "present" in clause.words and clause.begin and not usable:
            return "NotPresent"
        return "MapExtension" if block and not usable else None

    def _require_present(self, clauses):
        if any(self._fault(clause) == "NotPresent" for clause in clauses):
            raise Refused({"NotPresent"})

    def _new_blocks(self, clauses):
        new = []
        for clause in clauses:
            if clause.size and not _lowest(self.blocks, clause):
                block = Block(set(clause.addresses), close="close" in clause.words)
                for other in [other for other in new if other.addresses & block.addresses]:
                    new.remove(other)
                    block.addresses |= other.addresses
                    block.close |= other.close
                new.append(block)
        return new

    def _edge(self, clause, pointee, new):
        """Rule 3."""
        holder = _block_at(self.blocks + new, clause.pointer)
        if holder is None or clause.pointer + 7 not in holder.addresses:
            return None
        if "older" not in clause.words:
            pointee = _block_at(self.blocks + new, clause.begin)
        edge = Edge(clause.pointer, clause.pointer_size, clause.value, holder, pointee)
        if pointee and ("forced" in clause.words or {holder, pointee} & set(new)):
            return edge
        if "older" not in clause.words:
            return None
        # This form promises an outcome, so we try the attachment and keep it if it changes one.
        last = holder.attached.get(clause.pointer)
        before = _leads_to(last) if last else "unknown" if holder in new else "data"
        after = _leads_to(edge._replace(pointee=pointee or _stays_with(last, clause.value)))
        return edge if after != before else None

    def _choose_storage(self, new, edges):
        """Rules 7 and 8, by trying every subset of the new blocks as the separate ones."""
        fixed = {block for block in self.blocks if block.separate}

        def legal_choices(edges):
            subsets = (itertools.combinations(new, size) for size in range(len(new) + 1))
            choices = (fixed.union(chosen) for chosen in itertools.chain.from_iterable(subsets))
            return [s for s in choices if all(e.holder in s for e in edges if e.pointee in s)]

        impossible = []
        if not legal_choices(edges):
            if self.on_conflict == "error":
                raise Refused({"AttachConflict"})
            inner = [edge for edge in edges if edge.pointee not in fixed]
            impossible = [edge for edge in edges if not legal_choices([*inner, edge])]
        choices = legal_choices([edge for edge in edges if edge not in impossible])
        needed = set.intersection(*choices)
        wished = needed | {block for block in new if block.close}
        best = max((choice for choice in choices if choice <= wished), key=len)
        for block in new:
            block.separate = block in best
        return impossible

    def _attach(self, edges, impossible):
        if self.on_conflict == "skip":
            edges = [edge for edge in edges if edge not in impossible]
        for pointer in {edge.pointer for edge in edges}:
            rivals = [edge for edge in edges if edge.pointer == pointer]
            edge = min(rivals, key=lambda e: min(e.pointee.addresses) if e.pointee else 0)
            holder = edge.holder
            holder.attached.pop(pointer, None)
            self._copy_in(holder, range(pointer, pointer + edge.size))
            if edge.pointee is None and pointer + 8 not in _extent(edge):
                continue
            holder.attached[pointer] = edge._replace(only_in_kernels=edge in impossible)
            for number, byte in enumerate(pointer_bytes(edge.value)):
                translated = Translated(edge.pointee, edge.value, number)
                holder.copy[pointer + number] = translated if edge.pointee else byte

    def _copy_in(self, block, addresses):
        for address in block.addresses.intersection(addresses):
            if not any(0 <= address - pointer < 8 for pointer in block.attached):
                block.copy[address] = self.host[address]

    def _copy_out(self, block, addresses):
        for address in block.addresses.intersection(addresses):
            if block.separate and not any(address in _extent(e) for e in block.attached.values()):
                self.host[address] = block.copy[address]


def _leads_to(edge):
    """What a kernel would find in the pointer. An unattached plain pointer is just data."""
    return (edge.value, edge.pointee) if edge.pointee or edge.size > 8 else "data"


def _stays_with(last, value):
    """An attachment outlives its pointee for as long as the host's pointer is unchanged."""
    return last.pointee if last and last.value == value else None


def _extent(edge):
    return edge.holder.addresses.intersection(range(edge.pointer, edge.pointer + edge.size))


def _counter(clause):
    return "hold" if "hold" in clause.words else "dynamic"


def _block_at(blocks, address):
    return next((block for block in blocks if address in block.addresses), None)


def _lowest(blocks, clause):
    found = (_block_at(blocks, address) for address in clause.addresses or [clause.begin])
    return next(filter(None, found), None)
