"""Running a build or a program quietly, for a limited time."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from tofrom.files import MEBIBYTE

_MOST_OUTPUT: Final = 64 * MEBIBYTE


class Ended(NamedTuple):
    status: int | None  # None if its time ran out
    output: bytes
    errors: bytes


def run_quietly(
    command: Sequence[str],
    seconds: float,
    settings: Mapping[str, str],
    input_path: str = os.devnull,
) -> Ended:
    """Nothing that the command started outlives it."""
    with (
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
        open(input_path, "rb") as given,
        subprocess.Popen(
            command,
            stdin=given,
            stdout=output,
            stderr=errors,
            env={**os.environ, **settings},
            start_new_session=True,
        ) as process,
    ):
        status = None
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = process.wait(seconds)
        finally:
            _stop(process)
        output.seek(0)
        errors.seek(0)
        return Ended(status, output.read(_MOST_OUTPUT), errors.read(_MOST_OUTPUT))


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ask first, so that make removes a file that it has half written."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(5)
