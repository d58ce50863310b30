"""The interpreter starts without site-packages, which only findings and GPUs need."""

import functools

from tofrom.native.bridge import OWNS_INTERPRETER


@functools.cache
def find_packages() -> None:
    if OWNS_INTERPRETER:
        import site

        site.main()
