"""Carrying out the calls that stand for OpenACC's directives."""

from __future__ import annotations

from typing import Final

from tofrom.abi.openacc import ASYNC_NOVAL, ASYNC_SYNC, Operands, Section
from tofrom.errors import UsageError
from tofrom.mapping.items import DirectiveKind
from tofrom.native.journal import Journal
from tofrom.runtime import launches
from tofrom.runtime.openacc.data import Data, Held
from tofrom.runtime.openacc.sites import Numbers, Site
from tofrom.runtime.openacc.state import OpenAcc, Region, Thread, device_type_named

_RUN_ON_HOST: Final = 1


def _first(numbers: Numbers, wanted: str) -> int | None:
    for clause, number in numbers:
        if clause == wanted:
            return number
    return None


class Directives:
    def __init__(self, state: OpenAcc) -> None:
        self._state = state
        self._runtime = state.runtime
        self._operands = Operands(state.runtime.process, state.runtime.decoder.types)
        self._journal = Journal(state.runtime.process)
        self._c_sites: dict[str, Site] = {}
        self._fortran_sites: dict[str, Site] = {}

    def run(
        self, caller: int, text_address: int, address: int, count: int, is_fortran: int
    ) -> bool:
        """Says whether the thread is now inside a compute construct."""
        text = self._runtime.process.read_string(text_address)
        sites = self._fortran_sites if is_fortran else self._c_sites
        site = sites.get(text)
        if site is None:
            site = sites[text] = Site(text, fortran=is_fortran != 0)
        site.read(self._operands, self._journal, address, count)
        if site.is_for_devices:
            self._manage_devices(caller, site, site.numbers)
        else:
            self._run_on_device(caller, site, site.sections, site.numbers)
        return site.is_compute

    def _manage_devices(self, caller: int, site: Site, numbers: Numbers) -> None:
        state, number = self._state, _first(numbers, "device_num")
        types = [device_type_named(e.name.text) for e in site.slots if e.clause == "device_type"]
        device_type = types[-1] if types else None
        if site.name == "set":
            state.choose(device_type, number, caller)
            if (queue := _first(numbers, "default_async")) is not None:
                state.thread.set_default_queue(queue)
        elif site.name == "shutdown":
            state.shut_down(device_type, number, caller)
        else:
            state.choose(device_type if len(types) == 1 else None, None, caller)
            state.data_on(state.current_number())

    def _run_on_device(
        self, caller: int, site: Site, sections: list[Section], numbers: Numbers
    ) -> None:
        state, thread = self._state, self._state.thread
        device = len(self._runtime.environments) if site.is_on_host else state.number_for(thread)
        data = state.data_on(device)
        region = Region(site, device, data)
        if data is not None:
            if site.is_async:
                argument = _first(numbers, "async")
                region.queue = thread.queue_for(
                    ASYNC_NOVAL if argument is None else argument, caller
                )
            if site.waits:
                self._wait(caller, thread, region, numbers)
            is_queued = region.queue != ASYNC_SYNC and site.name != "wait"
            if is_queued:
                state.queues.begin(device, region.queue)
            if sections:
                region.held = _move(caller, site, sections, data)
            if is_queued and not site.is_compute:
                state.queues.end()
        if site.is_region:
            thread.regions.append(region)

    def _wait(self, caller: int, thread: Thread, region: Region, numbers: Numbers) -> None:
        state, other = self._state, _first(numbers, "devnum")
        awaited = [thread.queue_for(each, caller) for clause, each in numbers if clause == "wait"]
        state.queues.wait(
            region.device if other is None else state.checked_device(other, caller),
            awaited or None,
            None if region.queue == ASYNC_SYNC else (region.device, region.queue),
        )

    def end(self, caller: int, line: int) -> None:
        """`line` is that of the region's directive, or 0 where the region cannot be mistaken."""
        state, regions = self._state, self._state.thread.regions
        if not regions or (line and line != regions[-1].site.line):
            raise _jumped(regions).at(caller)
        region = regions.pop()
        site, data, held = region.site, region.data, region.held
        is_queued = region.queue != ASYNC_SYNC
        if is_queued and not site.is_compute:
            state.queues.begin(region.device, region.queue)
        if data is not None and held is not None:
            data.end_region(site.directive(caller, is_end=True), held)
        if is_queued:
            state.queues.end()

    def launch(
        self,
        caller: int,
        ident: int,
        task: int,
        teams: int,
        threads: int,
        identifier: int,
        record: int,
    ) -> int:
        """A kernel of the compute construct that the thread is in."""
        runtime, region = self._runtime, self._state.thread.regions[-1]
        if region.data is None:
            return _RUN_ON_HOST
        directive = runtime.decoder.names.directive_at(DirectiveKind.TARGET, caller, ident)
        directive.openacc, directive.line = region.site.name, region.site.line
        return launches.launch(
            runtime, caller, ident, region.device, task, teams, threads, identifier, record
        )

    def device_of_region(self, _: int) -> int:
        return self._state.thread.regions[-1].device


def _move(caller: int, site: Site, sections: list[Section], data: Data) -> Held | None:
    directive = site.directive(caller, is_end=False)
    if site.is_compute and data.has_all(directive, sections):
        return None
    if site.kind is DirectiveKind.ENTER:
        return data.enter(directive, sections, is_region=site.is_region)
    if site.kind is DirectiveKind.UPDATE:
        data.update(directive, sections, if_present=site.is_optional)
    else:
        data.exit(directive, sections, finalize=site.finalizes)
    return None


def _jumped(regions: list[Region]) -> UsageError:
    site = regions[-1].site if regions else None
    left = f"the `{site.name}` region of line {site.line}" if site else "a region"
    return UsageError(f"the program has jumped into or out of {left}")
