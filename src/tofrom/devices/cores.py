"""The cores that the program started with, of which OMP_PROC_BIND may leave a thread just one."""

import contextlib
import os
from collections.abc import Iterator

from tofrom.native import calls


@contextlib.contextmanager
def first_cores() -> Iterator[None]:
    """Give them all back to this thread for a while, and so to what it starts."""
    cores = os.sched_getaffinity(0)
    calls.use_first_cores()
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
