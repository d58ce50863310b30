"""Whole programs, each checked against the comments in it (see `check_case`)."""

from pathlib import Path

import pytest
from repeats import sampled

PROGRAMS = Path(__file__).parent / "programs"


def programs(*folders, one_in=1):
    paths = sorted(path for folder in folders for path in (PROGRAMS / folder).iterdir())
    return pytest.mark.parametrize(
        "path", sampled(paths, one_in), ids=lambda p: f"{p.parent.name}/{p.name}"
    )


@programs(
    *("attachment", "checker", "constructs", "faults", "fortran", "idioms", "own_storage"),
    *("solvers", "unified"),
)
def test_program_does_what_its_comments_say(check_case, path):
    check_case(path)


@pytest.mark.repeat
@programs("checker", "idioms", "own_storage")
@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_findings_do_not_depend_on_optimisation(check_case, path, level):
    check_case(path, cflags=[level])


@programs("attachment", "constructs", "fortran", one_in=8)
def test_correct_program_runs_without_checks(check_case, path):
    check_case(path, options=["--no-check"])
