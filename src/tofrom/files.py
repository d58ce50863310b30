"""Bounded reads and atomic writes."""

import contextlib
import os
import stat
from collections.abc import Iterable

from tofrom.errors import UsageError

MEBIBYTE = 1 << 20


def read_limited(path: str, limit: int) -> bytes:
    """Read a regular file of at most `limit` bytes. Pipes and devices could block or never end."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            what = "a directory" if stat.S_ISDIR(status.st_mode) else "not a regular file"
            raise UsageError(f"cannot read {path}: it is {what}")
        if status.st_size > limit:
            raise UsageError(f"cannot read {path}: it is larger than {limit // MEBIBYTE} MiB")
        with open(path, "rb") as file:
            return file.read(limit)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def write_atomically(path: str, text: bytes | str | Iterable[str]) -> None:
    """Replace a file, so that a reader or a crash finds the old or the new one, never a part."""
    target = os.path.realpath(path)  # a symbolic link stays one
    if os.path.exists(target) and not os.path.isfile(target):
        raise UsageError(f"cannot write {path}: it is not a regular file")
    draft = os.path.join(os.path.dirname(target), f".tofrom-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            pieces = [text] if isinstance(text, bytes | str) else text
            file.writelines(each.encode() if isinstance(each, str) else each for each in pieces)
        with contextlib.suppress(FileNotFoundError):
            os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(draft, target)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)
