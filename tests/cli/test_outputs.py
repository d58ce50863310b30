"""Comparing what programs print, and seeing that one reports a failure."""

import pytest

from tofrom.fix.outputs import changes, failures_in


@pytest.mark.parametrize(
    ("olds", "news", "found"),
    [
        (["sum 1.000001"], ["sum  1.000002\r\n"], []),
        (["count 1000001"], ["count 1000002"], ["- count 1000001", "+ count 1000002"]),
        (["residual 2e-15"], ["residual -4D-16"], []),
        (["took 0.00 s, sum 5"], ["took 0.31 s, sum 5"], []),
        (
            ["took 0.00 s, sum 5"],
            ["took 0.31 s, sum 6"],
            ["- took 0.00 s, sum 5", "+ took 0.31 s, sum 6"],
        ),
        (["7 5", "8 5"], ["9 5"], []),
        (["7 5", "8 5"], ["9 6"], ["- 7 5", "+ 9 6"]),
        (["on Monday\nok", "on Friday\nok"], ["on Sunday\nok"], []),
        (["waiting\nok", "ok"], ["waiting\nwaiting\nok"], []),
        (["a\nb"], ["a"], ["- b"]),
    ],
)
def test_changes(olds, news, found):
    assert changes([each.encode() for each in olds], [each.encode() for each in news]) == found


@pytest.mark.parametrize("line", ["FAIL", "Test failed.", "3 mismatches", "Error: x[3] is off"])
def test_a_failure_is_seen(line):
    assert failures_in(line.encode()) == [line]


@pytest.mark.parametrize(
    "line", ["0 failures", "failed: 0", "no mismatch", "max error: 1.5e-7", "failover on"]
)
def test_a_count_of_none_is_no_failure(line):
    assert failures_in(line.encode()) == []
