"""Carrying out the calls that stand for OpenACC's directives."""

from __future__ import annotations

from typing import Final

from tofrom.abi import openacc
from tofrom.abi.openacc import ASYNC_NOVAL, ASYNC_SYNC, Operands, Site
from tofrom.errors import UsageError
from tofrom.mapping.items import DirectiveKind
from tofrom.runtime import launches
from tofrom.runtime.openacc.data import Data, Held, Listed
from tofrom.runtime.openacc.state import OpenAcc, Region, device_type_named

_COMPUTE: Final = ("parallel", "serial", "kernels")
_REGIONS: Final = (*_COMPUTE, "data", "host_data", "declare")
_KINDS: Final = {"exit data": DirectiveKind.EXIT, "update": DirectiveKind.UPDATE}
_RUN_ON_HOST: Final = 1


class _Clauses:
    """One execution's. A clause that has no argument has an empty list of numbers."""

    def __init__(self, site: Site, operands: Operands) -> None:
        self.listed: list[Listed] = []
        self.numbers: dict[str, list[int]] = {}
        self.device_type: int | None = None
        for operand, name in zip(site.operands, site.names, strict=True):
            clause, form, text = operand
            if openacc.DATA in form:
                for section in operands.sections(operand, name):
                    self.listed.append(Listed(clause, form, section))
            elif clause == "device_type":
                self.device_type = device_type_named(text)
            else:
                self.numbers.setdefault(clause, []).extend([operands.number()] if form else [])

    def number(self, clause: str) -> int | None:
        return next(iter(self.numbers.get(clause, ())), None)


class Directives:
    def __init__(self, state: OpenAcc) -> None:
        self._state = state
        self._runtime = state.runtime
        self._sites: dict[str, Site] = {}

    def run(self, caller: int, text_address: int, address: int, is_fortran: int) -> bool:
        """Says whether the thread is now inside a compute construct."""
        state, process = self._state, self._runtime.process
        text = process.read_string(text_address)
        site = self._sites.get(text)
        if site is None:
            site = self._sites[text] = Site(text, fortran=bool(is_fortran))
        clauses = _Clauses(
            site,
            openacc.FortranOperands(process, address, self._runtime.decoder.types)
            if is_fortran
            else openacc.COperands(process, address),
        )
        if site.name == "set":
            state.choose(clauses.device_type, clauses.number("device_num"), caller)
            if (queue := clauses.number("default_async")) is not None:
                state.thread.set_default_queue(queue)
        elif site.name == "shutdown":
            state.shut_down(clauses.device_type, clauses.number("device_num"), caller)
        elif site.name == "init":
            state.data_on(state.current_number())
        else:
            return self._run_on_device(caller, site, clauses)
        return False

    def _run_on_device(self, caller: int, site: Site, clauses: _Clauses) -> bool:
        state, thread, word = self._state, self._state.thread, site.name.removesuffix(" loop")
        is_on_host = openacc.ON_HOST in clauses.numbers
        device = len(self._runtime.environments) if is_on_host else state.current_number()
        data, queue, held = state.data_on(device), ASYNC_SYNC, Held()
        if data is not None and "async" in clauses.numbers:
            queue = thread.queue_for((*clauses.numbers["async"], ASYNC_NOVAL)[0], caller)
        if data is not None and "wait" in clauses.numbers:
            self._wait(caller, clauses, device, queue)
        if data is not None and word != "wait":
            if queue != ASYNC_SYNC:
                state.queues.begin(device, queue)
            if clauses.listed:
                held = self._move(caller, site, clauses, data)
            if queue != ASYNC_SYNC and word not in _COMPUTE:
                state.queues.end()
        if word in _REGIONS:
            region = Region(site.name, site.line, device, data, held, queue, word in _COMPUTE)
            thread.regions.append(region)
        return word in _COMPUTE

    def _wait(self, caller: int, clauses: _Clauses, device: int, queue: int) -> None:
        state, other = self._state, clauses.number("devnum")
        awaited = [state.thread.queue_for(each, caller) for each in clauses.numbers["wait"]]
        state.queues.wait(
            device if other is None else state.checked_device(other, caller),
            awaited or None,
            None if queue == ASYNC_SYNC else (device, queue),
        )

    def _move(self, caller: int, site: Site, clauses: _Clauses, data: Data) -> Held:
        kind = _KINDS.get(site.name, DirectiveKind.ENTER)
        directive = self._state.directive(kind, site.name, caller, site.line)
        if kind is DirectiveKind.UPDATE:
            data.update(directive, clauses.listed, if_present="if_present" in clauses.numbers)
        elif kind is DirectiveKind.EXIT:
            data.exit(directive, clauses.listed, finalize="finalize" in clauses.numbers)
        else:
            directive.is_region = site.name not in ("enter data", "declare allocate")
            return data.enter(directive, clauses.listed, is_region=directive.is_region)
        return Held()

    def end(self, caller: int, line: int) -> None:
        """`line` is that of the region's directive, or 0 where the region cannot be mistaken."""
        state = self._state
        regions = state.thread.regions
        if not regions or line not in (0, regions[-1].line):
            left = f"the `{regions[-1].name}` region of line {regions[-1].line}" if regions else ""
            raise UsageError(f"the program has jumped into or out of {left or 'a region'}").at(
                caller
            )
        name, line, device, data, held, queue, is_compute = regions.pop()
        if data is None:
            return
        if queue != ASYNC_SYNC and not is_compute:
            state.queues.begin(device, queue)
        if held.items or held.entries or held.pointers:
            directive = state.directive(DirectiveKind.EXIT, name, caller, line)
            directive.is_region = True
            data.end_region(directive, held)
        if queue != ASYNC_SYNC:
            state.queues.end()

    def launch(self, caller: int, ident: int, task: int, *kernel: int) -> int:
        """A kernel of the compute construct that the thread is in."""
        region = self._state.thread.regions[-1]
        if region.data is None:
            return _RUN_ON_HOST
        directive = self._runtime.decoder.names.directive_at(DirectiveKind.TARGET, caller, ident)
        directive.openacc, directive.line = region.name, region.line
        return launches.launch(self._runtime, caller, ident, region.device, task, *kernel)

    def device_of_region(self) -> int:
        return self._state.thread.regions[-1].device
