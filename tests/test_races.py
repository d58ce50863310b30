"""Races: whole programs, the edits that cure them, and what --races refuses or leaves out."""

import os
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
RACES = sorted((PROGRAMS / "races").iterdir())


def each_of(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.name}")


@each_of(RACES)
def test_program_does_what_its_comments_say(check_case, path):
    check_case(path)


@each_of([each for each in RACES if "_fixed" not in each.name])
def test_findings_are_the_same_without_optimisation(check_case, path):
    check_case(path, cflags=["-O0"])


@each_of(sorted((PROGRAMS / "solvers").iterdir()))
def test_a_correct_solver_has_no_race(check_case, path):
    check_case(path, options=["--races"])


MENDABLE = [
    "critical_across_teams.c",
    "histogram.c",
    "inner_index_shared.c",
    "kernels_without_depend.c",
    "nowait_read_early.c",
    "tile_without_barrier.c",
    "work_array_shared.f90",
]


@pytest.mark.parametrize("name", MENDABLE)
def test_every_edit_cures_its_race(name, check_case, run_source, apply_fix, tmp_path):
    program = PROGRAMS / "races" / name
    right = check_case(program.with_stem(f"{program.stem}_fixed")).stdout
    path = tmp_path / name
    path.write_text(program.read_text())
    (finding,) = run_source(path, options="--races").findings
    assert finding.fixes

    for fix in finding.fixes:
        path.write_text(program.read_text())
        apply_fix(fix, path)
        result = run_source(path, options="--races")
        assert (result.findings, result.stdout) == ((), right), path.read_text()


def test_one_core_gives_the_same_words(run_source):
    path = PROGRAMS / "races" / "histogram.c"
    cores = os.sched_getaffinity(0)
    usual = run_source(path, options="--races", env={"OMP_NUM_THREADS": "5"})
    os.sched_setaffinity(0, {min(cores)})
    try:
        pinned = run_source(path, options="--races")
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
