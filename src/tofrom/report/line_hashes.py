"""The fingerprint by which GitHub recognises an alert after its line has moved.

Its upload action computes the same value, and warns if a report has another.
"""

import functools
from collections import Counter
from typing import Final

from tofrom.source.files import SourceFile

_WINDOW: Final = 100
_BASE: Final = 37
_END_OF_FILE: Final = 0xFFFF


@functools.lru_cache(maxsize=16)
def line_hashes(file: SourceFile) -> list[str]:
    """Each line's is a hash of the UTF-16 units from its start on, without blanks or tabs.

    A count tells lines with the same hash apart.
    """
    text = file.content.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    units = list(memoryview(text.replace(" ", "").replace("\t", "").encode("utf-16-le")).cast("H"))
    starts = [0, *(at + 1 for at, unit in enumerate(units) if unit == ord("\n"))]
    units += [_END_OF_FILE, *[0] * _WINDOW]
    seen: Counter[int] = Counter()
    hashes = []
    for start in starts:
        value = 0
        for unit in units[start : start + _WINDOW]:
            value = (value * _BASE + unit) % 2**64
        seen[value] += 1
        hashes.append(f"{value:x}:{seen[value]}")
    return hashes
