"""How the processes below `tofrom run` hand it their findings: a file each, a line a finding."""

import contextlib
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from tofrom.errors import UsageError
from tofrom.report import json_format, records
from tofrom.report.destinations import Process
from tofrom.report.finding import Finding
from tofrom.report.profile import Profile

FOLDER_VARIABLE: Final = "TOFROM_COLLECT"

_NAME: Final = re.compile(r"[0-9]+-([0-9]+)-([0-9]*)\.jsonl")
SUPPRESSION_USED: Final = "suppression"


class Event(NamedTuple):
    """SUPPRESSION_USED, or an ending from runs.py with the process's own status."""

    kind: str
    text: str
    status: int | None = None


@dataclass
class Journal:
    process: Process
    findings: list[Finding] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    profile: Profile | None = None


def new_path(process: Process) -> str | None:
    """A journal's path, if a `tofrom run` encloses this process."""
    folder = os.environ.get(FOLDER_VARIABLE)
    return path_in(folder, process) if folder else None


def path_in(folder: str, process: Process) -> str:
    # The time orders the files, and tells apart processes that reuse an id.
    rank = "" if process.rank is None else process.rank
    return os.path.join(folder, f"{time.time_ns():020}-{process.id}-{rank}.jsonl")


def append(
    path: str,
    findings: Sequence[Finding],
    profile: Profile | None = None,
    events: Sequence[Event] = (),
) -> None:
    lines = [json.dumps(json_format.encode(finding)) + "\n" for finding in findings]
    lines += [json.dumps({"event": records.encode(each)}) + "\n" for each in events]
    if profile is not None:
        lines.append(json.dumps({"profile": records.encode(profile)}) + "\n")
    try:
        with open(path, "a", encoding="utf-8") as file:
            file.writelines(lines)
    except OSError as error:
        raise UsageError(
            f"cannot hand findings to `tofrom run` in {os.path.dirname(path)}: {error.strerror}"
        ) from None


def read_all(folder: str) -> Iterator[Journal]:
    """Oldest first."""
    try:
        for name in sorted(os.listdir(folder)):
            if match := _NAME.fullmatch(name):
                process = Process(int(match[1]), int(match[2]) if match[2] else None)
                yield _read(os.path.join(folder, name), process)
    except OSError as error:
        raise UsageError(f"cannot collect the findings in {folder}: {error.strerror}") from None


def _read(path: str, process: Process) -> Journal:
    journal = Journal(process)
    with open(path, "rb") as file:
        for line in file:
            with contextlib.suppress(ValueError):  # the process was killed as it wrote this line
                record = json.loads(line)
                if "profile" in record:
                    journal.profile = json_format.decode_profile(record)
                elif "event" in record:
                    journal.events.append(records.decode(Event, record["event"], "event"))
                else:
                    journal.findings.append(json_format.decode(record))
    return journal
