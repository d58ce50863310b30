"""Parameters that repeat a check, which `make test` leaves to `make test-full`.

A whole test is left to it by `@pytest.mark.repeat`.
"""

import pytest


def repeats_after(first, *others):
    """`parametrize("level", repeats_after("-O2", "-O0"))` gives `make test` only -O2."""
    return [first, *map(_repeat, others)]


def sampled(values, one_in):
    """Gives `make test` one value in so many. A value may be a `pytest.param`."""
    return [each if number % one_in == 0 else _repeat(each) for number, each in enumerate(values)]


def _repeat(value):
    if isinstance(value, type(pytest.param())):
        return pytest.param(*value.values, id=value.id, marks=[*value.marks, pytest.mark.repeat])
    return pytest.param(value, marks=pytest.mark.repeat)
