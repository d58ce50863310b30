"""Telling that work which depends only on the program's memory would come out the same again."""

from __future__ import annotations

from typing import Final

from tofrom.native.access import Process


class Journal:
    """Between `begin` and `end` it notes each word that `read_word` and `read_words` read."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self.begin: Final = process.function("tofrom_begin_journal")
        self._end = process.function("tofrom_end_journal")
        self._copy = process.function("tofrom_copy_journal")
        self._holds = process.function("tofrom_journal_holds")

    def end(self) -> bytearray:
        reads = bytearray(self._end())
        self._copy(self._process.address_of(reads))
        return reads

    def holds(self, reads: bytearray) -> bool:
        """Whether all of those words still have their values."""
        return self._holds(self._process.address_of(reads), len(reads)) != 0
