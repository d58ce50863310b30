"""Keeping the states of a byte's host and device copies in step."""

from __future__ import annotations

from typing import Final

from tofrom.check import shadow
from tofrom.check.records import Record, Records
from tofrom.check.shadow import BAD, CALL_A_DRAW, HOST_LIST, OVERRULE, SPARE_OWN, SYNCED
from tofrom.mapping.items import Directive
from tofrom.native.bridge import address_of, read_words
from tofrom.runtime.state import Runtime

_RUN_WORDS: Final = 4


class Twins:
    def __init__(self, runtime: Runtime, records: Records) -> None:
        self._runtime = runtime
        self._records = records
        self._run = bytearray(8 * _RUN_WORDS)
        self._run_address = address_of(self._run)

    def mapped_over(self, begin: int, end: int) -> list[Record]:
        """The live records of these host bytes, on every device."""
        found: list[Record] = []
        for environment in self._runtime.environments:
            if environment is not None:
                for entry in environment.table.entries.overlapping(begin, end):
                    record = self._records.live.get(entry)
                    if record is not None:
                        found.append(record)
        return found

    def reconcile(self, device: int, kernel: Directive | None) -> None:
        """Tell each side what the other has written: the host, and `device` unless it is -1."""
        runs: list[list[int]] = []
        self._take_runs(HOST_LIST, runs)
        if device != HOST_LIST:
            self._take_runs(device, runs)
        for run in runs:
            self._host_wrote(run)
        for run in runs:
            self._device_wrote(run, kernel)

    def _take_runs(self, side: int, runs: list[list[int]]) -> None:
        while shadow.take_dirty(side, self._run_address):
            runs.append(read_words(self._run_address, _RUN_WORDS))

    def _host_wrote(self, run: list[int]) -> None:
        for record in self.mapped_over(run[0], run[1]):
            environment = self._runtime.environments[record.device]
            if record.tracked and environment is not None:
                begin = max(run[0], record.begin)
                size = min(run[1], record.end) - begin
                contest = CALL_A_DRAW if environment.running else OVERRULE
                if shadow.outdate(
                    record.entry.translate(begin), record.window, begin, size, contest
                ):
                    record.host_store = run[3] if record.begin <= run[2] < record.end else 0
                    record.not_copied_in = record.bad_copy_in = None
                    record.other_device = None
                    record.host_wrote = True

    def _device_wrote(self, run: list[int], kernel: Directive | None) -> None:
        for side in self._records.device_sides.overlapping(run[0], run[1]):
            begin = max(run[0], side.begin)
            size = min(run[1], side.end) - begin
            if shadow.outdate(side.host_address(begin), 0, begin, size, OVERRULE):
                record = side.record
                if side.begin <= run[2] < side.end:
                    record.kernel_store = run[3]
                elif record.kernel is not kernel:
                    record.kernel_store = 0
                record.kernel = kernel
                record.not_copied_out = record.bad_copy_out = None

    def outdate_other_devices(self, source: Record, begin: int, end: int) -> None:
        """A copy back is about to change the host. What another device wrote itself stays good."""
        for record in self.mapped_over(begin, end):
            if record.tracked and record is not source:
                first = max(begin, record.begin)
                address = record.entry.translate(first)
                size = min(end, record.end) - first
                twin = source.entry.translate(first)
                if shadow.outdate(address, record.window, twin, size, SPARE_OWN):
                    record.other_device = source.device

    def settle_host(self, begin: int, end: int, *, everything: bool) -> None:
        """Clear the host's BAD bytes: those that equal a device's, or all."""
        for record in self.mapped_over(begin, end):
            if record.tracked:
                settle_host_against(record, begin, end, everything=everything)
        if everything:
            shadow.replace_state(begin, end - begin, BAD, SYNCED)

    def confirm_host(self, begin: int, end: int) -> None:
        """Leave only those BAD bytes that nobody has rewritten and that differ from their twins."""
        if shadow.find_state(begin, end - begin, BAD):
            self.settle_host(begin, end, everything=shadow.is_rewritten(begin, 0, end - begin) != 0)


def settle_host_against(record: Record, begin: int, end: int, *, everything: bool) -> bool:
    """Says whether BAD bytes remain."""
    first = max(begin, record.begin)
    size = min(end, record.end) - first
    twin = record.entry.translate(first)
    return shadow.settle(first, 0, twin, record.window, size, everything) != 0


def settle_device(record: Record, begin: int, end: int, *, everything: bool) -> None:
    """Clear the device's BAD twins of these host bytes: those that equal them, or all."""
    first = max(begin, record.begin)
    size = min(end, record.end) - first
    shadow.settle(record.entry.translate(first), record.window, first, 0, size, everything)


def confirm_device(record: Record, begin: int, end: int) -> None:
    address = record.entry.translate(begin)
    if shadow.find_state(address, end - begin, BAD):
        rewritten = shadow.is_rewritten(address, record.window, end - begin) != 0
        settle_device(record, begin, end, everything=rewritten)
