"""Changing the user's own files, so that no interruption loses an original or anyone's edit."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from typing import Final

from tofrom.errors import UsageError
from tofrom.files import MEBIBYTE, read_limited, write_atomically
from tofrom.fix.versions import Version
from tofrom.source.files import MAX_SOURCE_BYTES

FOLDER: Final = ".tofrom-fix"
_INDEX: Final = "index.json"


class Custody:
    """Before a file changes, its original and the digest of its new content are saved in FOLDER."""

    def __init__(self, root: str) -> None:
        self._folder = os.path.join(root, FOLDER)
        self._root = root
        self._index: dict[str, list[str]] = {}  # by relative path: each digest that we wrote
        self._written: dict[str, bytes] = {}
        if os.path.lexists(self._folder):
            raise UsageError(
                f"{self._folder} exists, so another `tofrom fix` is running or was cut short; "
                "`tofrom fix --recover` there puts the originals back"
            )

    def install(self, version: Version) -> None:
        """Make the files on disk those of the version. If one has changed meanwhile, none is."""
        wanted = {path: version.originals[path] for path in self._written} | version.changed
        for path in wanted:
            if _read(path) != self._written.get(path, version.originals[path]):
                raise UsageError(f"{path} has changed meanwhile, and is left as it is now")
        for path, content in wanted.items():
            if content != self._written.get(path, version.originals[path]):
                self._record(path, version.originals[path], content)
                _replace(path, content)
                self._written[path] = content

    def _record(self, path: str, original: bytes, content: bytes) -> None:
        name = os.path.relpath(path, self._root)
        if not self._index:
            os.mkdir(self._folder)
        if name not in self._index:
            write_atomically(_copy_of(self._folder, name), original)
        self._index.setdefault(name, []).append(_digest(content))
        write_atomically(os.path.join(self._folder, _INDEX), json.dumps(self._index))

    def keep(self) -> None:
        if self._index:
            shutil.rmtree(self._folder)
        self._index = {}

    def undo(self) -> list[str]:
        """Returns what could not be put back."""
        return recover(self._root) if self._index else []


def recover(root: str) -> list[str]:
    """Put back each original, unless its file was edited since. Returns a line on each of those."""
    folder = os.path.join(root, FOLDER)
    if not os.path.isdir(folder):
        raise UsageError(f"there is nothing to recover: {folder} does not exist")
    left = []
    for name, digests in _read_index(folder).items():
        path, copy = os.path.join(root, name), _copy_of(folder, name)
        original, current = _read(copy), _read(path) if os.path.exists(path) else b""
        if _digest(current) in digests:
            _replace(path, original)
        elif current != original:
            left.append(f"{path} was edited meanwhile, and is left; its original is {copy}")
    if not left:
        shutil.rmtree(folder)
    return left


def _replace(path: str, content: bytes) -> None:
    """A new file would part from its hard links, and have us for its owner."""
    status = os.stat(path) if os.path.exists(path) else None
    if status is None or (status.st_nlink == 1 and status.st_uid == os.geteuid()):
        write_atomically(path, content)
        return
    try:
        with open(path, "r+b") as file:
            file.write(content)
            file.truncate()
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def _read_index(folder: str) -> dict[str, list[str]]:
    path = os.path.join(folder, _INDEX)
    try:
        index = json.loads(read_limited(path, MEBIBYTE)) if os.path.exists(path) else {}
    except ValueError:
        index = None
    if not isinstance(index, dict) or not all(isinstance(each, list) for each in index.values()):
        raise UsageError(f"{path} is damaged; the originals lie beside it")
    return index


def _copy_of(folder: str, name: str) -> str:
    return os.path.join(folder, f"{_digest(os.fsencode(name))[:8]}-{os.path.basename(name)}")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read(path: str) -> bytes:
    return read_limited(path, MAX_SOURCE_BYTES)
