"""Building a version of the program: from a copy of its source file, or by its own build."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from tofrom.fix.commands import Ended, run_quietly
from tofrom.fix.custody import Custody
from tofrom.fix.versions import Version


class Project:
    """Only files below `root` may be edited. `command` runs what was last built."""

    def __init__(self, root: str, command: Sequence[str]) -> None:
        self.root = root
        self.command = command

    def build(self, version: Version, seconds: float) -> Ended:
        raise NotImplementedError

    def original_path(self, path: str) -> str:
        """Of a file that a finding names."""
        return os.path.realpath(path) if path else ""

    def contains(self, path: str) -> bool:
        return Path(path).is_relative_to(self.root) and os.path.isfile(path)


class BuiltInPlace(Project):
    def __init__(self, root: str, command: Sequence[str], build: str, custody: Custody) -> None:
        super().__init__(root, command)
        self._build = build
        self._custody = custody

    def build(self, version: Version, seconds: float) -> Ended:
        self._custody.install(version)
        return run_quietly(["sh", "-c", self._build], seconds, {})


class CopiedSource(Project):
    """Edited files lie in a mirror of the file system, where the compiler meets them first."""

    def __init__(
        self, root: str, source: str, arguments: Sequence[str], flags: Sequence[str], scratch: str
    ) -> None:
        super().__init__(root, [os.path.join(scratch, Path(source).stem + ".out"), *arguments])
        self._source = source
        self._flags = flags
        self._mirror = os.path.join(os.path.realpath(scratch), "mirror")

    def build(self, version: Version, seconds: float) -> Ended:
        shutil.rmtree(self._mirror, ignore_errors=True)
        for path in {self._source, *version.changed}:
            copy = Path(self._mirror + path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(version.file(path).content)
        folders = sorted({os.path.dirname(path) for path in (self._source, *version.changed)})
        first = [f"-I{base}{folder}" for base in (self._mirror, "") for folder in folders]
        command = [
            sys.executable,
            "-P",
            "-m",
            "tofrom.toolchain.build",
            self._mirror + self._source,
        ]
        return run_quietly([*command, self.command[0], *first, *self._flags], seconds, {})

    def original_path(self, path: str) -> str:
        return super().original_path(path.removeprefix(self._mirror))
