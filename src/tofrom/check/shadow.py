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

from typing import Final

from tofrom.native.bridge import bind

OWN: Final = 0
SYNCED: Final = 1
BAD: Final = 2
SPECIAL: Final = 3

# What `outdate` does where both sides are OWN.
OVERRULE: Final = 0
CALL_A_DRAW: Final = 1  # host and kernel ran at once, so either may be newer
SPARE_OWN: Final = 2

HOST_LIST: Final = -1

set_checking: Final = bind("tofrom_set_checking", 0)
share_states: Final = bind("tofrom_share_states", 0)
take_dirty: Final = bind("tofrom_take_dirty", 0)

set_state: Final = bind("tofrom_set_state", 0)
replace_state: Final = bind("tofrom_replace_state", 0)
find_state: Final = bind("tofrom_find_state", 0)
forget: Final = bind("tofrom_forget", 0)
written: Final = bind("tofrom_written", 0)
watch: Final = bind("tofrom_watch", 0)
mark_mapped: Final = bind("tofrom_mark_mapped", 0)
poison: Final = bind("tofrom_poison", 0)

outdate: Final = bind("tofrom_outdate", 0)
settle: Final = bind("tofrom_settle", 0)
is_rewritten: Final = bind("tofrom_is_rewritten", 0)
pass_on: Final = bind("tofrom_pass_on", 0)
