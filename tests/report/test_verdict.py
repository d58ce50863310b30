"""However a run ends, its status and each form of its report say so."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from tofrom.report.line_hashes import line_hashes
from tofrom.source.files import SourceFile

KERNEL = """
    #include <signal.h>
    #include <stdlib.h>
    #include <unistd.h>
    int main(void) {
      int a[100] = {0}, *p = calloc(4, sizeof *p);
    #pragma omp target map(tofrom: a)
      a[0] = 1;
      // ending
      return a[0] - 1;
    }
"""
STALE = KERNEL.replace("tofrom: a", "to: a").replace("a[0] - 1", "a[0]")
FATAL = KERNEL.replace("a[0] = 1", "a[0] = *p")
REPORTS = [f"--report=out.{suffix}" for suffix in ("json", "sarif", "html")]
COMPILER = Path(sys.executable).with_name("tofrom-cc")


def ending_with(code):
    return KERNEL.replace("// ending", code)


# The source, the options, and then the status, verdict, ending and words on the page.
ENDINGS = {
    "clean": (KERNEL, [], 0, "clean", "exited", "Clean"),
    "error": (STALE, [], 66, "errors", "exited", "The run has errors"),
    "fatal": (FATAL, [], 66, "errors", "finding", "cut short by a finding"),
    "halted": (STALE, ["--halt-on-error"], 66, "errors", "finding", "cut short by a finding"),
    "failed build": ("int main(", [], 2, "incomplete", "not-built", "did not build"),
    "status": (ending_with("exit(3);"), [], 3, "incomplete", "exited", "ended with status 3"),
    "segfault": (
        ending_with("*(volatile int *)8 = 1;"),
        [],
        139,
        "incomplete",
        "signal",
        "signal 11",
    ),
    "abort": (ending_with("abort();"), [], 134, "incomplete", "signal", "signal 6"),
    "terminated": (
        ending_with("raise(SIGTERM); pause();"),
        [],
        143,
        "incomplete",
        "signal",
        "signal 15",
    ),
    "killed": (ending_with("raise(SIGKILL);"), [], 137, "incomplete", "signal", "signal 9"),
    "no such device": (
        KERNEL.replace("target map", "target device(5) map"),
        [],
        70,
        "incomplete",
        "failed",
        "there is no device 5",
    ),
    "no checks": (STALE, ["--no-check"], 0, "incomplete", "exited", "Checks were off"),
    "unchecked build": (
        STALE,
        ["--cflags=--no-check"],
        0,
        "incomplete",
        "exited",
        "without access checks",
    ),
    "no kernel": ("int main(void) {}", [], 0, "incomplete", "exited", "No kernel ran"),
    "suppressed": (
        STALE,
        ["--suppressions=all.txt"],
        0,
        "incomplete",
        "exited",
        "Suppressions hid 1",
    ),
    "suppressed fatal": (
        FATAL,
        ["--suppressions=all.txt"],
        66,
        "incomplete",
        "finding",
        "unmapped-access",
    ),
}


def saved(folder):
    report, sarif = (json.loads((folder / f"out.{each}").read_text()) for each in ("json", "sarif"))
    return report, sarif["runs"][0], (folder / "out.html").read_text()


@pytest.mark.parametrize("name", ENDINGS)
def test_ending(name, write_source, run_tofrom, tmp_path):
    source, options, status, verdict, ending, words = ENDINGS[name]
    write_source(source)
    write_source("*\n", "all.txt")

    result = run_tofrom("run", *REPORTS, *options, "main.c", "an argument")

    report, sarif, page = saved(tmp_path)
    (run,) = report["executions"]
    assert (result.returncode, report["verdict"], run["ending"]) == (status, verdict, ending)
    assert run["command"] == ["main.c", "an argument"]
    assert sarif["properties"]["verdict"] == verdict
    assert sarif["invocations"][0]["executionSuccessful"] == (ending == "exited")
    assert words in page
    assert ('class="tile clean"' in page) == (verdict == "clean")
    if ending == "signal":
        assert run["kernels"] == 1
        assert ("profile" in report) == (run["status"] != signal.SIGKILL)
    if name == "suppressed fatal":
        assert "cannot go on after a suppressed unmapped-access at main.c:7" in result.stderr


def test_a_program_that_cannot_start_leaves_no_clean_report(write_source, run_tofrom, tmp_path):
    write_source(KERNEL)
    run_tofrom("run", *REPORTS, "main.c")

    result = run_tofrom("run", *REPORTS, "./absent")

    report, _, page = saved(tmp_path)
    assert (result.returncode, report["verdict"]) == (2, "incomplete")
    assert "could not start: ./absent: no such file" in page


def test_a_program_started_directly_records_its_own_ending(write_source, run_tofrom, tmp_path):
    write_source(ending_with("raise(SIGTERM); pause();"))
    script = f"{COMPILER} main.c -o main && TOFROM_OPTIONS=--report=own.json ./main"

    os.system(f"cd {tmp_path} && {script}")

    (run,) = json.loads((tmp_path / "own.json").read_text())["executions"]
    assert (run["command"], run["ending"], run["status"]) == (["./main"], "signal", signal.SIGTERM)


def test_lost_findings_fail_a_run_under_a_launcher(write_source, run_tofrom, tmp_path):
    write_source(STALE)
    # No file may grow, as on a full disk, and the launcher hides the program's status.
    script = f"{COMPILER} main.c -o main; (trap '' XFSZ; ./main 2>&1) | cat; true"
    source = STALE.replace("// ending", "setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});")
    write_source("\n    #include <sys/resource.h>" + source)

    result = run_tofrom("run", *REPORTS, "sh", "-c", script)

    report, _, page = saved(tmp_path)
    assert (result.returncode, report["verdict"]) == (70, "incomplete"), result.stdout
    assert "1 finding could not be saved" in page


@pytest.mark.parametrize(
    ("source", "flags", "status", "words"),
    [
        (KERNEL, "", 0, ""),
        (KERNEL, "--no-check", 70, "main.c:6 was built without checks"),
        ("int main(void) {}", "", 70, "no kernel ran"),
    ],
)
def test_require_checks(source, flags, status, words, run_source):
    result = run_source(source, cflags=flags, options="--require-checks")

    assert (result.returncode, words in result.stderr) == (status, True), result.stderr


def test_an_unchecked_object_and_an_idle_suppression_are_mentioned(run_source, write_source):
    write_source("# known\nmapping-leak variable=gone\n", "known.txt")

    result = run_source(KERNEL, cflags="--no-check", options="--suppressions=known.txt")

    assert "1 kernel had no access checks" in result.stderr
    assert "1 suppression matched nothing: known.txt:2" in result.stderr


def test_sarif_has_what_github_requires(write_source, run_tofrom, tmp_path):
    write_source(STALE)
    run_tofrom("run", *REPORTS, "main.c")
    (before,) = saved(tmp_path)[1]["results"]
    write_source("\n\n" + STALE)
    run_tofrom("run", *REPORTS, "main.c")
    (moved,) = saved(tmp_path)[1]["results"]

    run_tofrom("run", *REPORTS, "--cflags=-g0", "main.c")

    sarif = saved(tmp_path)[1]
    (result,) = sarif["results"]
    assert all("physicalLocation" in e for e in result["locations"] + result["relatedLocations"])
    assert result["locations"]
    assert all(rule["fullDescription"]["text"] for rule in sarif["tool"]["driver"]["rules"])
    assert before["partialFingerprints"] == moved["partialFingerprints"]
    assert "primaryLocationLineHash" in before["partialFingerprints"]


@pytest.mark.parametrize("text", [b"a\nb", b"  a\t\r\nb ", b"a\rb"])
def test_a_line_s_hash_is_github_s_whatever_its_spacing(text):
    def polynomial(*units):
        return sum(unit * 37 ** (99 - at) for at, unit in enumerate(units)) % 2**64

    expected = [f"{polynomial(*each, 0xFFFF):x}:1" for each in (b"a\nb", b"b")]
    assert line_hashes(SourceFile("main.c", text)) == expected


def test_a_merged_report_says_which_run_had_what(write_source, run_tofrom, tmp_path):
    write_source(KERNEL, "right.c")
    path = write_source(STALE, "wrong.c")
    for name in ("right", "wrong"):
        run_tofrom("run", f"--report={name}.json", f"{name}.c")
    path.write_text("// gone\n" * 20)

    run_tofrom("report", "right.json", "wrong.json", "-o", "all.json", "-o", "all.html")

    report, page = (
        json.loads((tmp_path / "all.json").read_text()),
        (tmp_path / "all.html").read_text(),
    )
    assert [each["command"] for each in report["executions"]] == [["right.c"], ["wrong.c"]]
    assert [each["executions"] for each in report["findings"]] == [[2]]
    assert "has changed since the run" in page
    assert "return a[0];" in page


def test_a_report_without_its_run_is_unknown(run_tofrom, tmp_path):
    (tmp_path / "old.json").write_text('{"format": 1, "tool": "tofrom", "findings": []}')

    shown = run_tofrom("report", "old.json").stdout
    run_tofrom(
        "report", "old.json", *(f"--output=out.{each}" for each in ("json", "sarif", "html"))
    )

    report, sarif, page = saved(tmp_path)
    assert report["verdict"] == sarif["properties"]["verdict"] == "unknown"
    assert "does not say how its run ended" in shown
    assert "<b>Unknown</b>" in page
