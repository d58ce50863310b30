"""The kernels' heap, which must serve all the teams that the card runs at once."""

from __future__ import annotations

from typing import Final

from tofrom.devices.cuda.cards import Card
from tofrom.devices.cuda.driver import Driver

_USUAL_SIZE: Final = 8 << 20  # CUDA's own default, which stays for what no kernel has announced
_LARGEST_SIZE: Final = 1 << 30
_TEAMS_PER_MULTIPROCESSOR: Final = 32


class Need:
    """The bytes that a kernel is known to allocate, as toolchain/nvptx/heap.py has counted them."""

    def __init__(self, of_team: int, of_thread: int) -> None:
        self.of_team = of_team
        self.of_thread = of_thread


class Heap:
    """`given_size` is the user's choice, or 0."""

    def __init__(self, driver: Driver, card: Card, given_size: int) -> None:
        self._driver = driver
        self._card = card
        self._size = given_size or _USUAL_SIZE
        self._may_grow = not given_size

    def make_room(self, need: Need) -> None:
        """The driver refuses once a kernel has used the heap. `most_teams` then steps in."""
        card, api = self._card, self._driver.api
        teams = card.multiprocessors * _TEAMS_PER_MULTIPROCESSOR
        wanted = _USUAL_SIZE + teams * need.of_team + card.resident_threads * need.of_thread
        wanted = min(wanted, _LARGEST_SIZE)
        if self._may_grow and wanted > self._size:
            (status,) = api.cuCtxSetLimit(api.CUlimit.CU_LIMIT_MALLOC_HEAP_SIZE, wanted)
            self._size = self._size if status else wanted

    def most_teams(self, need: Need, threads: int, teams: int) -> int:
        """For a launch that may have any number of teams, and would like so many."""
        card = self._card
        fitting = max(self._size // (need.of_team + threads * need.of_thread), 1)
        resident = min(
            card.resident_threads // threads, card.multiprocessors * _TEAMS_PER_MULTIPROCESSOR
        )
        return teams if fitting >= min(teams, resident) else fitting
