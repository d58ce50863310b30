"""Findings name their objects, and their edits work: in production-style programs.

A production program says in `names:` what its first finding must call the object, and in `right:`
what it prints when it is mended.
"""

import re
import shutil
from pathlib import Path

import pytest
from edits import run_as_stated, said
from repeats import sampled

PRODUCTION = sorted(Path(__file__).with_name("programs").iterdir())

LAST_SUBSCRIPT = re.compile(r"([\[(])[\d,]+[\])]?$")
MOST_ROUNDS = 4


@pytest.mark.parametrize("program", sampled(PRODUCTION, one_in=2), ids=lambda path: path.name)
def test_production_program_is_named_and_mended(program, run_source, apply_fix, tmp_path):
    path = Path(shutil.copy(program, tmp_path))
    result = run_as_stated(run_source, path)

    first = result.findings[0]
    assert first.kind == said(path, "expect")[0], result.stderr
    name = said(path, "names")[0]
    if first.message.startswith("the kernel") and first.kind != "out-of-bounds":
        name = LAST_SUBSCRIPT.sub(r"\1", name)  # any of its threads may be the first to go wrong
    assert name in first.message, result.stderr
    if said(path, "no edit"):
        assert not first.fixes, result.stderr
        return
    for _ in range(MOST_ROUNDS):
        if result.findings and result.findings[0].fixes:
            apply_fix(result.findings[0].fixes[0], path)
            result = run_as_stated(run_source, path)
    if said(path, "then by hand"):
        assert [each.object_name for each in result.findings] == said(path, "then by hand")
    else:
        assert result.findings == (), result.stderr + path.read_text()
        assert result.stdout.split() == said(path, "right")[0].split(), path.read_text()
