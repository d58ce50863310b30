"""Counts that a run's processes share. They outlast a crash, and need no room on a disk to grow."""

import ctypes
import os
import struct
from collections.abc import Sequence

from tofrom.errors import FAILURE_STATUS
from tofrom.native import RUNTIME_LIBRARY, layout
from tofrom.options import Options
from tofrom.report import units
from tofrom.report.runs import EXITED, Run


def create(folder: str) -> None:
    with open(os.path.join(folder, layout.TALLY_FILE), "wb") as file:
        file.write(bytes(8 * layout.TALLY_WORDS))


def read(folder: str) -> Sequence[int]:
    with open(os.path.join(folder, layout.TALLY_FILE), "rb") as file:
        return struct.unpack(f"{layout.TALLY_WORDS}q", file.read())


def add_to(folder: str, counts: Sequence[int]) -> None:
    """Pass an inner run's counts on. Its findings are merged, so their number stays behind."""
    library = ctypes.CDLL(RUNTIME_LIBRARY)
    library.tofrom_open_tally(os.fsencode(os.path.join(folder, layout.TALLY_FILE)))
    for what, count in enumerate(counts):
        if what != layout.TALLY_FINDINGS:
            library.tofrom_count(what, ctypes.c_int64(count))


def with_counts(run: Run, counts: Sequence[int], options: Options) -> Run:
    kernels, unchecked = counts[layout.TALLY_LAUNCHES], counts[layout.TALLY_UNCHECKED_KERNELS]
    has_accesses = counts[layout.TALLY_CHECKED_KERNELS] > 0
    has_races = has_accesses and options.watches_kernels
    checks = {"mappings": True, "accesses": has_accesses, "races": has_races}
    return run._replace(
        checks=tuple(name for name, is_on in checks.items() if is_on and options.check),
        kernels=kernels,
        unchecked_kernels=unchecked,
        suppressed=counts[layout.TALLY_SUPPRESSED],
        watched_kernels=counts[layout.TALLY_WATCHED_LAUNCHES],
        sampled_kernels=counts[layout.TALLY_SAMPLED_LAUNCHES],
    )


def unmet_requirement(run: Run) -> str:
    """Why --require-checks fails, if it does."""
    if not run.kernels:
        return "--require-checks: no kernel ran on a device"
    if run.unchecked_kernels:
        return "--require-checks: some kernels ran without checks; build every file with them"
    return ""


def shortfalls(run: Run, options: Options) -> list[str]:
    """The closing line of a run that checked less than its silence suggests, if it did."""
    if not options.check or options.require_checks or run.ending != EXITED:
        return []
    if run.status == FAILURE_STATUS:  # tofrom has already said why it gave up
        return []
    if not run.kernels:
        return ["no kernel ran on a device, so none was checked"]
    if run.unchecked_kernels and options.device == "emulated":
        return [
            f"{units.counted(run.unchecked_kernels, 'kernel')} had no access checks; build with "
            "tofrom-cc, tofrom-c++ or tofrom-fortran, and without --no-check"
        ]
    if options.races and run.watched_kernels < run.kernels:
        return [f"--races {run.how_much_was_watched}; --watch-every-launch watches them all"]
    return []
