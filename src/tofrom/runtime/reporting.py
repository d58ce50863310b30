"""The one place that decides whether a finding ends the run, and with which status."""

from __future__ import annotations

import contextlib
import functools
import os
from typing import TYPE_CHECKING, NoReturn

from tofrom.errors import FAILURE_STATUS, FINDING_STATUS, TofromError
from tofrom.native import calls
from tofrom.native.bridge import OWNS_INTERPRETER
from tofrom.runtime.state import runtime

if TYPE_CHECKING:
    from collections.abc import Callable

    from tofrom.report.finding import Finding
    from tofrom.report.recorder import Recorder

_recorder: Recorder | None = None
closing_steps: list[Callable[[Recorder], None]] = []  # of the profiler and the trace


def start() -> None:
    """An unusable report or suppression file is refused before the program has done any work."""
    if runtime.options.reports or runtime.options.suppressions:
        _the_recorder()


def _the_recorder() -> Recorder:
    global _recorder
    if _recorder is None:
        from tofrom.report.recorder import Recorder

        if runtime.options.timeline:  # a page needs its template library
            find_packages()
        _recorder = Recorder(runtime.options)
    return _recorder


@functools.cache
def find_packages() -> None:
    """The interpreter starts without site-packages, which only findings and GPUs need."""
    if OWNS_INTERPRETER:
        import site

        site.main()


def report(finding: Finding) -> None:
    """A finding that the run can survive."""
    options = runtime.options
    if options.check and _the_recorder().record(finding) and finding.severity == "error":
        if options.halt_on_error:
            _stop(options.error_exitcode or FINDING_STATUS)
        if options.error_exitcode:
            calls.set_error_status(options.error_exitcode)


def report_fatal(finding: Finding) -> NoReturn:
    _the_recorder().record(finding)
    _stop(runtime.options.error_exitcode or FINDING_STATUS)


def report_leaks() -> None:
    if not runtime.options.check:
        return
    for environment in runtime.in_use():
        entries = [
            entry
            for entry in environment.table.entries.spans()
            if not entry.permanent and (entry.count > entry.implied_count or entry.hold_count)
        ]
        if entries:
            from tofrom.runtime.events import report_leaked

            report_leaked(environment, entries)


def describe_place(caller: int) -> str:
    """`file:line: `, to go before a message, if it can be found."""
    from tofrom.explain.places import place_of_call
    from tofrom.report.sources import relative_path

    place = place_of_call(caller)
    return f"{relative_path(place.file)}:{place.line}: " if place.line else ""


def close() -> None:
    while closing_steps:
        closing_steps.pop()(_the_recorder())
    if _recorder is not None:
        _recorder.close()


def stop_for(error: BaseException) -> NoReturn:
    """End the program because a handler raised."""
    if isinstance(error, KeyboardInterrupt):  # in a Python program, whose handler it was
        _stop(130)
    if isinstance(error, TofromError):
        message, status = str(error), error.status
    elif isinstance(error, MemoryError):
        message, status = "out of memory; check `ulimit -v`", FAILURE_STATUS
    else:
        import traceback

        frame = traceback.extract_tb(error.__traceback__)[-1:]
        where = "".join(f" at {os.path.basename(each.filename)}:{each.lineno}" for each in frame)
        message, status = f"internal error{where}: {error!r}", FAILURE_STATUS
    with contextlib.suppress(OSError):
        os.write(2, os.fsencode(f"tofrom: {message}\n"))
    _stop(status)


def _stop(status: int) -> NoReturn:
    close()
    for environment in runtime.in_use():
        environment.device.close()
    calls.stop(status)
    raise AssertionError("the process has ended")
