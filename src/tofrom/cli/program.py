"""Turning the FILE of `tofrom run` into something that can be started."""

import os
import shutil
import sys

from tofrom.errors import UsageError

_ELF_MAGIC = b"\x7fELF"


def check_file(path: str) -> None:
    if not os.path.exists(path):
        raise UsageError(f"{path}: no such file")
    if os.path.isdir(path):
        raise UsageError(f"{path} is a directory; name a source file or an executable")
    if not os.path.isfile(path):
        raise UsageError(f"{path} is not a regular file")


def find_executable(name: str) -> str:
    """Look in the working directory first, as for a source file, and then on PATH."""
    path = shutil.which(os.path.join(os.curdir, name)) or shutil.which(name)
    if path is None:
        if os.sep not in name and not os.path.exists(name):
            raise UsageError(f"{name}: no such file, and no such command on PATH")
        check_file(name)
        raise UsageError(f"{name} is neither executable nor a C, C++ or Fortran source")
    if _architecture(path) not in (None, _architecture(sys.executable)):
        raise UsageError(f"{name} was built for another architecture than {os.uname().machine}")
    return path


def is_binary(path: str) -> bool:
    return _architecture(path) is not None


def _architecture(path: str) -> bytes | None:
    """An ELF file's word size, byte order and machine; None for scripts and unreadable files."""
    try:
        with open(path, "rb") as file:
            header = file.read(20)
    except OSError:
        return None
    return header[4:6] + header[18:20] if header.startswith(_ELF_MAGIC) else None
