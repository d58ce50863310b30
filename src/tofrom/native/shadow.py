"""The state of each byte, on each side, and the C functions that change ranges of them.

OWN      This side has the newest value, or nobody follows the byte. No access is looked at.
SYNCED   No side has written it since they agreed. A write makes it OWN, and its page dirty.
BAD      Stale, or filled with poison because nobody wrote it. A read is a finding.
SPECIAL  On a device, padding or freed storage. On the host, the edge of a heap block, or a scalar
         whose new value a kernel kept.

Hooks change only their own side. The other side learns of it when dirty pages are reconciled, at
each construct and at the end of each kernel. A `window` is what to add to an address to reach its
byte from the host; a `twin` is the same byte on the other side.
"""

from __future__ import annotations

from typing import Final

from tofrom.native.access import Process


class Shadow:
    """native/shadow/shadow.c and twins.c say what each function takes and returns."""

    def __init__(self, process: Process) -> None:
        self.set_checking: Final = process.function("tofrom_set_checking")
        self.take_dirty: Final = process.function("tofrom_take_dirty")

        self.set_state: Final = process.function("tofrom_set_state")
        self.replace_state: Final = process.function("tofrom_replace_state")
        self.find_state: Final = process.function("tofrom_find_state")
        self.skip_state: Final = process.function("tofrom_skip_state")
        self.forget: Final = process.function("tofrom_forget")
        self.written: Final = process.function("tofrom_written")
        self.watch: Final = process.function("tofrom_watch")
        self.mark_mapped: Final = process.function("tofrom_mark_mapped")
        self.mark_examined: Final = process.function("tofrom_mark_examined")
        self.poison: Final = process.function("tofrom_poison")

        self.outdate: Final = process.function("tofrom_outdate")
        self.settle: Final = process.function("tofrom_settle")
        self.is_rewritten: Final = process.function("tofrom_is_rewritten")
        self.pass_on: Final = process.function("tofrom_pass_on")
        self.fill_of: Final = process.function("tofrom_fill_of")

    def has_state(self, begin: int, end: int, state: int) -> bool:
        return begin < end and self.find_state(begin, end - begin, state) != 0
