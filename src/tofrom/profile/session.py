"""Starting the profiler and the trace, and handing over what they have when the program ends."""

from __future__ import annotations

import os
from time import perf_counter
from typing import TYPE_CHECKING

from tofrom.runtime import reporting
from tofrom.runtime.environment import Observer
from tofrom.runtime.state import Runtime

if TYPE_CHECKING:
    from tofrom.profile.profiler import Profiler
    from tofrom.profile.trace import Tracer
    from tofrom.report.recorder import Recorder

_first: list[Observer] = []
_last: list[Observer] = []


def surround_observers(runtime: Runtime, trace: str) -> None:
    """Call it again whenever the checker may have joined them."""
    if not _first and not _last:
        if runtime.options.profile or runtime.options.timeline:
            _start_profiler(runtime)
        if trace:
            _start_trace(trace)
    others = [each for each in runtime.observers if each not in _first and each not in _last]
    runtime.observers[:] = [*_first, *others, *_last]


def _start_profiler(runtime: Runtime) -> None:
    from tofrom.profile.profiler import Afterwards, Profiler
    from tofrom.report.profile import Link

    options = runtime.options
    is_emulated = options.device == "emulated"
    link = Link(options.link_speed, options.link_latency) if is_emulated else None
    profiler = Profiler(link, judges=options.profile)
    _first.append(profiler)
    _last.append(Afterwards(profiler))
    reporting.closing_steps.append(lambda recorder: _finish_profile(profiler, recorder))


def _finish_profile(profiler: Profiler, recorder: Recorder) -> None:
    seconds = perf_counter() - profiler.started
    if profiler.directives:
        from tofrom.profile.summary import notes_of, profile_of

        recorder.record_profile(profile_of(profiler, seconds), notes_of(profiler))


def _start_trace(pattern: str) -> None:
    from tofrom.profile.trace import Tracer
    from tofrom.report import destinations

    destinations.check_writable(pattern)
    tracer = Tracer()
    _last.append(tracer)
    path = os.path.abspath(pattern)  # the program may change its directory
    reporting.closing_steps.append(lambda recorder: _finish_trace(tracer, path, recorder))


def _finish_trace(tracer: Tracer, pattern: str, recorder: Recorder) -> None:
    from tofrom.report import destinations

    with recorder.mentioning_failure():
        tracer.save(destinations.expand(pattern, destinations.this_process()))
