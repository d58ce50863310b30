"""`tofrom report`."""

import json
import os

import pytest

from tofrom.report import destinations, json_format
from tofrom.report.finding import Finding, Location

STALE = Finding("stale-read", "the host reads é", Location("/project/a.c", 4), "é")
LEAK = Finding("mapping-leak", "x is still mapped", severity="warning")


@pytest.fixture(autouse=True)
def reports(tmp_path):
    destinations.save(str(tmp_path / "a.json"), [STALE])
    destinations.save(str(tmp_path / "b.json"), [STALE, LEAK])


def test_shows_each_finding_once(run_tofrom):
    run = run_tofrom("report", "a.json", "b.json")

    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout == (
        "error[stale-read]: the host reads é\n --> /project/a.c:4\n\n"
        "warning[mapping-leak]: x is still mapped\n\n"
        "tofrom: not a full check: the report does not say how its run ended, or what was checked\n"
        "tofrom: 1 error, 1 warning\n"
    )


def test_an_ascii_terminal_gets_escapes(run_tofrom):
    assert "reads \\xe9" in run_tofrom("report", "a.json", env={"PYTHONIOENCODING": "ascii"}).stdout


def test_merges_in_place_and_converts(run_tofrom, tmp_path):
    run = run_tofrom("report", "a.json", "b.json", "-o", "a.json", "-o", "all.sarif")

    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    assert json_format.read(str(tmp_path / "a.json")) == [STALE, LEAK]
    assert json.loads((tmp_path / "all.sarif").read_text())["version"] == "2.1.0"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.json", "No such file"),
        (".", "it is a directory"),
        ("pipe.json", "not a regular file"),
        ("huge.json", "larger than 32 MiB"),
        ("cut.json", "cut short"),
        ("a.sarif", "looks like SARIF"),
        ("newer.json", "upgrade tofrom"),
        ("package.json", "not a tofrom report"),
        ("deep.json", "not a tofrom report"),
    ],
)
def test_an_unusable_file_is_refused_and_nothing_is_written(name, message, run_tofrom, tmp_path):
    os.mkfifo(tmp_path / "pipe.json")
    with open(tmp_path / "huge.json", "wb") as file:
        file.truncate(1 << 36)
    (tmp_path / "cut.json").write_text(json_format.render([STALE])[:-20])
    destinations.save(str(tmp_path / "a.sarif"), [STALE])
    (tmp_path / "newer.json").write_text('{"format": 2, "findings": []}')
    (tmp_path / "package.json").write_text('{"name": "other"}')
    (tmp_path / "deep.json").write_text("[" * 100_000)

    run = run_tofrom("report", "b.json", name, "-o", "a.json")

    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert message in run.stderr
    assert json_format.read(str(tmp_path / "a.json")) == [STALE]
