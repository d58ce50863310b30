"""Findings name their objects, and their edits work: in production-style programs and examples.

A production program says in `names:` what its first finding must call the object, and in `right:`
what it prints when it is mended.
"""

import re
import shutil
from pathlib import Path

import pytest

from tofrom.cli.explain import EXPLANATIONS

PRODUCTION = sorted(Path(__file__).with_name("programs").iterdir())
EXAMPLES = [
    path.with_stem(path.stem.removesuffix("_fixed"))
    for path in sorted(Path(__file__).parents[2].glob("examples/*_fixed.*"))
]
GOLDEN = sorted(EXPLANATIONS.glob("*/wrong.*"))

UNREADABLE = re.compile(r"0x[0-9a-f]{6,}|\b_Q[A-Z]|\b_Z[A-Z]|_vptr|\bbyte \d+ of")
LAST_SUBSCRIPT = re.compile(r"([\[(])[\d,]+[\])]?$")
MOST_ROUNDS = 4


def said(path, key):
    return re.findall(rf"(?://|!) {key}: (.*)", path.read_text())


@pytest.fixture
def run(run_source):
    def run(path):
        settings = dict(word.split("=", 1) for word in " ".join(said(path, "env")).split())
        flags = ["-fopenmp-version=52", *" ".join(said(path, "flags")).split()]
        options = " ".join(said(path, "options")).split()
        result = run_source(path, cflags=flags, options=options, env=settings)
        for finding in result.findings:
            assert not UNREADABLE.search(f"{finding.message} {finding.help}"), result.stderr
        return result

    return run


def identity(finding):
    line = Path(finding.location.file).read_text().splitlines()[finding.location.line - 1]
    return (finding.kind, finding.object_name, line)


@pytest.mark.parametrize("program", PRODUCTION, ids=lambda path: path.name)
def test_production_program_is_named_and_mended(program, run, apply_fix, tmp_path):
    path = Path(shutil.copy(program, tmp_path))
    result = run(path)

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
            result = run(path)
    if said(path, "then by hand"):
        assert [each.object_name for each in result.findings] == said(path, "then by hand")
    else:
        assert result.findings == (), result.stderr + path.read_text()
        assert result.stdout.split() == said(path, "right")[0].split(), path.read_text()


@pytest.mark.parametrize(
    "program", EXAMPLES + GOLDEN, ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_first_edit_of_each_finding_removes_it_and_does_no_harm(program, run, apply_fix, tmp_path):
    path = Path(shutil.copy(program, tmp_path))
    twin = program.with_stem("right" if program in GOLDEN else f"{program.stem}_fixed")
    findings = run(path).findings
    assert findings
    known = [(identity(each), each.fixes[0]) for each in findings if each.fixes]

    for mended, fix in known:
        shutil.copy(program, path)
        apply_fix(fix, path)
        result = run(path)  # which raises if it does not compile

        assert mended not in map(identity, result.findings), result.stderr + path.read_text()
        if not result.errors + result.warnings:
            assert result.stdout == run(twin).stdout, path.read_text()
