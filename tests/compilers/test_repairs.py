"""What the compilers get wrong, and the compiler commands repair."""

from pathlib import Path

import pytest
from repeats import repeats_after

PROGRAMS = Path(__file__).parents[1] / "programs" / "compilers"


@pytest.mark.parametrize("level", repeats_after("-O2", "-O0"))
@pytest.mark.parametrize("path", sorted(PROGRAMS.iterdir()), ids=lambda path: path.name)
def test_program_does_what_its_comments_say(check_case, path, level):
    check_case(path, cflags=[level])


def test_only_the_deep_copy_would_have_saved_it(run_source):
    path = PROGRAMS / "pointer_component_never_mapped.f90"
    (finding,) = run_source(path).findings
    assert any("g%work" in step and "--deep-copy-pointers" in step for step in finding.history)

    kept = run_source(path, cflags=["--deep-copy-pointers"])
    assert (kept.returncode, kept.stdout.split()) == (0, ["3."])
