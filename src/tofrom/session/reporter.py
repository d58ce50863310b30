"""The one place that has evidence worded, and decides whether it ends the run and how.

`diagnose` and `report` take longer to import than most programs take to run, so they are imported
when there is something to say. That needs the dynamic loader; see native/host/loader.c.
"""

from __future__ import annotations

import contextlib
import os
from functools import cached_property, partial
from time import perf_counter
from typing import TYPE_CHECKING, Final, NoReturn

from tofrom.abi.objects import HostObjects
from tofrom.devices.device import Kernel
from tofrom.errors import FAILURE_STATUS, FINDING_STATUS, DeviceClosed, TofromError
from tofrom.events.environment import in_use
from tofrom.events.evidence import Evidence, Fatal
from tofrom.events.repairs import BuiltByPlainFlang, Repair, is_fortran_kernel
from tofrom.mapping.items import Directive
from tofrom.native import calls, layout
from tofrom.native.bridge import OWNS_INTERPRETER
from tofrom.native.waiting import stay_for_good, under_loader
from tofrom.options import SOURCES_VARIABLE, USES_OPENACC
from tofrom.runtime.state import Runtime
from tofrom.session import debugger
from tofrom.session.analyses import Analyses
from tofrom.session.packages import find_packages

if TYPE_CHECKING:
    from tofrom.check.records import Records
    from tofrom.diagnose.scene import Scene
    from tofrom.report.finding import Finding
    from tofrom.report.recorder import Recorder

_INTERRUPTED_STATUS: Final = 130


