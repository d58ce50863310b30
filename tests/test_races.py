"""Races: whole programs, the edits that cure them, and what --races refuses or leaves out."""

import os
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
RACES = sorted((PROGRAMS / "races").iterdir())


def each_of(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.name}")


@each_of(RACES)
def test_program_does_what_its_comments_say(check_case, path):
    check_case(path)


@each_of([each for each in RACES if "_fixed" not in each.name])
def test_findings_are_the_same_without_optimisation(check_case, path):
    check_case(path, cflags=["-O0"])


@each_of(sorted((PROGRAMS / "solvers").iterdir()))
def test_a_correct_solver_has_no_race(check_case, path):
    check_case(path, options=["--races"])
