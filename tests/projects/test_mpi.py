"""Two ranks under Open MPI."""

import json
import shutil
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "programs" / "ring.c"
MPIRUN = (
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--mca",
    "btl",
    "self,vader",
    "-n",
    "2",
)

pytestmark = pytest.mark.skipif(
    not (shutil.which("mpicc") and shutil.which("mpirun")), reason="install libopenmpi-dev"
)


@pytest.fixture(scope="module")
def ring(shell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ring")
    shell("mpicc", "-O2", SOURCE, "-o", "ring", cwd=folder, env={"OMPI_CC": "tofrom-cc"})
    return folder / "ring"


def findings(path):
    return [
        (each["kind"], each["variable"], each["ranks"])
        for each in json.loads(path.read_text())["findings"]
    ]


def test_each_rank_has_a_device_and_buffers_raise_no_alarm(shell, ring, tmp_path):
    result = shell(*MPIRUN, ring, cwd=tmp_path, env={"TOFROM_OPTIONS": "--report=%r.json"})
    assert result.stdout == "30 from 2 devices\n"
    assert findings(tmp_path / "0.json") == findings(tmp_path / "1.json") == []


def test_run_collects_from_all_ranks(shell, ring, tmp_path):
    reports = ("--report=all.json", "--report=rank-%r.json")
    shell("tofrom", "run", *reports, *MPIRUN, ring, "forget", cwd=tmp_path, status=66)
    assert findings(tmp_path / "all.json") == [("stale-read", "sent", [0, 1])]
    assert findings(tmp_path / "rank-1.json") == [("stale-read", "sent", [1])]


def test_each_rank_runs_alone_and_the_reports_merge(shell, ring, tmp_path):
    run = ("tofrom", "run", "--error-exitcode=0", "--report=%r.json")
    shell(*MPIRUN, *run, ring, "forget", cwd=tmp_path)
    shown = shell("tofrom", "report", "0.json", "1.json", cwd=tmp_path).stdout
    assert shown.count("error[stale-read]") == 1
    assert "ranks 0" in shown
