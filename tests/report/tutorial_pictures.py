"""Draws the tutorial's pictures from its own programs. `make picture` runs this."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import tofrom

ROOT = Path(__file__).parents[2]
# Each program is brought to the state that it has at that step of the tutorial.
PICTURES = {
    "race": (
        "rod.c",
        {
            " reduction(+: total)": "",
            "= 100;\n": "= 100;\n#pragma omp target enter data map(to: u[0:n], v[0:n])\n",
        },
        ".finding",
    ),
    "timeline": ("rod.f90", {"0.25d0\n": "0.25d0\n  !$omp target update to(rate)\n"}, "#timeline"),
}

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    for name, (file, edits, selector) in PICTURES.items():
        text = (ROOT / "examples/tutorial" / file).read_text(encoding="utf-8")
        for old, new in edits.items():
            text = text.replace(old, new)
        Path(folder, file).write_text(text, encoding="utf-8")
        tofrom.run(file, options=["--profile", "--report=page.html"], cwd=folder)
        page.goto(Path(folder, "page.html").as_uri())
        page.locator(selector).first.screenshot(path=ROOT / f"docs/images/tutorial-{name}.png")
