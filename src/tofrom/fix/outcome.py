"""What a search came to, in the lines of the original files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from tofrom.fix.projects import Project
from tofrom.fix.search import Path, Step
from tofrom.fix.trials import with_places
from tofrom.fix.versions import Version
from tofrom.report.finding import Finding, Fix
from tofrom.report.text import printable
from tofrom.source import openacc
from tofrom.source.directives import directives_in
from tofrom.source.files import SourceFile
from tofrom.source.loops import concurrent_loop_at
from tofrom.source.syntax import renumbers_lines

_RENUMBERED = "`#line` hides where its directive is written"


def reasons(path: Path, root: str) -> Iterator[str]:
    """A line on each edit. `git apply` skips them."""
    for step in path.steps:
        first = step.fix.replacements[0]
        line = step.before.original_line(first.file, first.line)
        texts = (_on_one_line(each.text.strip(" {}\r\n")) for each in step.fix.replacements)
        added = "; ".join(dict.fromkeys(filter(None, texts))) or "removed"
        added = step.fix.description if step.is_plan else added.lstrip(", ")
        place = f"{os.path.relpath(first.file, root)}:{line}"
        yield printable(f"# {place}: {added}: {step.finding.message} [{step.finding.kind}]")


def _on_one_line(text: str) -> str:
    return " ".join(
        each for each in text.split() if each not in ("\\", "&", "!$omp&", "!$acc&", ",")
    )


def findings_of(path: Path) -> list[Finding]:
    """Those that were mended, each with its final edit, and then those that are left."""
    final = path.trial.version
    return [*(_with_final_edit(step, final) for step in path.steps), *left_over(path)]


def left_over(path: Path) -> list[Finding]:
    version = path.trial.version
    return [replace(_as_written(each, version), fixes=()) for each in path.trial.findings]


def _as_written(finding: Finding, version: Version) -> Finding:
    """Its words name a line of its own file as `line 8`, and one of another as `other.c:8`."""
    files = {
        f"{os.path.basename(each.location.file)}:": each.location.file for each in finding.related
    }
    files["line "] = finding.location.file
    pattern = re.compile(rf"\b({'|'.join(map(re.escape, files))})([0-9]+)\b")

    def reword(words: str) -> str:
        return pattern.sub(
            lambda m: f"{m[1]}{version.original_line(files[m[1]], int(m[2]))}", words
        )

    moved = with_places(finding, lambda e: replace(e, line=version.original_line(e.file, e.line)))
    return replace(moved, history=tuple(map(reword, moved.history)), help=reword(moved.help))


def _with_final_edit(step: Step, final: Version) -> Finding:
    touched = {
        (each.file, step.before.original_line(each.file, each.line))
        for each in step.fix.replacements
    }
    hunks = tuple(
        hunk
        for hunk in final.hunks()
        if any(
            file == hunk.file and hunk.line - 1 <= line <= hunk.end_line for file, line in touched
        )
    )
    fixes = (Fix("the edit that `tofrom fix` made and checked", hunks),) if hunks else ()
    return replace(_as_written(step.finding, step.before), fixes=fixes)


def why_left(finding: Finding, version: Version, project: Project) -> str:
    """For a finding in the version's own lines."""
    files = {each.file for fix in finding.fixes for each in fix.replacements}
    if files and all(map(project.contains, files)):
        return "no edit that was tried held up"
    if finding.severity == "note" and not files:
        return "the source does not show that an edit would hold for every input"
    stacks = (finding.frames(role)[:1] for role in ("launch", "mapping"))
    directives = [place for stack in stacks for place in stack]
    files = files or {each.file for each in directives}
    if absent := sorted(each for each in files if not os.path.exists(each)):
        return (
            f"its directive is said to be in {absent[0]}, which does not exist; is there a `#line`?"
        )
    if outside := sorted(each for each in files if not project.contains(each)):
        return f"its directive is in {outside[0]}, outside the project"
    reasons = (_why_unwritten(version.file(place.file), place.line) for place in directives)
    return next(filter(None, reasons), "no safe edit of a directive is known")


def _why_unwritten(file: SourceFile, line: int) -> str:
    """Nothing if the line does have a directive."""
    written = [*directives_in(file), *openacc.directives_of(file)]
    if any(each.first_line <= line <= each.last_line for each in written):
        return ""
    if concurrent_loop_at(file, line):
        return "its kernel is a `do concurrent`, which takes no map clause"
    if renumbers_lines(file):
        return _RENUMBERED
    return "its directive comes from a macro"
