"""What users saved with each release still opens, and hides what it hid."""

import json
import shutil
from pathlib import Path

import pytest

RELEASES = sorted(
    path for path in Path(__file__).parent.iterdir() if (path / "report.json").exists()
)
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@each_release
def test_a_saved_report_opens_whole(run_tofrom, tmp_path, release):
    run_tofrom("report", release / "report.json", "--output=again.json", "--output=again.html")
    saved = json.loads((release / "report.json").read_text())["findings"]
    again = json.loads((tmp_path / "again.json").read_text())["findings"]
    assert len(again) == len(saved)
    for old in saved:
        assert any(_has_all(new, old) for new in again), old


def _has_all(new, old):
    if isinstance(old, dict):
        return all(key in new and _has_all(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(_has_all, new, old))
    return new == old


@each_release
@pytest.mark.parametrize("saved", ["report.json", "suppressions.txt"])
@pytest.mark.parametrize("program", ["saxpy.c", "heat.f90", "two_containers.cpp"])
def test_saved_suppressions_still_hide(run_source, tmp_path, release, saved, program):
    source = Path(shutil.copy(release / program, tmp_path))
    result = run_source(source, options=[f"--suppressions={release / saved}"])
    assert (result.returncode, result.errors) == (0, ()), result.stderr
