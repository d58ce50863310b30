"""Each wrong program of `tofrom explain` gives its golden report, and its twin stays silent.

`make golden` rewrites the reports.
"""

import re
import shutil
from pathlib import Path

import pytest

from tofrom.cli.explain import EXPLANATIONS

GOLDEN = Path(__file__).with_name("golden")

# What differs between runs or machines.
MASKS = (
    (r"0x[0-9a-f]{5,}", "0xADDRESS"),
    (r"\bprocess \d+", "process PID"),
    # The compiler's own diagnostics come before the first finding.
    (r"(?s)\A.*?(?=(?:error|warning|note)\[[a-z-]+\]: )", ""),
    (r"(?ms)^tofrom: profile: .*?^\* .*?\n", ""),
)


def programs(verdict):
    paths = sorted(EXPLANATIONS.glob(f"*/{verdict}.*"))
    return pytest.mark.parametrize("program", paths, ids=name_of)


def name_of(program):
    return program.parent.name + program.suffix


@programs("wrong")
def test_wrong_program_gives_its_golden_report(program, check_case, tmp_path, request):
    # In the working directory, so that reports name it without a folder.
    result = check_case(Path(shutil.copy(program, tmp_path)))

    report = result.stderr
    for pattern, mask in MASKS:
        report = re.sub(pattern, mask, report)
    golden = GOLDEN / f"{name_of(program)}.txt"
    if request.config.getoption("update_golden"):
        GOLDEN.mkdir(exist_ok=True)
        golden.write_text(report, encoding="utf-8")
    assert golden.exists(), f"`make golden` would save this report:\n{report}"
    assert report == golden.read_text(encoding="utf-8")


@programs("right")
def test_corrected_twin_stays_silent(program, check_case):
    assert check_case(program).findings == ()


def test_no_golden_report_outlives_its_program():
    expected = {f"{name_of(program)}.txt" for program in EXPLANATIONS.glob("*/wrong.*")}

    assert {path.name for path in GOLDEN.glob("*")} <= expected
