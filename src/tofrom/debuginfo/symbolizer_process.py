"""An llvm-symbolizer that stays running, since starting one takes far longer than asking it."""

from __future__ import annotations

import json
import os
import socket
import subprocess
from typing import Any, Final

_PATIENCE_SECONDS: Final = 60
_OPTIONS: Final = ("--output-style=JSON", "--no-debuginfod", "--functions=short")
# It must not stay the program's child, or a program that waits for all its children would hang.
_DETACHED: Final = ("/bin/sh", "-c", '"$0" "$@" <&1 &')


class SymbolizerProcess:
    """For one file. It ends when our end of its socket closes, at the latest with the program."""

    def __init__(self, program: str, path: str) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(_PATIENCE_SECONDS)
        self._identity = self._current_identity()
        with theirs:
            subprocess.run(
                [*_DETACHED, program, *_OPTIONS, f"--obj={path}"],
                stdin=subprocess.DEVNULL,
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                env={"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")},
            )

    def ask(self, address: int) -> dict[str, Any]:
        """Raises OSError or ValueError if it is gone, and is then of no more use."""
        if self._current_identity() != self._identity:
            self._socket.detach()  # the program has closed it, and the number may now be its own
            raise ConnectionError
        self._socket.sendall(b"%#x\n" % address, socket.MSG_NOSIGNAL)
        with self._socket.makefile("rb") as answers:
            return dict(json.loads(os.fsdecode(answers.readline())))

    def _current_identity(self) -> tuple[int, int] | None:
        try:
            status = os.fstat(self._socket.fileno())
        except OSError:
            return None
        return status.st_dev, status.st_ino