class _EarlyRead(Evidence):
    """It is worded at once, since the states that explain it change as the kernel goes on."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


class Reporter:
    def __init__(self, runtime: Runtime, objects: HostObjects, analyses: Analyses) -> None:
        self._runtime = runtime
        self._objects = objects
        self._analyses = analyses
        self._options = options = runtime.options
        self._seen: set[object] = set()
        self._recorder: Recorder | None = None
        self._is_stopping = False
        self._sources_path = os.environ.get(SOURCES_VARIABLE, "")
        self._first_process = os.getpid()
        folder = os.environ.get("TOFROM_COLLECT")
        path = os.fsencode(os.path.join(folder, layout.TALLY_FILE)) if folder else b""
        self._tally = calls.open_tally(runtime.process.address_of(path) if path else 0)
        # An unusable report or suppression file is refused before the program has done any work.
        if options.reports or options.suppressions or options.require_checks:
            self._the_recorder()
        if options.profile or options.timeline:
            analyses.start_profiling(self.scene)
        if trace := options.trace or os.environ.get("LIBOMPTARGET_PROFILE", ""):
            analyses.start_trace(trace)
        if options.reports or analyses.profiler or analyses.tracer:
            calls.save_on_signals()

    @cached_property
    def scene(self) -> Scene:
        find_packages()
        from tofrom.diagnose.scene import Scene

        def records() -> Records | None:
            return self._analyses.checker.records if self._analyses.checker else None

        return Scene(self._runtime.process, self._runtime.environments, self._objects, records)

    def report(self, evidence: list[Evidence]) -> None:
        """Evidence that the run can survive. Other threads may enter the runtime meanwhile."""
        if self._options.check and not self._is_stopping:
            for each in evidence:
                if each.site() not in self._seen:
                    self._seen.add(each.site())
                    under_loader(partial(self._record, each))

    def _record(self, evidence: Evidence) -> None:
        finding = self._word(evidence)
        if finding is None or self._waits_for_race(finding, evidence):
            return
        if self._show(finding, evidence) and finding.severity == "error":
            if self._options.halt_on_error:
                self._stop_after(finding)
            if self._options.error_exitcode:
                calls.set_error_status(self._status_after(finding))

    def _waits_for_race(self, finding: Finding, evidence: Evidence) -> bool:
        """Hold back a read that a race may yet explain. A debugger must stop at the read itself."""
        from tofrom.diagnose.values import launch_that_may_race

        launch = launch_that_may_race(self.scene, evidence)
        if launch is None or debugger.is_attached():
            return False
        self._analyses.the_held_reads().hold(launch, _EarlyRead(finding))
        return True

    def _show(self, finding: Finding, evidence: Evidence, *, is_fatal: bool = False) -> bool:
        """False if it is suppressed, folded or was reported before."""
        is_new = self._the_recorder().record(finding, is_fatal=is_fatal)
        if is_new:
            debugger.stop_at(self._runtime.process, finding, evidence)
        return is_new

    def report_crash(self, evidence: Evidence) -> None:
        """The program is about to die of a signal. If a finding says why, it ends with that."""

        def explain() -> None:
            if finding := self._word(evidence):
                self._show(finding, evidence, is_fatal=True)
                self._stop_after(finding)

        under_loader(explain)

    def _stop_after(self, finding: Finding) -> NoReturn:
        self._the_recorder().end_for(finding, self._status_after(finding))
        self._stop(self._status_after(finding))

    def note_repairs(self) -> None:
        """Before the program, or a library that it had loaded, goes away."""
        if self._options.check and not self._is_stopping:
            repairs = [*self._objects.repairs(), *self._runtime.decoder.repairs.values()]
            self.report([Repair(each) for each in repairs])

    def count_kernel(self, kernel: Kernel, directive: Directive) -> None:
        """At its first launch."""
        if self._sources_path:
            under_loader(self._list_sources)
        if kernel.is_checked:
            calls.count(layout.TALLY_CHECKED_KERNELS, 1)
            return
        calls.count(layout.TALLY_UNCHECKED_KERNELS, 1)
        if is_fortran_kernel(kernel.name) and not self._objects.modules():
            self._runtime.evidence.append(BuiltByPlainFlang(directive))
        if self._options.require_checks:
            place = under_loader(lambda: self.scene.place_of(directive))
            where = f"{place.file or place.function}:{place.line}"
            _say(f"--require-checks: the kernel at {where} was built without checks")

    def _list_sources(self) -> None:
        from tofrom.source.files import SourceFile

        path, self._sources_path = self._sources_path, ""
        names = [*self.scene.sources, *[USES_OPENACC] * SourceFile.has_live_openacc]
        with contextlib.suppress(OSError), open(path, "ab") as listed:
            listed.write(b"".join(os.fsencode(each) + b"\0" for each in names))

    def _status_after(self, finding: Finding) -> int:
        if finding.kind == "compiler-fault":  # the program is not known to be wrong
            return FAILURE_STATUS
        return self._options.error_exitcode or FINDING_STATUS

    def _word(self, evidence: Evidence) -> Finding | None:
        if isinstance(evidence, _EarlyRead):
            return evidence.finding
        scene = self.scene
        from tofrom.diagnose.findings import finding_for

        finding, profiler = finding_for(scene, evidence), self._analyses.profiler
        if finding is None or profiler is None:
            return finding
        from dataclasses import replace

        # A kernel's step is counted when it ends.
        is_in_kernel = any(each.running for each in in_use(self._runtime.environments))
        return replace(finding, step=max(profiler.clock.steps - (not is_in_kernel), 0))

    def stop_for(self, error: BaseException) -> NoReturn:
        """End the program because a handler raised."""
        if isinstance(error, DeviceClosed):
            stay_for_good()
        # The construct that failed may have left data half copied, which others must not report.
        self._is_stopping = True
        under_loader(partial(self._stop_for, error))

    def _stop_for(self, error: BaseException) -> NoReturn:
        if isinstance(error, KeyboardInterrupt):  # in a Python program, whose handler it was
            self._stop(_INTERRUPTED_STATUS)
        try:
            for evidence in self._runtime.evidence if self._options.check else []:
                self._record(evidence)
            if isinstance(error, Fatal) and (finding := self._word(error.evidence)):
                self._show(finding, error.evidence, is_fatal=True)
                self._stop_after(finding)
            caller = error.caller if isinstance(error, TofromError) else 0
            place = self.scene.describe_call(caller) if caller else ""
        except Exception as later:
            error, place = later, ""
        message, status = _describe_error(error, place)
        _say(message)
        with contextlib.suppress(Exception):
            self._the_recorder().end("failed", status, message)
        self._stop(status)

    def close(self, status: int, *, is_signal: bool = False) -> None:
        analyses = self._analyses
        if analyses.profiler or analyses.tracer or self._recorder or self._may_have_fallen_short():
            under_loader(partial(self._end, status, is_signal))

    def _may_have_fallen_short(self) -> bool:
        """A program with kernels and checks that runs on its own says so itself."""
        if self._analyses.checker is None or "TOFROM_COLLECT" in os.environ:
            return False
        if os.getpid() != self._first_process:
            return False
        if not any(library.kernels for library in self._runtime.libraries.values()):
            return False
        counts = self._runtime.process.read_words(self._tally, layout.TALLY_WORDS)
        is_whole = counts[layout.TALLY_LAUNCHES] and not counts[layout.TALLY_UNCHECKED_KERNELS]
        return self._options.races or not is_whole

    def _end(self, status: int, is_signal: bool) -> None:
        from tofrom.report import runs, tally

        recorder = self._the_recorder()
        ending = runs.SIGNALLED if is_signal else runs.EXITED
        recorder.end(ending, status, is_known=bool(OWNS_INTERPRETER))
        # Under `tofrom run`, another process may have the kernels.
        is_required = self._options.require_checks and not recorder.is_collected
        if is_required and (reason := tally.unmet_requirement(recorder.run)):
            _say(reason)
            if not recorder.errors:
                calls.set_error_status(FAILURE_STATUS)
        if self._may_have_fallen_short():
            for line in tally.shortfalls(recorder.run, self._options):
                _say(line)
        self._close()

    def _close(self) -> None:
        analyses = self._analyses
        profiler, tracer = analyses.profiler, analyses.tracer
        analyses.abandon()
        if profiler is not None and profiler.directives:
            seconds = perf_counter() - profiler.started
            from tofrom.diagnose.profile import notes_of, profile_of

            profile = profile_of(self.scene, profiler, seconds, self._the_recorder().faulty_names)
            self._the_recorder().record_profile(profile, notes_of(self.scene, profiler))
        if tracer is not None:
            scene = self.scene
            from tofrom.diagnose.profile import trace_labeller
            from tofrom.report import destinations

            with self._the_recorder().mentioning_failure():
                path = destinations.expand(analyses.trace_path, destinations.this_process())
                tracer.save(path, trace_labeller(scene))
        if self._recorder is not None:
            self._recorder.close()

    def _the_recorder(self) -> Recorder:
        if self._recorder is None:
            from tofrom.report.recorder import Recorder, Tally

            if self._options.timeline:  # a page needs its template library
                find_packages()
            read = partial(self._runtime.process.read_words, self._tally, layout.TALLY_WORDS)
            self._recorder = Recorder(self._options, Tally(calls.count, read))
        return self._recorder

    def _stop(self, status: int) -> NoReturn:
        self._close()
        for environment in in_use(self._runtime.environments):
            environment.device.close()
        _end_process(status)


def stop_with_error(error: TofromError) -> NoReturn:
    """For an error that comes before there is a session."""
    _say(str(error))
    _end_process(error.status)


def _describe_error(error: BaseException, place: str) -> tuple[str, int]:
    """Its message and the exit status."""
    if isinstance(error, TofromError):
        message, status = f"{place}{error}", error.status
    elif isinstance(error, MemoryError):
        message, status = "out of memory; check `ulimit -v`", FAILURE_STATUS
    else:
        import traceback

        frame = traceback.extract_tb(error.__traceback__)[-1:]
        where = "".join(f" at {os.path.basename(each.filename)}:{each.lineno}" for each in frame)
        message, status = f"internal error{where}: {error!r}", FAILURE_STATUS
    return message, status


def _say(message: str) -> None:
    with contextlib.suppress(OSError):
        os.write(2, os.fsencode(f"tofrom: {message}\n"))


def _end_process(status: int) -> NoReturn:
    calls.stop(status)
    raise AssertionError("the process has ended")
