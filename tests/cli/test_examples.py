"""The programs in examples/ do what their comments say."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
PROGRAMS = sorted(path for path in EXAMPLES.iterdir() if path.suffix in (".c", ".cpp", ".f90"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_example(program, check_case):
    result = check_case(program)

    assert bool(result.findings) != program.stem.endswith("_fixed")


def test_the_pytest_example_passes():
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", EXAMPLES / "test_saxpy.py"]

    run = subprocess.run(command, capture_output=True, text=True)

    assert run.returncode == 0, run.stdout
