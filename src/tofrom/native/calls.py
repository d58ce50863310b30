"""The C functions that Python calls. Each takes and returns integers; the C source says more."""

from typing import Final

from tofrom.native.bridge import bind
from tofrom.native.layout import CALL_QUICK, CALL_WITHOUT_GIL

copy: Final = bind("tofrom_copy", CALL_QUICK)
holds_address: Final = bind("tofrom_holds_address", CALL_QUICK)
copy_slowly: Final = bind("tofrom_copy", CALL_WITHOUT_GIL)
write_word: Final = bind("tofrom_write_word", CALL_QUICK)
memset: Final = bind("memset", CALL_WITHOUT_GIL)
write_at: Final = bind("pwrite", CALL_WITHOUT_GIL)
malloc: Final = bind("malloc", CALL_QUICK)
free: Final = bind("free", CALL_QUICK)
mmap: Final = bind("mmap", CALL_QUICK)
new_memory_file: Final = bind("tofrom_new_memory_file", CALL_QUICK)
madvise: Final = bind("madvise", CALL_WITHOUT_GIL)

exchange: Final = bind("tofrom_exchange", CALL_WITHOUT_GIL)
share_states: Final = bind("tofrom_share_states", CALL_QUICK)
add_device_range: Final = bind("tofrom_add_device_range", CALL_QUICK)
serve: Final = bind("tofrom_serve", CALL_QUICK)
perform: Final = bind("tofrom_perform", CALL_WITHOUT_GIL)
keep_lifeline: Final = bind("tofrom_keep_lifeline", CALL_QUICK)
catch_signal: Final = bind("tofrom_catch_signal", CALL_QUICK)

set_devices: Final = bind("tofrom_set_devices", CALL_QUICK)
set_error_status: Final = bind("tofrom_set_error_status", CALL_QUICK)
set_finished: Final = bind("tofrom_set_finished", CALL_QUICK)
begin_exit: Final = bind("tofrom_begin_exit", CALL_QUICK)
end_program: Final = bind("tofrom_end_program", CALL_WITHOUT_GIL)
use_first_cores: Final = bind("tofrom_use_first_cores", CALL_QUICK)
remove_openmp_file: Final = bind("tofrom_remove_openmp_file", CALL_QUICK)
open_tally: Final = bind("tofrom_open_tally", CALL_QUICK)
count: Final = bind("tofrom_count", CALL_QUICK)
save_on_signals: Final = bind("tofrom_save_on_signals", CALL_QUICK)
stop: Final = bind("tofrom_stop", CALL_QUICK)

tell_debugger: Final = bind("tofrom_tell_debugger", CALL_QUICK)
has_tool: Final = bind("tofrom_has_tool", CALL_QUICK)

send: Final = bind("send", CALL_QUICK)
shutdown: Final = bind("shutdown", CALL_QUICK)
in_parallel: Final = bind("tofrom_in_parallel", CALL_QUICK)
