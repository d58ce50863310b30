"""The tutorial's commands print what it shows, and the manual's links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def steps_for(language):
    """Each command with the lines under it. Those for the other language alone are left out."""
    text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    for block in re.findall(r"^```console\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            if re.search(rf"rod[.-]({language})\b", command):
                yield command, shown


@pytest.mark.parametrize("language", ["c", pytest.param("f90|fortran", marks=pytest.mark.fortran)])
def test_the_tutorial(language, shell, tmp_path):
    folder = shutil.copytree(ROOT / "examples/tutorial", tmp_path / "tutorial")
    steps = list(steps_for(language))
    assert len(steps) >= 9
    for command, shown in steps:
        status = 66 * any(line.startswith("error[") for line in shown)
        run = shell("sh", "-c", command, cwd=folder, status=status)
        output = run.stdout + run.stderr
        assert [line for line in shown if line not in output] == [], output


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*/*.md")]:
        for link in re.findall(r"\]\((?!https:)([^) ]+)\)", page.read_text(encoding="utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
