"""The session: it owns the runtime, the analyses and the reporter, from start to end."""

from __future__ import annotations

import os
from functools import cached_property, partial
from typing import TYPE_CHECKING

from tofrom import options
from tofrom.abi.libraries import REVERSE_OFFLOAD, UNIFIED_SHARED_MEMORY, Library, Symbol
from tofrom.abi.objects import HostObjects
from tofrom.devices.device import DeviceSettings, Kernel
from tofrom.errors import UnsupportedError
from tofrom.events.environment import Environment, in_use
from tofrom.events.evidence import Evidence, Leak
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive, DirectiveKind
from tofrom.native import calls, layout
from tofrom.native.memory import THIS_PROCESS
from tofrom.native.waiting import connect_to_tool, under_loader
from tofrom.runtime import loading
from tofrom.runtime.state import Runtime, Services
from tofrom.session import traps
from tofrom.session.analyses import Analyses
from tofrom.session.back_ends import BACK_ENDS, start_gpu_driver
from tofrom.session.reporter import Reporter

if TYPE_CHECKING:
    from tofrom.runtime.interop import Interop


class Session(Services):
    def __init__(self) -> None:
        self.runtime = Runtime(THIS_PROCESS, options.from_environment(), self)
        self.objects = HostObjects(THIS_PROCESS)
        self.analyses = Analyses(self.runtime, self.objects)
        self.reporter = Reporter(self.runtime, self.objects, self.analyses)
        self._registered: set[int] = set()
        self._announce_devices()

    def _announce_devices(self) -> None:
        back_end = self.runtime.options.device.encode()
        calls.set_devices(len(self.runtime.environments), THIS_PROCESS.address_of(back_end))

    @cached_property
    def interop(self) -> Interop:
        from tofrom.runtime.interop import Interop

        return Interop(self.runtime)

    def register_library(self, registration: int) -> None:
        library = Library(self.runtime.process, registration)
        if library.requirements & REVERSE_OFFLOAD:
            raise UnsupportedError("`requires reverse_offload` is not supported")
        self.runtime.libraries[registration] = library
        self._registered.add(registration)
        under_loader(self.analyses.catch_up)
        if self.runtime.options.device == "cuda":
            self._offer_cards(under_loader(start_gpu_driver))

    def _offer_cards(self, count: int) -> None:
        """Without --devices, the program sees them all. Each is opened when it is first used."""
        environments = self.runtime.environments
        if self.runtime.options.devices is None and environments:
            environments += [None] * (min(count, layout.MAX_DEVICES) - len(environments))
            self._announce_devices()

    def make_ready(self, number: int) -> Environment:
        connect_to_tool()
        return under_loader(partial(self._make_ready, number))

    def _make_ready(self, number: int) -> Environment:
        self.analyses.catch_up()
        self.analyses.require_checks_for_races()
        self.analyses.look_for_tool()
        runtime, unified = self.runtime, self._requires_unified_memory()
        environment = runtime.environments[number]
        if environment is None:
            on_trap = partial(traps.device_trap, runtime, self.analyses, number)
            checked = self.analyses.checker is not None
            settings = DeviceSettings(number, len(runtime.environments), unified, checked, on_trap)
            device = BACK_ENDS[runtime.options.device](settings)
            environment = loading.new_environment(runtime, device, unified)
            runtime.environments[number] = environment
        if unified and not environment.table.unified:
            raise UnsupportedError(
                "a library that requires unified_shared_memory was loaded after the device had "
                "started without it; put the `requires` directive in every file that offloads"
            )
        for library in list(runtime.libraries.values()):
            if library not in environment.libraries:
                loading.load(runtime, environment, library, self._find_global)
        return environment

    def _requires_unified_memory(self) -> bool:
        bits = [library.requirements for library in self.runtime.libraries.values()]
        bits += [module.requirements for module in self.objects.modules()]
        is_forced = options.ONE_MEMORY_VARIABLE in os.environ
        return is_forced or any(each & UNIFIED_SHARED_MEMORY for each in bits)

    def _find_global(self, address: int) -> Symbol | None:
        """A program that plain Clang or Flang built has only its symbol table to ask."""
        found = self.objects.global_at(address) or self.reporter.scene.global_at(address)
        return Symbol(found.name, found.begin, found.end - found.begin) if found else None

    def report(self, evidence: list[Evidence]) -> None:
        self.reporter.report(evidence)

    def unregister_library(self, registration: int) -> None:
        file = self.runtime.process.file_at(registration)
        self._registered.discard(registration)
        self.reporter.note_repairs()
        if not self._registered:
            self._end_offloading()
        if file is not None and file[1] == "":
            calls.begin_exit()
            return  # the executable's kernels stay, since destructors may still offload
        under_loader(partial(self._unregister, registration))

    def _unregister(self, registration: int) -> None:
        runtime = self.runtime
        library = runtime.libraries.pop(registration, None)
        if library is None:
            return
        if not runtime.libraries:
            self.report(self._leaks())
        for environment in in_use(runtime.environments):
            loading.unload(runtime, environment, library)
        runtime.decoder.forget()

    def _end_offloading(self) -> None:
        for subscriber in self.runtime.subscribers:
            subscriber.offloading_ended()

    def end_program(self, status: int) -> None:
        self._end_offloading()
        self.report(self._leaks())
        self.reporter.note_repairs()
        self.reporter.close(status)
        calls.set_finished()
        for environment in in_use(self.runtime.environments):
            environment.device.close()

    def end_by_signal(self, number: int) -> None:
        self.reporter.close(number, is_signal=True)

    def first_launch(self, kernel: Kernel, directive: Directive) -> None:
        self.reporter.count_kernel(kernel, directive)

    def _leaks(self) -> list[Evidence]:
        checker = self.analyses.checker
        leaks: list[Evidence] = []
        for environment in in_use(self.runtime.environments):
            by_clause: dict[object, list[Entry]] = {}
            for entry in environment.table.entries.spans():
                is_freed = checker is not None and checker.records.was_freed(entry)
                is_running = entry.directive.kind is DirectiveKind.TARGET
                if entry.is_named() and not is_running and not is_freed:
                    by_clause.setdefault((entry.directive, entry.name), []).append(entry)
            leaks += [Leak(environment, entries) for entries in by_clause.values()]
        return leaks

    def nowait_manner(self, _: int) -> int:
        if under_loader(self.analyses.track_nowait):
            return layout.NOWAIT_TRACKED
        is_emulated = self.runtime.options.device == "emulated"
        return layout.NOWAIT_AT_ONCE if is_emulated else layout.NOWAIT_DEFERRED

    def after_fork(self, _: int) -> None:
        """This is a child's first call. A device that the parent started is the parent's alone."""
        if in_use(self.runtime.environments):
            self.runtime.environments.clear()
            self.analyses.abandon()
            raise UnsupportedError(
                f"process {os.getpid()} was forked after its parent had used a device, "
                "and cannot offload; fork earlier, or exec"
            )

    def dump_tables(self, _: int) -> None:
        from tofrom.info import print_table

        for environment in in_use(self.runtime.environments):
            print_table(environment)

    def print_device(self, number: int) -> bool:
        from tofrom.info import say

        environment = self.runtime.environment(number)
        if environment is not None:
            say(environment, environment.device.describe())
        return environment is not None

    def unsupported_call(self, caller: int, name: int) -> None:
        function = self.runtime.process.read_string(name)
        message = f"this call needs {function}, which tofrom does not implement"
        raise UnsupportedError(message).at(caller)
