"""Searches skip pages by their summaries, and must still find what the states themselves say."""

import ctypes
import mmap
import random

import pytest

from tofrom.native import layout
from tofrom.native.layout import BAD, OWN, PAGE_SIZE, SPECIAL, SYNCED
from tofrom.native.shadow import Shadow

SIZE = 6 * PAGE_SIZE


def states_of(begin, size):
    packed = ctypes.string_at(layout.SHADOW_BASE + begin // 4, size // 4)
    return bytes(byte >> shift & 3 for byte in packed for shift in (0, 2, 4, 6))


def some_span(chance):
    grain = chance.choice([1, 4, 32, PAGE_SIZE])
    begin, end = sorted(chance.sample(range(0, SIZE + 1, grain), 2))
    return begin, min(end - begin, chance.choice([1, 8, 24, SIZE, SIZE, SIZE]))


@pytest.mark.parametrize("twin_offset", [0, 32, 8])
def test_searches_agree_with_the_states_after_any_changes(process, twin_offset):
    chance, shadow = random.Random(twin_offset), Shadow(process)
    memory = mmap.mmap(-1, 2 * SIZE + PAGE_SIZE)
    host = process.address_of(memory)
    sides = [host, host + SIZE + twin_offset]
    shadow.forget(host, len(memory))
    shadow.set_state(host, len(memory), SYNCED)
    is_clean = process.function("__tofrom_range_is_clean")
    changes = [
        lambda at, twin, size: shadow.set_state(at, size, chance.randrange(4)),
        lambda at, twin, size: shadow.replace_state(at, size, *chance.sample(range(4), 2)),
        lambda at, twin, size: shadow.poison(at, 0, size),
        lambda at, twin, size: shadow.outdate(at, 0, twin, size, chance.randrange(4)),
        lambda at, twin, size: shadow.pass_on(at, 0, twin, size, True),
        lambda at, twin, size: shadow.settle(at, 0, twin, 0, size, layout.SETTLE_EQUAL),
        lambda at, twin, size: process.function("__tofrom_store")(at, size),
    ]
    shadow.set_checking(True)
    for _ in range(400):
        chance.shuffle(sides)
        offset, size = some_span(chance)
        chance.choice(changes)(sides[0] + offset, sides[1] + offset, size)
        for side in sides:
            offset, size = some_span(chance)
            states = states_of(side, SIZE)[offset : offset + size]
            for state in (SYNCED, BAD, SPECIAL):
                expected = side + offset + states.find(state) if state in states else 0
                assert shadow.find_state(side + offset, size, state) == expected
            for mask, allowed in ((0xFF, {OWN}), (0xAA, {OWN, SYNCED})):
                stride = chance.choice([1, 3, 150])
                answer = is_clean(side + offset, stride, len(states[::stride]), 1, mask)
                assert answer & 1 == (set(states[::stride]) <= allowed)
    shadow.forget(host, len(memory))
