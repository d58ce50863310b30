"""Telling a debugger where a finding is; see cli/gdb_script.py."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from tofrom.events.evidence import Access, Evidence
from tofrom.native import calls
from tofrom.native.access import Process
from tofrom.native.layout import TRAP_THREAD

if TYPE_CHECKING:
    from tofrom.report.finding import Finding


def is_attached() -> bool:
    with open("/proc/self/status", "rb") as status:
        return b"TracerPid:\t0\n" not in status.read()


def stop_at(process: Process, finding: Finding, evidence: Evidence) -> None:
    """The thread that made the access is still waiting for our answer, maybe on a device."""
    accesses = [each for each in vars(evidence).values() if isinstance(each, Access)]
    record = accesses[0].trap.record if accesses else 0
    thread = process.read_word(record + TRAP_THREAD) if record else 0
    place = finding.location
    message = os.fsencode(f"finding {thread} {place.line} {place.file}")
    calls.tell_debugger(process.address_of(message))
