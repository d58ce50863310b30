"""Where reports are saved, and the form that each file's suffix asks for."""

import os
from collections.abc import Sequence
from typing import Final

from tofrom.errors import UnsupportedError, UsageError
from tofrom.report import json_format
from tofrom.report.files import write_atomically
from tofrom.report.finding import Finding

# Names the folder in which the processes below `tofrom run` leave their findings.
COLLECT_VARIABLE: Final = "TOFROM_COLLECT"

_RANK_VARIABLES: Final = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID")


def check(path: str) -> None:
    """Refuse a report that could not be saved, before there is anything to lose."""
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path):
        raise UsageError(f"cannot write {path}: it is a directory")
    if _suffix(path) == ".html":
        raise UnsupportedError(f"{path}: HTML reports are not supported yet; use .json or .sarif")
    if _suffix(path) not in (".json", ".sarif"):
        raise UsageError(f"{path}: a report's name must end in .json or .sarif")
    if not os.path.isdir(folder):
        raise UsageError(f"cannot write {path}: there is no directory {folder}")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise UsageError(f"cannot write {path}: the directory is not writable")


def save(path: str, findings: Sequence[Finding]) -> None:
    if _suffix(path) == ".sarif":
        from tofrom.report import sarif

        write_atomically(path, sarif.render(findings))
    else:
        write_atomically(path, json_format.render(findings))


def is_per_process(path: str) -> bool:
    name = os.path.basename(path)
    return "%p" in name or "%r" in name


def expand(path: str) -> str:
    """Fill in `%p` and `%r`. Only the file's name is a pattern; its directory is literal."""
    folder, name = os.path.split(path)
    return os.path.join(folder, name.replace("%p", str(os.getpid())).replace("%r", _rank()))


def collection_path(stamp: int) -> str | None:
    """This process's file for an enclosing `tofrom run`, if there is one.

    The stamp is a time: it orders the files, and tells apart processes that reuse an id.
    """
    folder = os.environ.get(COLLECT_VARIABLE)
    return os.path.join(folder, f"{stamp:020}-{os.getpid()}.json") if folder else None


def _rank() -> str:
    ranks = (os.environ.get(name, "") for name in _RANK_VARIABLES)
    return next((rank for rank in ranks if rank.isdecimal()), "0")


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()
