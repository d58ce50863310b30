"""Races with pending work. Those with MPI's requests are in libraries/test_mpi.py."""

from pathlib import Path

import pytest
from repeats import repeats_after

PROGRAMS = Path(__file__).parent / "programs" / "pending"


@pytest.mark.parametrize("level", repeats_after("-O2", "-O0"))
@pytest.mark.parametrize("path", sorted(PROGRAMS.iterdir()), ids=lambda path: path.name)
def test_program_does_what_its_comments_say(check_case, path, level):
    check_case(path, cflags=[level])


@pytest.mark.repeat
def test_the_edits_for_host_tasks_cure_their_races(run_source, apply_fix, tmp_path):
    path = tmp_path / "main.c"
    path.write_text((PROGRAMS / "host_tasks.c").read_text())
    findings = run_source(path).findings
    edits = [fix for finding in findings for fix in finding.fixes]
    assert len(edits) == 2  # a wait inside the second of two tasks would not cover the first

    for fix in reversed(edits):
        apply_fix(fix, path)
    assert [each.message for each in run_source(path).findings] == [findings[-1].message]
