"""What a page says of how a program ended, of races, of edits, of merged runs and of `fix`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import tofrom
from tofrom.report import destinations, json_format, units
from tofrom.report.finding import Finding, Fix, Location, Replacement
from tofrom.report.mending import Mending

HEAT = """\
#include <stdio.h>
static void add(double *sum, double term) { *sum += term; }
int main(int argc, char **argv) {
  double temp[500] = {1}, temp_new[500] = {0}, sum = 0; // é
#pragma omp target data map(to: temp, temp_new)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 500; i++) temp_new[i] = temp[i] + 1;
    printf("%g\\n", temp_new[0]);
#pragma omp target teams distribute parallel for map(tofrom: sum)
    for (int i = 0; i < 500; i++) sum += temp[i];
  }
  if (argc > 1) {
#pragma omp target map(tofrom: sum) nowait
    sum += 1;
    sum = 2;
#pragma omp taskwait
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 499; i++) add(&temp[i], temp[i + 1]);
  }
  printf("%g\\n", sum);
  return argc > 1 ? 3 : 0;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has the program `heat`, and the reports of two runs: `short`, and `long` with an argument."""
    folder = tmp_path_factory.mktemp("heat")
    (folder / "heat.c").write_text(HEAT)
    compiler = Path(sys.executable).with_name("tofrom-cc")
    subprocess.run([compiler, "-g", "-O1", "heat.c", "-o", "heat"], cwd=folder, check=True)
    for name, arguments in (("short", []), ("long", ["more"])):
        options = ["--profile", f"--report={name}.html", f"--report={name}.json"]
        assert tofrom.run("./heat", *arguments, options=options, cwd=folder).returncode == 66
    return folder


def rows_of(figure):
    return [" ".join(row.split()) for row in figure.locator("tr").all_inner_texts()]


def test_the_status_is_the_programs_own(folder, open_page):
    short = open_page(folder / "short.html").locator("#verdict").inner_text()
    long = open_page(folder / "long.html").locator("#verdict").inner_text()

    assert "It ended with status 0; tofrom returned 66 for the errors" in short
    assert "The program ended" not in short
    assert "The program ended with status 3" in long


@pytest.mark.parametrize(
    ("script", "statuses"),
    [('"$0" more', (66, 3)), ('"$0"; exit 8', (8, 8)), ('"$1" run "$0" more', (66, 3))],
)
def test_the_status_under_a_launcher(script, statuses, folder, run_tofrom, tmp_path):
    command = Path(sys.executable).with_name("tofrom")

    run_tofrom("run", "--report=out.json", "sh", "-c", script, folder / "heat", command)

    (run,) = json_format.read_report(str(tmp_path / "out.json")).runs
    assert (run.status, run.program_status) == statuses


def test_an_older_report_does_not_pass_66_off_as_the_programs(folder, run_tofrom, tmp_path):
    report = json.loads((folder / "short.json").read_text())
    del report["executions"][0]["program_status"]
    (tmp_path / "old.json").write_text(json.dumps(report))

    assert "ended with a status that was not recorded" in run_tofrom("report", "old.json").stdout


def test_a_race_shows_both_of_its_stacks(folder, open_page):
    page = open_page(folder / "long.html")

    def lines(finding, role):
        frames = finding.locator(f"dt:text-is('{role}') + dd li:visible").all_inner_texts()
        return [int(re.search(r"heat\.c:(\d+)", each)[1]) for each in frames]

    _, pending, in_kernel = page.locator(".finding[data-kind=data-race]").all()
    for finding in (pending, in_kernel):
        finding.locator("summary").first.click()

    assert (lines(in_kernel, "access"), lines(in_kernel, "other access")) == ([2, 19], [19])
    assert (lines(pending, "access"), lines(pending, "other access")) == ([16], [14])


def test_an_inserted_line_stands_between_its_neighbours(folder, open_page):
    edit = open_page(folder / "short.html").locator("[data-kind=stale-read] .edit")

    assert edit.locator("figcaption").inner_text() == "The edit of heat.c adds a line after line 8"
    assert [row.split()[0] for row in rows_of(edit)] == ["7", "8", "+", "9", "10"]
    assert rows_of(edit)[2].startswith("+ #pragma omp target update from(temp_new")


def test_edits_at_the_ends_of_lines_and_files(open_page, tmp_path):
    path = tmp_path / "a.c"
    path.write_bytes(b"".join(b"-- %d\r\n" % number for number in range(1, 21)))
    spans = {
        "adds a line before line 1": (1, 1, 1, 1, "first\r\n"),
        "adds 2 lines after line 11": (11, 6, 11, 6, "\r\n++ one\r\n++ two"),
        "removes lines 5 to 6": (5, 1, 7, 1, ""),
        "changes line 20": (20, 1, 20, 3, "last"),
    }
    findings = [
        Finding(
            "stale-read",
            "",
            Location(str(path), 1),
            fixes=(Fix("", (Replacement(str(path), *span),)),),
        )
        for span in spans.values()
    ]
    destinations.save(str(tmp_path / "page.html"), findings)

    captions = open_page().locator(".edit figcaption").all_text_contents()

    assert captions == [f"The edit of {path} {words}" for words in spans]


def test_a_merged_page_says_which_run_had_what(folder, run_tofrom, open_page):
    paths = [folder / "short.json", folder / "long.json"]
    reports = [json_format.read_report(str(path)) for path in paths]
    run_tofrom("report", *paths, "-o", "page.html", "-o", "all.json")
    page = open_page()

    assert page.locator("#findings summary .runs").all_inner_texts() == [
        "runs 1, 2",
        "runs 1, 2",
        "run 2",
        "run 2",
    ]
    assert page.locator("dt:text-is('Found') + dd").all_inner_texts() == ["2 errors", "4 errors"]
    whole = units.duration(sum(each.runs[0].seconds for each in reports))
    assert f"merges 2 runs, which took {whole} in all" in page.locator("#verdict").inner_text()
    profiled = f"2 processes: {units.duration(sum(e.profile.seconds for e in reports))} in all"
    assert profiled in page.locator("#profiled").inner_text()
    assert profiled in run_tofrom("report", "all.json").stdout


def test_a_merged_page_can_show_one_run(run_tofrom, open_page, folder, tmp_path):
    (run,) = json_format.read_report(str(folder / "short.json")).runs
    for name, lines in (("a", (1, 2, 3)), ("b", (3, 4))):
        findings = [Finding("stale-read", f"at {n}", Location("/a.c", n)) for n in lines]
        destinations.save(
            str(tmp_path / f"{name}.json"), findings, None, [run._replace(command=(name,))]
        )
    run_tofrom("report", "a.json", "b.json", "-o", "page.html")
    page = open_page()

    page.locator("select[name=run]").select_option("2")

    assert page.locator(".finding:visible .message").all_inner_texts() == ["at 3", "at 4"]
    assert page.locator(".chip:visible").inner_text() == "Run: 2"


def test_the_page_of_fix_gives_its_account_and_its_patch(run_tofrom, open_page, tmp_path):
    (tmp_path / "heat.c").write_text(HEAT)
    printed = run_tofrom("fix", "--report=page.html", "--report=fix.json", "heat.c").stdout
    run_tofrom("report", "fix.json", "-o", "again.html")
    page = open_page()

    verdict = page.locator("#verdict.clean").inner_text()
    assert page.title() == "tofrom fix mended 2 findings; no findings left"
    assert "2 edits; 2 kept" in verdict and "output was compared with that of a run" in verdict
    assert "Nothing: your files are as they were" in verdict
    assert page.locator(".error").count() == 0
    assert page.locator("#tried li b").all_inner_texts() == ["Kept", "Kept"]
    race = page.locator("#mended [data-kind=data-race]")
    assert "wrote it at line 11;" in race.locator(".history").text_content()  # as in the original
    assert race.locator("ins").last.text_content().endswith("reduction(+: sum)")
    assert (tmp_path / "again.html").read_text() == (tmp_path / "page.html").read_text()

    page.get_by_role("button", name="Copy the patch").click()
    expect(page.locator("#copied")).to_have_text("Copied")
    with page.expect_download() as download:
        page.get_by_role("link", name="Save as tofrom.patch").click()

    patch = download.value.path().read_text()
    assert (
        patch == page.evaluate("navigator.clipboard.readText()") == printed[printed.index("--- ") :]
    )
    subprocess.run(["git", "apply", download.value.path()], cwd=tmp_path, check=True)
    assert "reduction(+: sum)" in (tmp_path / "heat.c").read_text()


def test_the_page_of_fix_says_what_it_wrote_and_left(run_tofrom, open_page, tmp_path):
    (tmp_path / "heat.c").write_text(HEAT)
    run_tofrom("fix", "--write", "--rounds=1", "--report=page.html", "heat.c")
    page = open_page()

    verdict = page.locator("#verdict.error").inner_text()
    assert verdict.startswith("tofrom fix mended 1 finding; 1 error left")
    assert "The search stopped after 1 round" in verdict and "output was not compared" in verdict
    assert "The patch was written to heat.c" in verdict
    left = page.locator("#findings .finding")
    assert rows_of(left.locator(".source")) == [f"11 {HEAT.splitlines()[10].strip()}"]
    assert "tofrom fix left it: " in left.locator(".history").inner_text()


def test_what_fix_mended_is_no_error_in_a_long_page(open_page, tmp_path):
    findings = [Finding("stale-read", name, variable=name) for name in "abcde"]
    mending = Mending(4, ("no edit is known",), (), (), "", "/", False)
    destinations.save(str(tmp_path / "page.html"), findings, mending=mending)
    page = open_page()
    assert page.locator(".index a").all_inner_texts() == ["e 1 error"]

    page.locator("select[name=variable]").select_option("b")

    assert page.locator(".finding:visible .kind").all_inner_texts() == ["mended: stale-read"]


def test_a_patch_that_is_not_utf_8_is_saved_exactly_and_stays_text(open_page, tmp_path):
    patch = b"--- a/<b>.c\n+++ b/<b>.c\n@@ -1 +1 @@\n--- caf\xe9\r\n+++ <img src=x> caf\xe9\r\n"
    mending = Mending(
        0, (), (), ("<img>",), patch.decode(errors="surrogateescape"), "/<img>", False
    )
    destinations.save(str(tmp_path / "page.html"), [], mending=mending)
    page = open_page()

    page.get_by_role("button", name="Copy the patch").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Save as tofrom.patch").click()

    expect(page.locator("#copied")).to_contain_text("not UTF-8")
    assert download.value.path().read_bytes() == patch
    assert rows_of(page.locator("#patch .edit")) == [
        "1 - -- caf\ufffd",
        "+ ++ <img src=x> caf\ufffd",
    ]
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("damage", [{"mended": 5}, {"patch": "\ud800"}, {"attempts": 1}])
def test_a_damaged_account_is_refused(damage, run_tofrom, tmp_path):
    report = json.loads(json_format.render([], mending=Mending(0, (), (), (), "", "/", False)))
    report["fix"] |= damage
    (tmp_path / "bad.json").write_text(json.dumps(report))

    result = run_tofrom("report", "bad.json", "-o", "page.html")

    assert result.returncode == 2 and result.stderr.startswith("tofrom: bad.json: its fix: ")
