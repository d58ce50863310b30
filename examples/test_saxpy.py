"""Checking offload programs from a test suite: `pytest examples/test_saxpy.py`."""

from pathlib import Path

import tofrom

HERE = Path(__file__).parent


def test_the_mended_program_is_clean() -> None:
    result = tofrom.run(HERE / "saxpy_fixed.c", cflags="-O2")

    assert not result.findings, result.stderr
    assert result.stdout == "sum = 5000\n"


def test_the_missing_copy_is_found() -> None:
    result = tofrom.run(HERE / "saxpy.c")

    assert [(error.kind, error.variable) for error in result.errors] == [("stale-read", "y")]
