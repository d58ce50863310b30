"""Random clauses over a small heap of nodes that point to each other.

A node is a pointer, eight bytes of data, and a descriptor: an address and eight bytes of bounds.
"""

from typing import NamedTuple

from hypothesis import strategies as st
from mapping_terms import HOST, clause, pointer_bytes, pointer_value

NODE_SIZE = 32
NODES = range(HOST, HOST + 5 * NODE_SIZE, NODE_SIZE)
END = NODES.stop
POINTER_SIZES = {node + offset: size for node in NODES for offset, size in ((0, 8), (16, 16))}
DATA = [node + offset for node in NODES for offset in range(8, 16)]

# Mostly whole nodes, or most constructs would fail. Some views cut pointers in two.
_VIEWS = [(0, 32)] * 14 + [(0, 8), (8, 8), (16, 16), (0, 16), (8, 24), (16, 8), (4, 16), (16, 32)]
_VIEWS += [(0, 64), (0, 0), (12, 0)]

slots = st.sampled_from(list(POINTER_SIZES))
targets = st.sampled_from([*NODES, *NODES, *NODES, NODES[1] + 8, NODES[3] + 16, 0])
policies = st.sampled_from(["error", "skip", "during-kernels"])


class Request(NamedTuple):
    """A view of a node, or of what a pointer will point to when the directive runs."""

    origin: int
    through_pointer: bool
    view: tuple[int, int]
    words: str

    def to_clause(self, memory):
        offset, size = self.view
        if not self.through_pointer:
            begin = self.origin + offset
            return clause(begin, min(size, END - begin), self._words_for(size))
        value = pointer_value([memory[self.origin + number] for number in range(8)])
        pointer = {"pointer": self.origin, "pointer_size": POINTER_SIZES[self.origin]}
        if not value:
            return clause(0, 0, self.words, **pointer)
        begin = min(value + offset, END - 8)
        size = min(size or 8 * ("older" in self.words), END - begin)
        return clause(begin, size, self._words_for(size), value=value, **pointer)

    def _words_for(self, size):
        # Which entry an empty item matches from outside is left to test_rules.py.
        return self.words if size else self.words.replace("present", "")


def requests(*word_choices, max_size=4):
    """Each choice is a list from which every request takes one string of words."""
    origins = [(node, False) for node in NODES] * 2 + [(slot, True) for slot in POINTER_SIZES]
    request = st.builds(
        lambda origin, view, *words: Request(*origin, view, " ".join(words)),
        st.sampled_from(origins),
        st.sampled_from(_VIEWS),
        *map(st.sampled_from, word_choices),
    )
    return st.lists(request, min_size=1, max_size=max_size)


@st.composite
def heaps(draw):
    memory = [f"initial {offset}" for offset in range(END - HOST)]
    for slot in POINTER_SIZES:
        memory[slot - HOST : slot - HOST + 8] = pointer_bytes(draw(targets))
    return memory
