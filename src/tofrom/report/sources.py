"""The user's source files, as reports name and quote them."""

import os

from tofrom.report.finding import Location
from tofrom.source.files import source_file


def relative_path(path: str) -> str:
    """The path from the working directory if the file lies below it, else the path as given."""
    try:
        return path.removeprefix(os.getcwd() + os.sep)
    except OSError:  # the working directory is gone
        return path


def source_line(location: Location) -> str:
    """The text at a location, or "" if it cannot be had."""
    return source_file(location.file).line(location.line).decode("utf-8-sig", "replace").rstrip()
