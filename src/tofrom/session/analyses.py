"""Choosing who subscribes to the run. Each analysis is imported only if it is wanted."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

from tofrom.abi.libraries import Library
from tofrom.abi.objects import HostObjects
from tofrom.errors import UsageError
from tofrom.events.environment import in_use
from tofrom.events.evidence import Evidence
from tofrom.events.stream import Subscriber
from tofrom.native import calls
from tofrom.runtime.state import Runtime

if TYPE_CHECKING:
    from tofrom.check.checker import Checker
    from tofrom.check.held_reads import HeldReads
    from tofrom.diagnose.owner_names import OwnerNames
    from tofrom.diagnose.scene import Scene
    from tofrom.profile.profiler import Profiler
    from tofrom.profile.trace import Tracer
    from tofrom.races.kernels import KernelRaces
    from tofrom.races.pending import Pending
    from tofrom.session.libraries import Libraries


class Analyses:
    def __init__(self, runtime: Runtime, objects: HostObjects) -> None:
        self._runtime = runtime
        self._objects = objects
        self._announced: set[Library] = set()
        self._info: Subscriber | None = None
        self._tool: Subscriber | None = None
        self.checker: Checker | None = None
        self.held_reads: HeldReads | None = None
        self.races: KernelRaces | None = None
        self.pending: Pending | None = None
        self.profiler: Profiler | None = None
        self.tracer: Tracer | None = None
        self.trace_path = ""
        self.libraries: Libraries | None = None
        self._ahead_of_checker: list[Subscriber] = []
        text = os.environ.get("LIBOMPTARGET_INFO", "").strip()
        self.set_info_flags(int(text) if text.removeprefix("-").isdecimal() else 0)

    def start_profiling(self, scene: Scene) -> None:
        from tofrom.profile.profiler import Profiler
        from tofrom.report.profile import Link

        options = self._runtime.options
        is_emulated = options.device == "emulated"
        link = Link(options.link_speed, options.link_latency) if is_emulated else None

        @functools.cache
        def owner_names() -> OwnerNames:
            from tofrom.diagnose.owner_names import OwnerNames

            return OwnerNames(scene)

        self.profiler = Profiler(
            self._runtime.process,
            link,
            scene.line_of,
            lambda entry, directive: owner_names().name_of(entry, directive),
            judges=options.profile,
        )
        self._subscribe()

    def start_trace(self, pattern: str) -> None:
        from tofrom.profile.trace import Tracer
        from tofrom.report import destinations

        destinations.check_writable(pattern)
        self.tracer = Tracer()
        self.trace_path = os.path.abspath(pattern)  # the program may change its directory
        self._subscribe()

    def set_info_flags(self, flags: int) -> None:
        self._info = None
        if flags:
            from tofrom.info import InfoPrinter

            self._info = InfoPrinter(flags)
        self._subscribe()

    def look_for_tool(self) -> None:
        """Before a device loads kernels."""
        if self._tool is None and calls.has_tool():
            from tofrom.ompt import Tool

            self._tool = Tool(self._runtime.process, len(self._runtime.environments))
            self._runtime.copy_watchers.append(self._tool)
            self._subscribe()

    def catch_up(self) -> None:
        """Start the checker if a new file needs it, and announce the new libraries."""
        if self.checker is None and self._wants_checker():
            from tofrom.check.checker import Checker

            self.checker = Checker(self._runtime.process, self._objects, self._runtime.environments)
            self._runtime.find_exceeded = self.checker.find_exceeded
            if self.profiler is not None:
                self.profiler.contents.tracking = self.checker.records
            if self._runtime.options.watches_kernels:
                self._start_races()
            self._subscribe()
        libraries = self._runtime.libraries.values()
        for library in libraries:
            if library not in self._announced:
                for subscriber in self._runtime.subscribers:
                    subscriber.library_registered(library)
        self._announced = set(libraries)

    def _start_races(self) -> None:
        from tofrom.races.kernels import KernelRaces

        runtime = self._runtime
        self.races = KernelRaces(runtime.process, runtime.options, self._notice)

    def require_checks_for_races(self) -> None:
        """Before a device loads kernels. Without this, --races would pass what it never saw."""
        if self._runtime.options.races and self.races is None:
            raise UsageError(
                "--races needs a program built with checks, by tofrom-cc, tofrom-c++ or "
                "tofrom-fortran; build it again"
            )

    def track_nowait(self) -> bool:
        """Called before the program's first `nowait` construct, or host task that offloads."""
        if self.checker is not None:
            self.the_pending()
        return self.checker is not None

    def the_held_reads(self) -> HeldReads:
        """It is first needed in the middle of a launch, when it is too late to subscribe."""
        if self.held_reads is None:
            from tofrom.check.held_reads import HeldReads

            assert self.checker is not None
            self.held_reads = HeldReads(self._runtime.process, self._notice)
            self.checker.states.follower = self.held_reads
        return self.held_reads

    def the_pending(self) -> Pending:
        if self.pending is None:
            from tofrom.races.pending import Pending

            self.pending = Pending(self._runtime.process, self._notice)
            self._subscribe()
        return self.pending

    def _notice(self, evidence: Evidence) -> None:
        self._runtime.evidence.append(evidence)

    def the_libraries(self) -> Libraries:
        if self.libraries is None:
            from tofrom.session.libraries import Libraries

            self.libraries = Libraries(
                self._runtime, self.checker, self._put_ahead_of_checker, self.the_pending
            )
        return self.libraries

    def _put_ahead_of_checker(self, subscriber: Subscriber) -> None:
        self._ahead_of_checker.append(subscriber)
        self._subscribe()

    def abandon(self) -> None:
        """The profile and the trace of a forked child would be its parent's."""
        self.profiler = self.tracer = None
        self._subscribe()

    def _wants_checker(self) -> bool:
        """Once any file was built with checks, unless a device has already started without."""
        options = self._runtime.options
        if not options.check or options.device != "emulated" or in_use(self._runtime.environments):
            return False
        return any(module.checked for module in self._objects.modules())

    def _subscribe(self) -> None:
        # The profiler reads who wrote what from the byte states, before the checker resets them.
        in_order = (
            *self._ahead_of_checker,
            self.pending,
            self.profiler,
            self.checker.states if self.checker else None,
            self.races,
            self._info,
            self.tracer,
            self._tool,
        )
        self._runtime.subscribers[:] = [each for each in in_order if each is not None]
