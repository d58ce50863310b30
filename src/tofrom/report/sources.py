"""The user's source files, as reports name and quote them."""

import functools
import os

from tofrom.errors import UsageError
from tofrom.files import MEBIBYTE, read_limited
from tofrom.report.finding import Location

MAX_SOURCE_BYTES = 16 * MEBIBYTE


def relative_path(path: str) -> str:
    """The path from the working directory if the file lies below it, else the path as given."""
    try:
        return path.removeprefix(os.getcwd() + os.sep)
    except OSError:  # the working directory is gone
        return path


def source_line(location: Location) -> str:
    """The text at a location, or "" if it cannot be had."""
    lines = _lines(location.file)
    if not 1 <= location.line <= len(lines):
        return ""
    return lines[location.line - 1].decode("utf-8-sig", "replace").rstrip()


@functools.lru_cache(maxsize=8)
def _lines(path: str) -> list[bytes]:
    try:
        return read_limited(path, MAX_SOURCE_BYTES).splitlines()
    except UsageError:
        return []
