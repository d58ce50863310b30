"""Races: whole programs, the edits that cure them, and how much of a run is watched."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import tofrom
from tofrom.toolchain.build import build_program

PROGRAMS = Path(__file__).parent / "programs"
RACES = sorted((PROGRAMS / "races").iterdir())


def each_of(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.name}")


@each_of(RACES)
def test_program_does_what_its_comments_say(check_case, path):
    check_case(path)


@pytest.mark.repeat
@each_of(RACES)
def test_whole_launches_show_what_their_samples_do(check_case, path):
    check_case(path, options=["--races"])


@pytest.mark.repeat
@each_of([each for each in RACES if "_fixed" not in each.name])
def test_findings_are_the_same_without_optimisation(check_case, path):
    check_case(path, cflags=["-O0"])


@pytest.mark.repeat
@each_of(sorted((PROGRAMS / "solvers").iterdir()))
def test_a_correct_solver_has_no_race(check_case, path):
    check_case(path, options=["--races"])


def test_one_core_gives_the_same_words(run_source):
    path = PROGRAMS / "races" / "histogram.c"
    cores = os.sched_getaffinity(0)
    usual = run_source(path, env={"OMP_NUM_THREADS": "5"})
    os.sched_setaffinity(0, {min(cores)})
    try:
        pinned = run_source(path)
    finally:
        os.sched_setaffinity(0, cores)

    assert pinned.findings == usual.findings != ()


def test_a_write_is_seen_after_many_loops_have_read_the_same_column(run_source):
    source = """
        static double c[64][64], a[64][64];
        int main(void) {
        #pragma omp target teams distribute parallel for
          for (int i = 0; i < 64; i++) {
            for (int j = 0; j < 64; j++) {
              double sum = 0;
              for (int k = 0; k < 64; k++) sum += c[k][j];
              a[i][j] = sum;
            }
            if (i == 63) c[5][7] = 1;
          }
        }
    """

    (finding,) = run_source(source, options="--races").findings

    assert "c[5][7]" in finding.message


LARGE = """
    #include <stdio.h>
    #include <stdlib.h>
    enum { N = 1 << 21 };
    int main(void) {
      float *a = calloc(N + 1, sizeof *a), sum = 0, last = 0;
    #pragma omp target data map(a[0:N + 1], last)
      for (int step = 0; step < 70; step++) {
    #pragma omp target teams distribute parallel for reduction(+: sum)
        for (int i = 0; i < N; i++) sum += a[i] = a[i + NEIGHBOUR] + 1; // line 9
    #pragma omp target teams distribute map(last)
        for (int i = 0; i < N; i++) if (step == LATE) last = i;
      }
    }
"""


@pytest.mark.parametrize(
    ("flags", "lines"),
    [("-DNEIGHBOUR=1 -DLATE=63", [9, 11]), ("-DNEIGHBOUR=0 -DLATE=69", [])],
    ids=["in the sample", "outside it"],
)
def test_a_sample_has_neighbours_and_some_late_launches(run_source, tmp_path, flags, lines):
    result = run_source(LARGE, cflags=flags, options="--report=run.json")
    (run,) = json.loads((tmp_path / "run.json").read_text())["executions"]

    assert [each.location.line for each in result.findings] == lines
    assert lines or result.stderr == ""
    assert "races" in run["checks"]
    assert 0 < run["sampled_kernels"] + run["watched_kernels"] < 20 < run["kernels"]


def test_options_say_how_much_is_watched(run_source, run_tofrom, tmp_path):
    source = PROGRAMS / "races" / "histogram.c"
    assert run_source(source, options="--no-races").findings == ()
    assert run_source(source, options="--races", env={"TOFROM_OPTIONS": "--no-races"}).errors
    assert run_tofrom("run", "--races", "--no-races", source).returncode == 2

    result = run_source(LARGE, cflags="-DNEIGHBOUR=0 -DLATE=99", options="--races")
    assert re.fullmatch(r"tofrom: --races watched \d+ of 140 launches in full;.*\n", result.stderr)


def test_teams_outside_the_sample_may_pass_on_an_order(check_case):
    check_case(
        """
        #include <omp.h>
        #include <stdio.h>
        enum { TEAMS = 12, WIDTH = 20000 };
        static int rows[TEAMS][WIDTH];
        int main(void) {
          int arrived = 0, may_go = 0, sum = 0;
        #pragma omp target teams num_teams(TEAMS) map(arrived, may_go, rows) reduction(+: sum)
          {
            int team = omp_get_team_num();
            rows[team][0] = team;
        #pragma omp parallel for num_threads(2)
            for (int i = 1; i < WIDTH; i++) rows[team][i] = team;
            if (__atomic_add_fetch(&arrived, 1, __ATOMIC_ACQ_REL) == TEAMS)
              __atomic_store_n(&may_go, 1, __ATOMIC_RELEASE);
            while (!__atomic_load_n(&may_go, __ATOMIC_ACQUIRE)) continue;
        #pragma omp parallel for num_threads(2) reduction(+: sum)
            for (int other = 0; other < TEAMS; other++) sum += rows[other][0] + rows[other][1];
          }
          printf("%d\\n", sum); // stdout: 1584
        }
        """
    )


def test_a_suppression_of_a_retired_kind_still_opens(run_source, write_source):
    known = write_source("unwatched-launches\ndata-race\n", "known.txt")
    result = run_source(PROGRAMS / "races" / "histogram.c", options=f"--suppressions={known}")
    assert result.returncode == 0, result.stderr


def test_a_run_that_checked_less_than_it_seems_says_so(run_source, tmp_path, write_source):
    source = write_source("int main(int n, char **a) {\n#pragma omp target if(n > 1)\n  ;\n}\n")
    build_program(source, tmp_path / "checked", [], check=True)
    build_program(source, tmp_path / "unchecked", [], check=False)
    alone = subprocess.run(tmp_path / "checked", capture_output=True, text=True, timeout=60)

    assert alone.stderr == "tofrom: no kernel ran on a device, so none was checked\n"
    assert tofrom.run(tmp_path / "checked").stderr == alone.stderr
    assert tofrom.run(tmp_path / "checked", "launch").stderr == ""
    result = tofrom.run(tmp_path / "unchecked", "launch")
    assert (result.returncode, result.stderr.count("\n")) == (0, 1)
    assert "1 kernel had no access checks" in result.stderr


def test_a_program_without_checks_is_refused(run_source):
    source = "int main(void) {\n#pragma omp target\n  ;\n}\n"

    result = run_source(source, cflags="--no-check", options="--races")

    assert result.returncode == 2
    assert "--races needs a program built with checks" in result.stderr


def test_a_nowait_kernel_may_still_wait_for_the_host(run_source):
    source = """
        #pragma omp requires unified_shared_memory
        int main(void) {
          int go = 0, *flag = &go;
        #pragma omp target nowait
          for (int seen = 0; !seen;) {
        #pragma omp atomic read
            seen = *flag;
          }
        #pragma omp atomic write
          go = 1;
        #pragma omp taskwait
        }
    """

    assert run_source(source).returncode == 0
