"""Trying the edits that findings offer."""

import re
from pathlib import Path

_UNREADABLE = re.compile(r"0x[0-9a-f]{6,}|\b_Q[A-Z]|\b_Z[A-Z]|_vptr|\bbyte \d+ of")
_MOST_FURTHER_EDITS = 3


def said(path, key):
    """The values of a program's comments such as `// flags: -O2`."""
    return re.findall(rf"(?://|!) {key}: (.*)", path.read_text())


def assert_readable(result):
    """No finding shows an address or a mangled name in the place of an object's name."""
    for finding in result.findings:
        assert not _UNREADABLE.search(f"{finding.message} {finding.help}"), result.stderr


def run_as_stated(run_source, path):
    """Runs a program with the settings in its comments, whatever findings they expect."""
    settings = dict(word.split("=", 1) for word in " ".join(said(path, "env")).split())
    flags = ["-fopenmp-version=52", *" ".join(said(path, "flags")).split()]
    options = " ".join(said(path, "options")).split()
    result = run_source(path, cflags=flags, options=options, env=settings)
    assert_readable(result)
    return result


def assert_edits_work(run_source, apply_fix, path, wrong, right):
    """Each edit of each finding builds, removes that finding, and leads to the right output.

    `wrong` is the result of the program at `path`. `right` is what it should print, or None if
    nothing says so. A program with several faults gets the first edits of the others as well.
    """
    assert wrong.findings
    assert_readable(wrong)
    original = path.read_text()
    offered = {fix: _identity(each) for each in wrong.findings for fix in each.fixes}
    for fix, mended in offered.items():
        path.write_text(original)
        apply_fix(fix, path)
        result = run_as_stated(run_source, path)  # which raises if it does not compile

        assert mended not in map(_identity, result.findings), result.stderr + path.read_text()
        for _ in range(_MOST_FURTHER_EDITS if right is not None else 0):
            if further := [each.fixes[0] for each in result.errors + result.warnings if each.fixes]:
                apply_fix(further[0], path)
                result = run_as_stated(run_source, path)
        if right is not None and not result.errors + result.warnings:
            assert result.stdout.split() == right.split(), path.read_text()


def _identity(finding):
    line = Path(finding.location.file).read_text().splitlines()[finding.location.line - 1]
    return (finding.kind, finding.object_name, line)
