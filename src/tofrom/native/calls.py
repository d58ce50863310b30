"""The C functions that Python calls. Each takes and returns integers; the C source says more."""

from typing import Final

from tofrom.native.bridge import bind

_QUICK: Final = 0
_WITHOUT_GIL: Final = 1
_WITHOUT_LOCK: Final = 2

copy: Final = bind("tofrom_copy", _QUICK)
copy_slowly: Final = bind("tofrom_copy", _WITHOUT_GIL)
memset: Final = bind("memset", _WITHOUT_GIL)
malloc: Final = bind("malloc", _QUICK)
free: Final = bind("free", _QUICK)
mmap: Final = bind("mmap", _QUICK)
new_memory_file: Final = bind("tofrom_new_memory_file", _QUICK)
madvise: Final = bind("madvise", _WITHOUT_GIL)

exchange: Final = bind("tofrom_exchange", _WITHOUT_GIL)
exchange_unlocked: Final = bind("tofrom_exchange", _WITHOUT_LOCK)
sleep_unlocked: Final = bind("usleep", _WITHOUT_LOCK)
serve: Final = bind("tofrom_serve", _QUICK)
perform: Final = bind("tofrom_perform", _WITHOUT_GIL)
keep_lifeline: Final = bind("tofrom_keep_lifeline", _QUICK)
catch_signal: Final = bind("tofrom_catch_signal", _QUICK)
run_mapper: Final = bind("tofrom_run_mapper", _QUICK)
print_bytes: Final = bind("tofrom_print", _WITHOUT_LOCK)

set_device_count: Final = bind("tofrom_set_device_count", _QUICK)
set_error_status: Final = bind("tofrom_set_error_status", _QUICK)
set_finished: Final = bind("tofrom_set_finished", _QUICK)
begin_exit: Final = bind("tofrom_begin_exit", _QUICK)
end_program: Final = bind("tofrom_end_program", _WITHOUT_GIL)
use_first_cores: Final = bind("tofrom_use_first_cores", _QUICK)
remove_openmp_file: Final = bind("tofrom_remove_openmp_file", _QUICK)
stop: Final = bind("tofrom_stop", _QUICK)

openmp_path: Final = bind("tofrom_openmp_path", _QUICK)
symbolizer: Final = bind("tofrom_symbolizer", _QUICK)
file_at: Final = bind("tofrom_file_at", _WITHOUT_GIL)
backtrace: Final = bind("tofrom_backtrace", _QUICK)
modules: Final = bind("tofrom_modules", _QUICK)
module_changes: Final = bind("tofrom_module_changes", _QUICK)
stack_object: Final = bind("tofrom_stack_object", _QUICK)
set_written_parameters: Final = bind("tofrom_set_written_parameters", _QUICK)

send: Final = bind("send", _QUICK)
shutdown: Final = bind("shutdown", _QUICK)
punch_hole: Final = bind("fallocate", _QUICK)
in_parallel: Final = bind("tofrom_in_parallel", _QUICK)
