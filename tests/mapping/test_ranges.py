"""RangeIndex against a plain list."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tofrom.mapping.ranges import RangeIndex, Span


def check_queries(index, spans, address, size):
    spans = sorted(spans, key=lambda span: span.begin)
    ahead = [span for span in spans if span.end > address]
    behind = [span for span in spans if span.end <= address]
    assert index.spans() == spans
    assert index.after(address) is next(iter(ahead), None)
    assert index.before(address) is next(reversed(behind), None)
    assert index.containing(address) is next((s for s in ahead if s.begin <= address), None)
    assert index.overlapping(address, address + size) == [
        span for span in ahead if span.begin < address + size
    ]


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 6)), max_size=30))
def test_any_sequence_of_additions_and_removals(steps):
    index, spans = RangeIndex(), []
    for begin, size in steps:
        in_the_way = [span for span in spans if span.begin < begin + size and begin < span.end]
        if in_the_way:
            index.remove(in_the_way[0])
            spans.remove(in_the_way[0])
        else:
            spans.append(Span(begin, begin + size))
            index.add(spans[-1])
        for address in range(begin - 2, begin + size + 2):
            check_queries(index, spans, address, size)


@pytest.mark.parametrize("order", ["ascending", "descending", "shuffled"])
def test_chunks_split_and_vanish(order):
    generator = random.Random(0)
    spans = [Span(begin, begin + generator.choice([3, 4])) for begin in range(0, 6000, 4)]
    if order == "descending":
        spans.reverse()
    elif order == "shuffled":
        generator.shuffle(spans)
    index = RangeIndex()
    for span in spans:
        index.add(span)
    for below, above in zip(index.spans(), index.spans()[1:], strict=False):
        assert index.before(below.end) is below and index.after(below.end) is above
    while spans:
        removed = spans.pop()
        index.remove(removed)
        if len(spans) % 8 == 0:
            check_queries(index, spans, removed.begin, generator.randrange(1, 3000))


def test_the_cursor_follows_a_walk_across_chunks():
    generator = random.Random(1)
    spans = {begin: Span(begin, begin + 3) for begin in range(0, 4400, 4)}
    index, address = RangeIndex(), 1000
    for span in spans.values():
        index.add(span)
    for _ in range(1500):
        address += generator.choice([-8, -4, -1, 0, 1, 4, 4, 8])
        begin = address & -4
        if generator.random() < 0.5 and begin in spans:
            index.remove(spans.pop(begin))
        elif begin not in spans:
            index.add(spans.setdefault(begin, Span(begin, begin + 3)))
        check_queries(index, spans.values(), address, 5)
