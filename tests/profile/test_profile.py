"""The closing table, the profile in reports, the timeline and the trace."""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from tofrom.report import profile as bits
from tofrom.report.profile import MOST_CELLS
from tofrom.toolchain.build import build_program

STEPS = """\
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
static double field[1000], halo[100];
int main(int count, char **words) {
  int steps = count > 1 ? atoi(words[1]) : 3;
#pragma omp target data map(tofrom: field) map(alloc: halo)
  for (int step = 0; step < steps; step++) {
    halo[0] = step + 1;
#pragma omp target update to(halo)
#pragma omp target
    field[step % 1000] += halo[0] + halo[99] + field[999];
  }
  double *copy = omp_target_alloc(400, 0);
  omp_target_memcpy(copy, field, 400, 0, 0, 0, omp_get_initial_device());
  omp_target_free(copy, 0);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\\n", usage.ru_maxrss);
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = tmp_path_factory.mktemp("steps") / "steps.c"
    source.write_text(STEPS)
    build_program(source, source.with_suffix(""), [], check=True)
    return source.with_suffix("")


def row(rows, name):
    (found,) = (each for each in rows if each.name == name)
    return found


def test_totals_by_directive_and_by_variable(program, run_source):
    result = run_source(program, options="--profile --link-speed=2 --link-latency=100")

    profile = result.profile
    update, kernel = row(profile.directives, "target update"), row(profile.directives, "target")
    assert (update.location.line, update.totals.copies_to_device) == (11, 3)
    assert update.totals.transfer_seconds == pytest.approx(3 * (100e-6 + 800 / 2e9))
    assert (kernel.location.line, kernel.totals.launches, kernel.totals.bytes_moved) == (12, 3, 0)
    assert row(profile.directives, "target data").totals.bytes_moved == 16000
    assert row(profile.directives, "omp_target_memcpy").totals.bytes_to_device == 400
    halo = row(profile.variables, "halo").totals
    assert (halo.launches, halo.bytes_to_device, halo.peak_bytes) == (3, 2400, 800)
    assert (profile.total.bytes_to_device, profile.total.peak_bytes) == (10800, 8800)
    assert "by directive" in result.stderr and "by variable" in result.stderr
    assert "* an estimate, for a link of 2 GB/s and 100 us a copy" in result.stderr


def test_the_timeline_shows_writes_and_stale_copies(program, run_source):
    result = run_source(program, options="--timeline")

    assert result.stderr == ""
    timeline = result.profile.timeline
    names = [step.name for step in timeline.opening]
    assert names[:4] == ["target data", "host writes", "target update", "kernel"]
    assert row(timeline.lanes, "halo").cells[:4] == (
        bits.MAPPED | bits.ALLOCATED,
        bits.MAPPED | bits.HOST_WRITE | bits.DEVICE_STALE,
        bits.MAPPED | bits.TO_DEVICE,
        bits.MAPPED | bits.IN_KERNEL,
    )
    field = row(timeline.lanes, "field").cells
    assert field[3] == bits.MAPPED | bits.IN_KERNEL | bits.DEVICE_WRITE | bits.HOST_STALE
    assert field[10:12] == (bits.MAPPED | bits.TO_HOST | bits.FREED, 0)


def test_a_long_run_takes_no_more_memory_than_a_short_one(program, run_tofrom, tmp_path):
    options = ["--profile", "--no-check", "--trace=trace.json", "--report=r.json"]

    short, long = (int(run_tofrom("run", *options, program, n).stdout) for n in ("500", "20000"))

    assert long - short < 1024  # kB, which is less than 30 bytes for each directive
    timeline = json.loads((tmp_path / "r.json").read_text())["profile"]["timeline"]
    assert timeline["steps"] > 40_000
    assert all(MOST_CELLS // 2 < len(lane["cells"]) <= MOST_CELLS for lane in timeline["lanes"])


def test_a_launcher_gets_one_table_for_all_its_processes(program, run_tofrom):
    run = run_tofrom("run", "--profile", "--report=r.json", "sh", "-c", '"$0"; "$0"', program)

    assert run.stderr.count("by directive") == 1
    assert "profile of 2 processes" in run.stderr
    table = run.stderr[run.stderr.index("by directive") : run.stderr.index("by variable")]
    assert table in run_tofrom("report", "r.json").stdout


def test_a_program_started_directly_shows_and_saves_its_own(program, tmp_path):
    environment = {"TOFROM_OPTIONS": "--profile --report=page.html", "PATH": sys.prefix}

    run = subprocess.run([program], env=environment, cwd=tmp_path, capture_output=True, text=True)

    assert run.returncode == 0 and "by variable" in run.stderr
    assert 'id="timeline"' in (tmp_path / "page.html").read_text()


def test_libomptarget_profile_saves_a_trace(program, run_source, tmp_path):
    result = run_source(program, env={"LIBOMPTARGET_PROFILE": "trace-%r.json"})

    assert result.stderr == ""
    events = json.loads((tmp_path / "trace-0.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    assert [span["cat"] for span in spans] == [
        "to device",
        *["to device", "kernel"] * 3,
        "to host",
        "to device",
    ]
    assert (spans[1]["name"], spans[1]["args"]["bytes"]) == ("to device: halo", 800)
    assert Path(spans[2]["name"]).name == "steps.c:12"
    assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in pairwise(spans))
    memory = [event["args"]["bytes"] for event in events if event["ph"] == "C"]
    assert memory == [8800, 0, 400, 0]


def test_an_unwritable_trace_is_refused_before_the_program_runs(program, run_source):
    result = run_source(program, env={"LIBOMPTARGET_PROFILE": "absent/trace.json"})

    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("tofrom: cannot write absent/trace.json: there is no directory")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"launches": 3', '"launches": -3'),
        ('"gigabytes_per_second": 25.0', '"gigabytes_per_second": 0'),
        ('"lanes": [', '"lanes": [7, '),
        ('"cells": [', '"cells": [' + "0, " * 1000),
        ('"seconds"', '"seconds": NaN, "other"'),
    ],
    ids=["negative", "no speed", "wrong type", "too long", "not a number"],
)
def test_a_damaged_profile_is_refused(old, new, saved_report, run_tofrom, tmp_path):
    (tmp_path / "bad.json").write_text(saved_report.replace(old, new))

    run = run_tofrom("report", "bad.json", "-o", "page.html")

    assert run.returncode == 2
    assert run.stderr.startswith("tofrom: bad.json: its profile: ") and run.stderr.count("\n") == 1


@pytest.fixture(scope="module")
def saved_report(program):
    path = program.with_suffix(".json")
    subprocess.run([program], env={"TOFROM_OPTIONS": f"--timeline --report='{path}'"}, check=True)
    return path.read_text()
