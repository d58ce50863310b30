"""Telling whether two runs printed the same."""

import math
import re
from typing import Final

_REAL: Final = re.compile(rb"([-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eEdD][-+]?\d))(?:[eEdD][-+]?\d+)?)")
# A device adds up in another order, which shows in the last digits of single precision.
_TOLERANCE: Final = 1e-5


def are_alike(left: bytes, right: bytes) -> bool:
    if left == right:
        return True
    lefts, rights = _REAL.split(left), _REAL.split(right)
    return (
        len(lefts) == len(rights)
        and [each.split() for each in lefts[::2]] == [each.split() for each in rights[::2]]
        and all(map(_are_close, lefts[1::2], rights[1::2]))
    )


def _are_close(left: bytes, right: bytes) -> bool:
    first, second = (float(each.lower().replace(b"d", b"e")) for each in (left, right))
    return math.isclose(first, second, rel_tol=_TOLERANCE)
