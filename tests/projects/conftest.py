"""Commands run as from the shell of someone who has installed tofrom."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shell():
    """`shell(*words, cwd=..., env=..., status=0)` asserts the exit status."""

    def run(*command, cwd, env=None, status=0):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        result = subprocess.run(
            command,
            cwd=cwd,
            env=os.environ | {"PATH": path} | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run
