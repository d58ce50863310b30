"""One program that can go wrong in many ways, and a way to run it and see what it leaves."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tofrom.toolchain.build import build_program

SOURCE = Path(__file__).parent / "programs" / "mishaps.c"
HANG_LIMIT_SECONDS = 300


def wait_until(condition):
    deadline = time.monotonic() + HANG_LIMIT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it hangs"
        time.sleep(0.01)


class Mishaps:
    """Runs the program in a folder of its own, directly or under `tofrom run`."""

    def __init__(self, program, folder, *, supervised):
        self.program = program
        self.folder = folder
        self.supervised = supervised
        (folder / "tmp").mkdir()

    def start(self, steps, *, env=None, before=(), report="report.json", **keywords):
        launcher = [sys.executable, "-I", "-m", "tofrom.cli", "run"] if self.supervised else []
        variables = {"TOFROM_OPTIONS": f"--report={report}", "TMPDIR": str(self.folder / "tmp")}
        return subprocess.Popen(
            # A shell ignores SIGINT for its background jobs, and the tests may be one.
            [
                "/usr/bin/env",
                "--default-signal=INT",
                *before,
                *launcher,
                self.program,
                *steps.split(),
            ],
            cwd=self.folder,
            env=os.environ | variables | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **keywords,
        )

    def finish(self, process):
        """Also asserts that no process and no file of ours is left."""
        try:
            stdout, stderr = process.communicate(timeout=HANG_LIMIT_SECONDS)
            wait_until(lambda: set(self.states(process)) <= {"Z"})
        finally:
            with contextlib.suppress(ProcessLookupError):  # a last zombie may go at any moment
                if self.states(process):
                    os.killpg(process.pid, 9)
        assert not list((self.folder / "tmp").iterdir())
        assert set(os.listdir(self.folder)) <= {"tmp", "report.json", "running", "interrupted"}
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, steps, **keywords):
        return self.finish(self.start(steps, **keywords))

    def await_running(self):
        wait_until((self.folder / "running").exists)

    def kinds(self):
        findings = json.loads((self.folder / "report.json").read_text())["findings"]
        return sorted(finding["kind"] for finding in findings)

    @staticmethod
    def states(leader):
        """Of every process in the leader's session."""
        states = []
        for path in Path("/proc").glob("[0-9]*/stat"):
            try:
                state, _, _, session, *_ = path.read_text().rpartition(") ")[2].split()
            except (OSError, ValueError):
                continue
            if int(session) == leader.pid:
                states.append(state)
        return states


@pytest.fixture(scope="session")
def checked_program(tmp_path_factory):
    path = tmp_path_factory.mktemp("checked") / "mishaps"
    build_program(SOURCE, path, [], check=True)
    return path


@pytest.fixture(scope="session")
def unchecked_program(tmp_path_factory):
    path = tmp_path_factory.mktemp("unchecked") / "mishaps"
    build_program(SOURCE, path, [], check=False)
    return path


@pytest.fixture(params=["direct", "under-run"])
def mishaps(request, checked_program, tmp_path):
    return Mishaps(checked_program, tmp_path, supervised=request.param == "under-run")


@pytest.fixture
def direct(checked_program, tmp_path):
    return Mishaps(checked_program, tmp_path, supervised=False)


@pytest.fixture
def supervised(checked_program, tmp_path):
    return Mishaps(checked_program, tmp_path, supervised=True)
