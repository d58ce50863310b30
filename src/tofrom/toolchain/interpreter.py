"""The Python that the runtime starts inside a program."""

import functools
import sys

from tofrom.errors import UsageError


@functools.cache
def libpython() -> str:
    """The path of this interpreter's shared library."""
    from find_libpython import find_libpython  # type: ignore[import-untyped,unused-ignore]

    path = find_libpython()
    if not path or ".so" not in path:
        raise UsageError(
            f"{sys.executable} has no shared library (libpython), which the runtime needs; "
            "install python3-dev, or use a Python built with --enable-shared"
        )
    return str(path)
