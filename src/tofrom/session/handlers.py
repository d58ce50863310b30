"""The table of what C calls. native/layout.py has the same names, for C's side."""

from __future__ import annotations

import gc
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from tofrom.errors import TofromError
from tofrom.native import calls, layout
from tofrom.native.bridge import OWNS_INTERPRETER
from tofrom.runtime import allocators, constructs, launches, routines, transfers
from tofrom.session import traps
from tofrom.session.reporter import stop_with_error
from tofrom.session.session import Session


class _Handlers(dict[str, Callable[..., object]]):
    """OpenACC's are added when C first asks for one, so that other programs start sooner."""

    def __init__(self, session: Session, known: Mapping[str, Any]) -> None:
        super().__init__(known)
        self._session = session

    def __missing__(self, name: str) -> Callable[..., object]:
        from tofrom.session import openacc

        self.update(added := openacc.handlers(self._session.runtime, self._session.analyses))
        return added[name]


def begin_session() -> dict[str, Callable[..., object]]:
    """The bridge calls this once. It calls `stop` with whatever a handler raises."""
    try:
        session = Session()
    except TofromError as error:
        stop_with_error(error)
    if OWNS_INTERPRETER:
        gc.set_threshold(50000)  # few of our objects are garbage, and a table may hold millions
    else:  # the interpreter ends before the process does
        import atexit

        atexit.register(calls.end_program)
    runtime, pending = session.runtime, session.analyses.the_pending
    handlers = {
        "stop": session.reporter.stop_for,
        "register_library": session.register_library,
        "unregister_library": session.unregister_library,
        "end_program": session.end_program,
        "end_by_signal": session.end_by_signal,
        "after_fork": session.after_fork,
        "launch": partial(launches.launch, runtime),
        "data_begin": partial(constructs.data_begin, runtime),
        "data_end": partial(constructs.data_end, runtime),
        "data_update": partial(constructs.data_update, runtime),
        "omp_target_alloc": partial(routines.omp_target_alloc, runtime),
        "omp_target_free": partial(routines.omp_target_free, runtime),
        "omp_target_is_present": partial(routines.omp_target_is_present, runtime),
        "omp_target_is_accessible": partial(routines.omp_target_is_accessible, runtime),
        "omp_get_mapped_ptr": partial(routines.omp_get_mapped_ptr, runtime),
        "omp_target_associate_ptr": partial(routines.omp_target_associate_ptr, runtime),
        "omp_target_disassociate_ptr": partial(routines.omp_target_disassociate_ptr, runtime),
        "omp_target_memset": partial(transfers.omp_target_memset, runtime),
        "omp_target_memcpy": partial(transfers.omp_target_memcpy, runtime),
        "omp_target_memcpy_rect": partial(transfers.omp_target_memcpy_rect, runtime),
        "device_exists": partial(routines.device_exists, runtime),
        "llvm_omp_target_alloc_host": partial(allocators.allocate_pinned, runtime),
        "llvm_omp_target_alloc_shared": partial(allocators.allocate_shared, runtime),
        "llvm_omp_target_free_host": partial(allocators.free_pinned, runtime),
        "llvm_omp_target_free_shared": partial(traps.shared_freed, runtime, session.analyses),
        "interop_init": lambda *words: session.interop.init(*words),
        "interop_use": lambda *words: session.interop.use(*words),
        "interop_destroy": lambda *words: session.interop.destroy(*words),
        "omp_get_interop_int": lambda *words: session.interop.integer(*words),
        "omp_get_interop_ptr": lambda *words: session.interop.pointer(*words),
        "omp_get_interop_str": lambda *words: session.interop.string(*words),
        "omp_get_interop_name": lambda number: session.interop.name(number),
        "omp_get_interop_type_desc": lambda number: session.interop.type_description(number),
        "omp_get_interop_rc_desc": lambda code: session.interop.code_description(code),
        "__tgt_set_info_flag": session.analyses.set_info_flags,
        "ompx_dump_mapping_tables": session.dump_tables,
        "__tgt_print_device_info": session.print_device,
        "unsupported_call": session.unsupported_call,
        "host_trap": partial(traps.host_trap, runtime, session.analyses, session.reporter),
        "is_device_address": partial(traps.is_device_address, runtime),
        "object_ended": partial(traps.object_ended, runtime, session.analyses),
        "device_memory_freed": traps.device_memory_freed,
        "scalar_lost": partial(traps.scalar_lost, session.analyses),
        "nowait_manner": session.nowait_manner,
        "task_began": lambda *words: pending().task_began(*words),
        "task_ended": lambda *words: pending().task_ended(*words),
        "host_synchronized": lambda *words: pending().host_synchronized(*words),
        **{
            name: partial(traps.library_call, runtime, session.analyses, name)
            for name in layout.LIBRARY_HANDLERS
        },
    }
    return _Handlers(session, handlers)
