"""Running a program from Python, for tests that assert on its findings."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tofrom.errors import UsageError
from tofrom.parser import split_words
from tofrom.report import json_format
from tofrom.report.finding import Finding
from tofrom.report.profile import Profile

__all__ = ["Finding", "Result", "run"]

PathLike = str | os.PathLike[str]

_GRACE_SECONDS = 5


@dataclass(frozen=True)
class Result:
    """How a run ended. `returncode` is the exit status of `tofrom run`."""

    returncode: int
    stdout: str
    stderr: str
    findings: tuple[Finding, ...]
    profile: Profile | None = None  # with --profile

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "warning")

    @property
    def notes(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "note")


def run(
    program: PathLike,
    *arguments: PathLike,
    cflags: str | Sequence[str] = (),
    options: str | Sequence[str] = (),
    input: str = "",
    env: Mapping[str, str] | None = None,
    cwd: PathLike | None = None,
    timeout: float | None = None,
) -> Result:
    """Do what `tofrom run OPTIONS PROGRAM ARGUMENTS...` does, in a process of its own.

    `cflags` and `options` are lists of words, or strings split as by a shell. `env` adds to the
    environment. Raises UsageError if the program could not be built or started, so that an empty
    list of findings always comes from a run, and subprocess.TimeoutExpired after `timeout` seconds.
    """
    with tempfile.TemporaryDirectory(prefix="tofrom-") as scratch:
        report = os.path.join(scratch, "report.json")
        started = os.path.join(scratch, "started")
        command = ["run", f"--report={report}", f"--started-file={started}"]
        command += [f"--cflags={shlex.join(_words(cflags))}", *_words(options), "--"]
        command += [os.fspath(word) for word in (program, *arguments)]
        process = _run_command(command, input=input, env=env, cwd=cwd, timeout=timeout)
        if not os.path.exists(started):
            raise UsageError(process.stderr.strip())
        findings, profile = json_format.read_with_profile(report)
        return Result(process.returncode, process.stdout, process.stderr, tuple(findings), profile)


def _run_command(
    arguments: Sequence[str],
    *,
    input: str,
    env: Mapping[str, str] | None,
    cwd: PathLike | None,
    timeout: float | None,
) -> subprocess.CompletedProcess[str]:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "tofrom.cli", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        finally:
            _stop(process)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def _words(words: str | Sequence[str]) -> Sequence[str]:
    return split_words(words) if isinstance(words, str) else words


def _stop(process: subprocess.Popen[str]) -> None:
    """Ask first, so that `tofrom run` removes its files."""
    process.terminate()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
