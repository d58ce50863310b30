"""How many teams and threads a launch gets."""

from __future__ import annotations

import struct
from typing import Final

from tofrom.devices.device import Grid

ENVIRONMENT: Final = struct.Struct("<2xBx6i")  # the start of `<kernel>_kernel_environment`

_WARP_SIZE: Final = 32
_USUAL_THREADS: Final = 128
_MOST_TEAMS: Final = (1 << 31) - 1
_GENERIC: Final = 1
_SPMD: Final = 2
_NO_LOOP: Final = 4  # LLVM's runtime then gives each thread a single iteration
_WAVES: Final = 64  # of teams that fill the card; further iterations go round again


class Shape:
    """What the compiler and the driver say about a kernel."""

    def __init__(self, environment: bytes, thread_limit: int, resident_threads: int) -> None:
        mode, _, most_threads, _, most_teams, record_size, records = ENVIRONMENT.unpack(environment)
        self.mode: int = mode
        self.is_generic: bool = mode == _GENERIC
        self.most_threads: int = (
            min(most_threads, thread_limit) if most_threads > 0 else thread_limit
        )
        self.most_teams: int = most_teams if most_teams > 0 else _MOST_TEAMS
        self.record_size: int = record_size  # of one team's part in a reduction
        self.records: int = records
        self.resident_threads = resident_threads
        self.main_has_own_warp = False  # as in LLVM's generic kernels

    def threads(self, grid: Grid) -> int:
        wanted = grid.threads if grid.threads > 0 else _USUAL_THREADS
        if self.main_has_own_warp and grid.threads > 0:
            wanted += _WARP_SIZE
        return min(wanted, self.most_threads)

    def teams(self, grid: Grid, threads: int) -> int:
        if grid.teams != 0:
            return max(grid.teams, 1)
        resident = max(self.resident_threads // max(threads, _USUAL_THREADS), 1)
        if grid.trip_count <= 0:
            return min(resident, self.most_teams)
        each = threads if self.mode & _SPMD and not self.mode & _GENERIC else 1
        needed = (grid.trip_count + each - 1) // each
        if self.mode & _NO_LOOP:
            return min(needed, _MOST_TEAMS)
        # One team combines the results of them all, so a reduction wants few.
        return min(needed, self.most_teams, resident if self.record_size else resident * _WAVES)
