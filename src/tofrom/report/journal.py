"""How the processes below `tofrom run` hand it their findings: a file each, a line a finding."""

import contextlib
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import Final

from tofrom.errors import UsageError
from tofrom.report import json_format, records
from tofrom.report.destinations import Process
from tofrom.report.finding import Finding
from tofrom.report.profile import Profile

FOLDER_VARIABLE: Final = "TOFROM_COLLECT"

_NAME: Final = re.compile(r"[0-9]+-([0-9]+)-([0-9]*)\.jsonl")


def new_path(process: Process) -> str | None:
    """A journal's path, if a `tofrom run` encloses this process."""
    folder = os.environ.get(FOLDER_VARIABLE)
    return path_in(folder, process) if folder else None


def path_in(folder: str, process: Process) -> str:
    # The time orders the files, and tells apart processes that reuse an id.
    rank = "" if process.rank is None else process.rank
    return os.path.join(folder, f"{time.time_ns():020}-{process.id}-{rank}.jsonl")


def append(path: str, findings: Sequence[Finding], profile: Profile | None = None) -> None:
    lines = [json.dumps(json_format.encode(finding)) + "\n" for finding in findings]
    if profile is not None:
        lines.append(json.dumps({"profile": records.encode(profile)}) + "\n")
    try:
        with open(path, "a", encoding="utf-8") as file:
            file.writelines(lines)
    except OSError as error:
        raise UsageError(
            f"cannot hand findings to `tofrom run` in {os.path.dirname(path)}: {error.strerror}"
        ) from None


def read_all(folder: str) -> Iterator[tuple[Process, list[Finding], Profile | None]]:
    """Each process, its findings and its profile, oldest first."""
    try:
        for name in sorted(os.listdir(folder)):
            if match := _NAME.fullmatch(name):
                process = Process(int(match[1]), int(match[2]) if match[2] else None)
                yield process, *_read(os.path.join(folder, name))
    except OSError as error:
        raise UsageError(f"cannot collect the findings in {folder}: {error.strerror}") from None


def _read(path: str) -> tuple[list[Finding], Profile | None]:
    findings, profile = [], None
    with open(path, "rb") as file:
        for line in file:
            with contextlib.suppress(ValueError):  # the process was killed as it wrote this line
                if line.startswith(b'{"profile"'):
                    profile = json_format.decode_profile(json.loads(line))
                else:
                    findings.append(json_format.decode(json.loads(line)))
    return findings, profile
