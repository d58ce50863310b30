"""Trying the edits that findings offer."""

import re
from pathlib import Path

_UNREADABLE = re.compile(r"0x[0-9a-f]{6,}|\b_Q[A-Z]|\b_Z[A-Z]|_vptr|\bbyte \d+ of")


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


def assert_first_edits_work(run_source, apply_fix, path, wrong, right):
    """Each finding's first edit removes that finding, and does no harm.

    `wrong` is the result of the program at `path`, and `right` that of its corrected twin.
    """
    assert wrong.findings
    assert_readable(wrong)
    original = path.read_text()
    known = [(_identity(each), each.fixes[0]) for each in wrong.findings if each.fixes]
    for mended, fix in known:
        path.write_text(original)
        apply_fix(fix, path)
        result = run_as_stated(run_source, path)  # which raises if it does not compile

        assert mended not in map(_identity, result.findings), result.stderr + path.read_text()
        if not result.errors + result.warnings:
            assert result.stdout == right.stdout, path.read_text()


def _identity(finding):
    line = Path(finding.location.file).read_text().splitlines()[finding.location.line - 1]
    return (finding.kind, finding.object_name, line)
