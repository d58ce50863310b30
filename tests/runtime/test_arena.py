"""Device addresses, for random sequences of allocations and frees."""

from hypothesis import given
from hypothesis import strategies as st

from tofrom.devices.arena import Arena

requests = st.tuples(
    st.integers(1, 1 << 22), st.integers(1, 1 << 47), st.sampled_from([0, 128, 5000])
)


@given(st.lists(requests | st.integers(0, 50), max_size=60), st.booleans())
def test_live_blocks_keep_their_alignment_and_padding(steps, joins):
    arena = Arena(1 << 32, 1 << 40, joins)
    live = []
    for step in steps:
        if isinstance(step, int):
            if live and step % 3:
                arena.give_back(live.pop(step % len(live)))
            elif live:
                arena.trim(live[step % len(live)], 128)
            continue
        size, like, padding = step
        block = arena.take(size, like, padding, padding)
        assert (block.address - like) % max(64, min(like & -like, 4096)) == 0
        assert size < 1 << 20 or (block.address - like) % 4096 == 0
        assert block.begin + padding <= block.address <= block.end - padding - size
        assert arena.allocations.containing(block.address + size - 1) is block
        assert all(other.end <= block.begin or block.end <= other.begin for other in live)
        live.append(block)
        assert all(arena.allocations.containing(each.address) is each for each in live)
        assert block.end <= arena.top


def test_joined_slots_serve_ever_larger_blocks():
    arena, waiting = Arena(1 << 32, 1 << 40, joins=True), []
    for size in range(1 << 15, 1 << 21, 1000):
        waiting.append(arena.take(size, 0, 0, 0))
        if len(waiting) > 10:
            arena.give_back(waiting.pop(0))
    assert arena.top - (1 << 32) < 2 * 11 << 21


def test_small_blocks_take_the_place_of_large_ones():
    arena = Arena(1 << 32, 1 << 40, joins=True)
    arena.give_back(arena.take(1 << 20, 0, 0, 0))
    top = arena.top
    assert all(arena.take(100, 0, 1000, 1000).end <= top for _ in range(100))


def test_full_arena_refuses():
    arena = Arena(4096, 8192)
    assert arena.take(8192, 0, 0, 0) is None
    assert arena.take(1024, 0, 0, 0) is not None
