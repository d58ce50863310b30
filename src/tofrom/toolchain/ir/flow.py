"""A function's control flow: dominators and loops, which the C API does not offer."""

import functools
from typing import NamedTuple

from tofrom.toolchain.ir.values import Block, Value


class Loop(NamedTuple):
    header: Block
    latches: list[Block]
    blocks: set[Block]


class Flow:
    """The blocks that can be reached, as they were when this was made."""

    def __init__(self, function: Value) -> None:
        self.successors: dict[Block, list[Block]] = {}
        self.order = self._reverse_postorder(function.blocks()[0])
        self.rank = {block: rank for rank, block in enumerate(self.order)}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block in self.order:
            for successor in self.successors[block]:
                self.predecessors[successor].append(block)

    def dominates(self, first: Block, second: Block) -> bool:
        if first not in self.rank or second not in self.rank:
            return False
        wanted, rank = self.rank[first], self.rank[second]
        while rank > wanted:
            rank = self._dominators[rank]
        return rank == wanted

    @functools.cached_property
    def loops(self) -> list[Loop]:
        found = []
        for header in self.order:
            sources = self.predecessors[header]
            if latches := [block for block in sources if self.dominates(header, block)]:
                found.append(Loop(header, latches, self._body(header, latches)))
        return found

    def _body(self, header: Block, latches: list[Block]) -> set[Block]:
        body, pending = {header}, list(latches)
        while pending:
            if (block := pending.pop()) not in body:
                body.add(block)
                pending += self.predecessors[block]
        return body

    def _reverse_postorder(self, entry: Block) -> list[Block]:
        finished = []
        self.successors[entry] = entry.successors
        path = [(entry, iter(self.successors[entry]))]
        while path:
            for block in path[-1][1]:
                if block not in self.successors:
                    self.successors[block] = block.successors
                    path.append((block, iter(self.successors[block])))
                    break
            else:
                finished.append(path.pop()[0])
        return finished[::-1]

    @functools.cached_property
    def _dominators(self) -> dict[int, int]:
        """Each block's immediate dominator, by rank (Cooper, Harvey and Kennedy)."""
        parents = {0: 0}

        def common_ancestor(left: int, right: int) -> int:
            while left != right:
                left, right = min(left, right), parents[max(left, right)]
            return left

        changed = True
        while changed:
            changed = False
            for rank, block in enumerate(self.order[1:], 1):
                sources = (self.rank[source] for source in self.predecessors[block])
                parent = functools.reduce(common_ancestor, (s for s in sources if s in parents))
                changed |= parents.get(rank) != parent
                parents[rank] = parent
        return parents


def may_come_first(wanted: set[Value], others: set[Value], starts: list[Value]) -> bool:
    """Whether a path from the `starts` meets one of the `wanted` before any of the `others`."""
    of_interest = {each.block for each in wanted | others}
    waiting = list(starts)
    seen: set[Block] = set()
    while waiting and wanted:
        instruction = waiting.pop()
        block = instruction.block
        while block in of_interest and instruction and instruction not in others:
            if instruction in wanted:
                return True
            instruction = instruction.next
        if block not in of_interest or not instruction:
            following = set(block.successors) - seen
            seen |= following
            waiting += [each.first for each in following]
    return False
