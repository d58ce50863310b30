"""Saved reports and hand-typed patterns as suppressions."""

from dataclasses import replace

import pytest

from tofrom.errors import UsageError
from tofrom.report import json_format
from tofrom.report.finding import Finding, Location
from tofrom.report.suppressions import Suppressions

PLACE = Location("/project/my src/Solver.c", 9, 1, "sweep")
FINDING = Finding("stale-read", "it is stale", PLACE, "rows[0].halo")


@pytest.fixture
def load(tmp_path):
    def load(content, encoding="utf-8"):
        (path := tmp_path / "suppressions").write_bytes(content.encode(encoding))
        return Suppressions([str(path)])

    return load


@pytest.mark.parametrize(
    ("patterns", "hidden"),
    [
        ("stale-read", True),
        ("* file=solver.c", True),
        ("stale-* function=sweep variable=rows[0].*", True),
        ('stale-read file="my src/*.c"  # known', True),
        ("\ufeff# Windows\r\n\r\n  STALE-READ\tFile='.\\my src\\SOLVER.C' \r\n", True),
        ("stale-read file = solver.c", True),
        ("", False),
        ("# stale-read", False),
        ("mapping-leak", False),
        ("stale-read file=olver.c", False),
        ("stale-read file=solver.c variable=rows", False),
    ],
)
def test_patterns(patterns, hidden, load):
    assert load(patterns).hide(FINDING) == hidden


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_report_survives_moved_lines_and_other_checkouts(encoding, load):
    suppressions = load(json_format.render([FINDING]), encoding)

    assert suppressions.hide(replace(FINDING, location=Location("/other/Solver.c", 70, 2, "sweep")))
    assert not suppressions.hide(replace(FINDING, location=replace(PLACE, function="other")))
    assert not suppressions.hide(replace(FINDING, variable="other"))
    assert not suppressions.hide(replace(FINDING, kind="out-of-bounds"))


def test_patterns_saved_as_utf_16(load):
    assert load("stale-read\r\n", "utf-16").hide(FINDING)


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        ("\nstale-raed", ":2: 'stale-raed' is not a kind of finding; did you mean stale-read?"),
        ("stale-read solver.c", ":1: expected file=NAME"),
        ("stale-read line=3", ":1: expected file=NAME"),
        ("stale-read file=a.c file=b.c", "given twice"),
        ("stale-read file=a.c, variable=y", "spaces"),
        ("stale-read file='a.c", "No closing quotation"),
        ("x" * 5000, "longer than 4096"),
        ("\n" * (2 << 20), "at most 1 MiB"),
        ("\x7fELF\0\0", "not a text file"),
    ],
    ids=range(9),
)
def test_a_mistake_is_named(patterns, message, load):
    with pytest.raises(UsageError) as refusal:
        load(patterns)

    assert message in str(refusal.value)
