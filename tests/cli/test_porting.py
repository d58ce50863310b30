"""`tofrom fix` ports a whole program, in a way that holds for an input that it never ran.

Each program is mended with the arguments in `args:`, and then run with those in `again:`.
"""

import re
import shutil
from pathlib import Path

import pytest
from edits import said
from repeats import sampled

PROGRAMS = [
    pytest.param(path, id=path.name, marks=[pytest.mark.fortran] * (path.suffix == ".f90"))
    for path in sorted(Path(__file__).with_name("porting").iterdir())
]
ON_THE_HOST = {"OMP_TARGET_OFFLOAD": "disabled", "OMP_NUM_THREADS": "1"}


@pytest.mark.parametrize("program", sampled(PROGRAMS, one_in=4))
def test_the_port_holds_for_another_input(program, run_tofrom, tmp_path):
    path = Path(shutil.copy(program, tmp_path))
    first, again = (said(path, key)[0].split() for key in ("args", "again"))
    right = run_tofrom("run", "--no-check", path.name, *again, env=ON_THE_HOST)

    fixed = run_tofrom("fix", "--write", "--profile", path.name, *first)

    assert fixed.returncode == 0, fixed.stderr
    assert re.search(r" in [23] builds", fixed.stderr), fixed.stderr
    result = run_tofrom("run", "--profile", path.name, *again)
    assert (result.returncode, result.stdout) == (right.returncode, right.stdout), path.read_text()
    assert "error[" not in result.stderr and "warning[" not in result.stderr, path.read_text()
    assert "-transfer]" not in result.stderr.replace("unused-transfer]", ""), path.read_text()
