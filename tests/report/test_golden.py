"""Each wrong program of `tofrom explain` gives its golden report, and edits that mend it.

Its corrected twin stays silent. `make golden` rewrites the reports.
"""

import re
import shutil
from pathlib import Path

import pytest
from edits import assert_edits_work
from repeats import sampled

from tofrom.cli.explain import EXPLANATIONS

GOLDEN = Path(__file__).with_name("golden")
WRONG = sorted(EXPLANATIONS.glob("*/wrong.*"))
IN_C = [path for path in WRONG if path.suffix != ".f90"]
AGAIN_IN_FORTRAN = [path for path in WRONG if path not in IN_C and path.with_suffix(".c") in IN_C]
FORTRAN_ONLY = [path for path in WRONG if path not in IN_C + AGAIN_IN_FORTRAN]

# What differs between runs or machines.
MASKS = (
    (r"0x[0-9a-f]{5,}", "0xADDRESS"),
    (r"\bprocess \d+", "process PID"),
    # The compiler's own diagnostics come before the first finding.
    (r"(?s)\A.*?(?=(?:error|warning|note)\[[a-z-]+\]: )", ""),
    (r"(?ms)^tofrom: profile: .*?^\* .*?\n", ""),
)


def name_of(program):
    return program.parent.name + program.suffix


@pytest.mark.parametrize(
    "program", [*IN_C, *FORTRAN_ONLY, *sampled(AGAIN_IN_FORTRAN, one_in=3)], ids=name_of
)
def test_wrong_program_its_twin_and_its_edits(
    program, check_case, run_source, apply_fix, tmp_path, request
):
    """These are one test so that each program is built once."""
    # In the working directory, so that reports name it without a folder.
    path = Path(shutil.copy(program, tmp_path))
    wrong = check_case(path)
    assert_golden(program, wrong.stderr, update=request.config.getoption("update_golden"))

    right = check_case(program.with_stem("right"))
    assert right.findings == ()

    assert_edits_work(run_source, apply_fix, path, wrong, right.stdout)


def assert_golden(program, report, *, update):
    for pattern, mask in MASKS:
        report = re.sub(pattern, mask, report)
    golden = GOLDEN / f"{name_of(program)}.txt"
    if update:
        GOLDEN.mkdir(exist_ok=True)
        golden.write_text(report, encoding="utf-8")
    assert golden.exists(), f"`make golden` would save this report:\n{report}"
    assert report == golden.read_text(encoding="utf-8")


def test_every_corrected_twin_has_its_wrong_program():
    assert [path.with_stem("wrong") for path in sorted(EXPLANATIONS.glob("*/right.*"))] == WRONG


def test_no_golden_report_outlives_its_program():
    expected = {f"{name_of(program)}.txt" for program in WRONG}

    assert {path.name for path in GOLDEN.glob("*")} <= expected
