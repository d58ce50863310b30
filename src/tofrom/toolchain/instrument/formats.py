"""What the arguments of `printf` and `scanf` point at, read from a constant format."""

import re
from collections.abc import Iterator

STRING = 0

_PRINTED = re.compile(rb"%[-+ #0']*(\*|\d*)(\.(?:\*|\d*))?(hh|ll|[hlLjzt])?(.)", re.DOTALL)
_SCANNED = re.compile(rb"%(\*)?(\d*)(hh|ll|[hlLjzt])?(\[\^?.[^]]*]|.)", re.DOTALL)
_INTEGER_SIZES = {b"hh": 1, b"h": 2, None: 4}
_FLOAT_SIZES = {None: 4, b"l": 8, b"L": 10}


def printed_strings(format_: bytes) -> Iterator[int]:
    """Which of the arguments after the format are strings that get printed whole."""
    position = 0
    for match in _PRINTED.finditer(format_):
        width, precision, length, conversion = match.groups()
        if conversion in b"%m":
            continue
        if conversion not in b"diouxXeEfFgGaAcspn":  # numbered arguments, or an extension
            return
        position += (width == b"*") + (precision == b".*")
        if conversion == b"s" and not precision and not length:
            yield position
        position += 1


def scanned_sizes(format_: bytes) -> Iterator[int]:
    """For each argument in turn, the bytes stored through it, or STRING."""
    for match in _SCANNED.finditer(format_):
        suppressed, width, length, conversion = match.groups()
        if suppressed or conversion == b"%":
            continue
        if conversion in b"diouxX":
            yield _INTEGER_SIZES.get(length, 8)
        elif conversion in b"eEfFgGaA" and length in _FLOAT_SIZES:
            yield _FLOAT_SIZES[length]
        elif conversion == b"c" and not length:
            yield int(width or 1) or 1
        elif conversion[:1] in b"s[" and not length:
            yield STRING
        else:  # after %n and its kin, the result no longer counts the arguments
            return
