"""`tofrom explain`. Its example programs are run by tests/report/test_golden.py."""

import pytest

from tofrom.cli import explain
from tofrom.report.kinds import KINDS


@pytest.mark.parametrize("fortran", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_a_rule_a_section_and_two_programs(kind, fortran, capsys):
    explain.main(kind, fortran=fortran)

    text = capsys.readouterr().out
    wrong, right = text.split("\nRight, in ")
    assert text.startswith(f"{KINDS[kind].severity}[{kind}]: ")
    assert "Specification: OpenMP 5.2, section" in wrong
    assert f"<-- {kind}\n" in wrong
    assert "<--" not in right
    assert "Prints: " in right
    is_fortran_only = not any((explain.EXPLANATIONS / kind).glob("*.c*"))
    assert ("in Fortran:" in text or "no Fortran example" in text) == (fortran or is_fortran_only)


def test_without_a_kind_it_lists_them(run_tofrom):
    run = run_tofrom("explain")

    assert [line.split()[0] for line in run.stdout.splitlines()] == list(KINDS)


@pytest.mark.parametrize("typed", ["STALE_READ", "error[stale-read]:"])
def test_other_spellings(typed, run_tofrom):
    assert run_tofrom("explain", typed).stdout.startswith("error[stale-read]")


def test_a_misspelt_kind_gets_a_guess(run_tofrom):
    run = run_tofrom("explain", "stale-raed")

    assert run.returncode == 2
    assert run.stderr == "tofrom: 'stale-raed' is not a kind of finding; did you mean stale-read?\n"
