"""Help is what an expert would say, and every edit that it offers works.

A program says in `right:` what it prints when it is mended, unless it has a `_fixed` twin. With
`no edit:`, its help must be words alone.
"""

import shutil
from pathlib import Path

import pytest
from edits import assert_edits_work, run_as_stated, said
from repeats import sampled

TESTS = Path(__file__).parents[1]
ADVICE = sorted(Path(__file__).with_name("programs").iterdir())
FOLDERS = [
    *(TESTS / "programs").iterdir(),
    TESTS / "production/programs",
    TESTS.parent / "examples",
]
OTHERS = sorted(
    path
    for folder in FOLDERS
    for path in folder.iterdir()
    if path.suffix in (".c", ".cpp", ".f", ".f90") and said(path, "expect")
)


def right_output(program, run_source):
    twin = program.with_stem(f"{program.stem}_fixed")
    return (
        run_as_stated(run_source, twin).stdout
        if twin.exists()
        else next(iter(said(program, "right")), None)
    )


@pytest.mark.parametrize("program", sampled(ADVICE, one_in=2), ids=lambda path: path.name)
def test_advice_is_as_stated_and_works(program, check_case, run_source, apply_fix, tmp_path):
    path = Path(shutil.copy(program, tmp_path))
    wrong = check_case(path)

    assert all(bool(each.fixes) != bool(said(path, "no edit")) for each in wrong.findings)
    assert_edits_work(run_source, apply_fix, path, wrong, right_output(program, run_source))
    if not said(path, "no edit"):
        assert {each.kind for each in run_as_stated(run_source, path).findings} <= {"repaired"}


@pytest.mark.parametrize("program", sampled(OTHERS, one_in=20), ids=lambda path: path.name)
def test_every_edit_of_every_wrong_program_works(program, run_source, apply_fix, tmp_path):
    path = Path(shutil.copy(program, tmp_path))
    wrong = run_as_stated(run_source, path)

    assert_edits_work(run_source, apply_fix, path, wrong, right_output(program, run_source))
