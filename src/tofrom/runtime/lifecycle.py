"""The start and end of a program and of its libraries."""

import gc
import os

from tofrom import options
from tofrom.abi.libraries import REVERSE_OFFLOAD, Library
from tofrom.abi.names import forget_addresses
from tofrom.abi.sites import forget_sites
from tofrom.errors import UnsupportedError
from tofrom.native import calls
from tofrom.native.bridge import OWNS_INTERPRETER, read_string, read_word
from tofrom.runtime import loading, observers, reporting
from tofrom.runtime.state import runtime


def _start() -> None:
    runtime.started = True
    runtime.options = options.from_environment()
    reporting.start()
    if runtime.offload != "disabled":
        runtime.environments = [None] * runtime.options.devices
    calls.set_device_count(len(runtime.environments))
    observers.set_info_flags(runtime)
    if OWNS_INTERPRETER:
        gc.set_threshold(50000)  # few of our objects are garbage, and a table may hold millions
    else:  # the interpreter ends before the process does
        import atexit

        atexit.register(calls.end_program)


def register_library(descriptor: int) -> None:
    if not runtime.started:
        _start()
    library = Library(descriptor)
    if library.requirements & REVERSE_OFFLOAD:
        raise UnsupportedError("`requires reverse_offload` is not supported")
    runtime.libraries[descriptor] = library
    observers.start_checker(runtime)
    observers.start_profiling(runtime)
    if observers.checker is not None:
        observers.checker.registered(library)
    if loading.requires_unified_memory(runtime):
        from tofrom.devices.unified import prepare_openmp

        prepare_openmp()


def unregister_library(descriptor: int) -> None:
    if _is_in_executable(descriptor):
        calls.begin_exit()
        return  # its kernels stay, since destructors may still offload
    library = runtime.libraries.pop(descriptor, None)
    if library is None:
        return
    if not runtime.libraries:
        reporting.report_leaks()
    for environment in runtime.in_use():
        loading.unload(environment, library)
    forget_addresses()
    forget_sites()


def _is_in_executable(address: int) -> bool:
    """The loader gives it an empty path."""
    file = calls.file_at(address)
    return file != 0 and read_string(read_word(file + 8)) == ""


def end_program(_: int = 0) -> None:
    reporting.report_leaks()
    reporting.close()
    calls.set_finished()
    for environment in runtime.in_use():
        environment.device.close()


def after_fork() -> None:
    """This is a child's first call. A device that the parent has started is the parent's alone."""
    if runtime.in_use():
        runtime.environments = []
        reporting.closing_steps.clear()  # the profile is the parent's too
        raise UnsupportedError(
            f"process {os.getpid()} was forked after its parent had used a device, "
            "and cannot offload; fork earlier, or exec"
        )


def stop(error: BaseException) -> None:
    reporting.stop_for(error)


def set_info_flags(flags: int) -> None:
    observers.set_info_flags(runtime, flags)


def dump_tables(_: int) -> None:
    from tofrom.runtime.info import print_table

    for environment in runtime.in_use():
        print_table(environment)


def print_device(number: int) -> int:
    from tofrom.runtime.info import say

    environment = runtime.environment(number)
    if environment is not None:
        say(environment, environment.device.describe())
    return environment is not None


def unsupported_call(caller: int, name: int) -> None:
    function = read_string(name)
    what = "the `interop` construct" if "interop" in function else "a call"
    where = reporting.describe_place(caller)
    raise UnsupportedError(f"{where}{what} needs {function}, which tofrom does not implement")
