"""Where reports are saved, and the form that each file's suffix asks for."""

import os
from collections.abc import Sequence
from typing import Final, NamedTuple

from tofrom.errors import UsageError
from tofrom.files import write_atomically
from tofrom.report import json_format
from tofrom.report.finding import Finding
from tofrom.report.mending import Mending
from tofrom.report.profile import Profile
from tofrom.report.runs import Run

_RANK_VARIABLES: Final = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID")


class Process(NamedTuple):
    """What `%p` and `%r` stand for. Outside MPI there is no rank."""

    id: int
    rank: int | None


def this_process() -> Process:
    texts = (os.environ.get(name, "") for name in _RANK_VARIABLES)
    ranks = (int(text) for text in texts if text.isdecimal() and len(text) < 10)
    return Process(os.getpid(), next(ranks, None))


def check(path: str) -> None:
    """Refuse a report that could not be saved, before there is anything to lose."""
    if _suffix(path) not in (".json", ".sarif", ".html") and not os.path.isdir(path):
        raise UsageError(f"{path}: a report's name must end in .json, .sarif or .html")
    check_writable(path)


def check_writable(path: str) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path):
        raise UsageError(f"cannot write {path}: it is a directory")
    if not os.path.isdir(folder):
        if "%p" in folder or "%r" in folder:
            raise UsageError(f"{path}: %p and %r work only in a file's name, not its directory")
        raise UsageError(f"cannot write {path}: there is no directory {folder}")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise UsageError(f"cannot write {path}: the directory is not writable")


def save(
    path: str,
    findings: Sequence[Finding],
    profile: Profile | None = None,
    runs: Sequence[Run] = (),
    mending: Mending | None = None,
) -> None:
    if _suffix(path) == ".sarif":
        from tofrom.report import sarif

        write_atomically(path, sarif.render(findings, runs))
    elif _suffix(path) == ".html":
        from tofrom.report.html import page

        write_atomically(path, page.render(findings, profile, runs, mending))
    else:
        write_atomically(path, json_format.render(findings, profile, runs, mending))


def is_per_process(path: str) -> bool:
    return "%p" in os.path.basename(path) or "%r" in os.path.basename(path)


def expand(path: str, process: Process) -> str:
    """Fill in `%p` and `%r`. Only the file's name is a pattern; its directory is literal."""
    folder, name = os.path.split(path)
    name = name.replace("%p", str(process.id)).replace("%r", str(process.rank or 0))
    return os.path.join(folder, name)


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()
