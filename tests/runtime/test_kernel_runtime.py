"""Kernels get a GPU's shape and give the same results on any cores, with any checks."""

import contextlib
import os
import re
import resource
import subprocess
from pathlib import Path

import pytest

import tofrom
from tofrom.toolchain.build import build_program
from tofrom.toolchain.llvm import find_llvm

PROGRAMS = sorted((Path(__file__).parents[1] / "programs" / "shape").iterdir())
UNIFIED = "#pragma omp requires unified_shared_memory\n"


@contextlib.contextmanager
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@pytest.fixture
def build(request, tmp_path, write_source):
    """`how` is "checked", "unchecked", or "plain" for Clang without the compiler commands."""

    def build(text, how="checked", *flags, name="main.c"):
        source, program = write_source(text, name), tmp_path / "program"
        if how == "plain":
            request.getfixturevalue("plain_offloading")
            llvm = find_llvm()
            command = [llvm.clang, "-fopenmp", f"-fopenmp-targets={llvm.triple}", "-O1", *flags]
            subprocess.run([*command, source, "-o", program], check=True)
        else:
            build_program(source, program, ["-O1", *flags], check=how == "checked")
        return lambda *arguments, **keywords: tofrom.run(
            program, *arguments, timeout=120, **keywords
        )

    return build


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.name)
def test_the_shape_is_the_same_whether_or_not_races_are_watched(check_case, path):
    check_case(path)
    check_case(path, options=["--no-races"])


@pytest.mark.repeat
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.name)
def test_the_shape_is_the_same_on_one_core_without_checks(check_case, path):
    with one_core():
        check_case(path, cflags=["--no-check", "-O0"])


SPINS = r"""
    #include <omp.h>
    #include <stdio.h>
    #include <unistd.h>
    REQUIRES
    int main(int count, char **arguments) {
      int turn = 15, is_counting = count > 1;
      long spins = 0;
    #pragma omp target teams num_teams(4) thread_limit(4) map(turn)
    #pragma omp parallel
      {
        int me = 4 * omp_get_team_num() + omp_get_thread_num();
        while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) != me)
          if (me == 5) usleep(100);
        __atomic_store_n(&turn, me - 1, __ATOMIC_RELEASE);
      }
    #pragma omp target parallel num_threads(1 + is_counting) map(turn) reduction(+: spins)
      if (omp_get_thread_num() == omp_get_num_threads() - 1)
        __atomic_store_n(&turn, 7, __ATOMIC_RELEASE);
      else while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) != 7) spins++;
      printf("%d\n", turn);
    }
"""


@pytest.mark.parametrize(
    ("how", "requires"),
    [("checked", ""), ("plain", ""), pytest.param("unchecked", UNIFIED, marks=pytest.mark.repeat)],
)
def test_threads_and_teams_may_spin_for_later_ones(build, how, requires):
    run = build(SPINS.replace("REQUIRES", requires), how, "-w")
    assert run("counting").stdout == "7\n"
    with one_core():
        assert run(options="--no-races").stdout == "7\n"


SUMS = r"""
    #include <math.h>
    #include <omp.h>
    #include <stdio.h>
    #include <stdlib.h>
    int main(void) {
      enum { N = 300000 };
      float *x = malloc(N * sizeof *x), *unset = malloc(N * sizeof *unset);
      for (int i = 0; i < N; i++) x[i] = sinf(i) * 1000 + 0.1f;
      for (int teams = 3; teams < 4000; teams *= 4) {
        float sum = 0;
    #pragma omp target teams distribute parallel for num_teams(teams) reduction(+: sum) map(x[:N])
        for (int i = 0; i < N; i++) sum += x[i] + cosf(x[i]) * (i < N / 8 ? sinf(i) : 0);
        printf("%a\n", sum);
      }
    #pragma omp target teams num_teams(40) thread_limit(2) map(to: x[0:N]) map(alloc: unset[0:N])
    #pragma omp parallel
      {
        float sum = 0;
        for (int i = 0; i < N >> omp_get_team_num() % 8; i++) sum += x[i];
        if (omp_get_team_num() >= 8 && unset[omp_get_team_num()] > 0) sum++;
        printf("%d.%d %a\n", omp_get_team_num(), omp_get_thread_num(), sum);
      }
    }
"""


def test_sums_output_and_findings_do_not_depend_on_the_cores(build):
    run = build(SUMS, "checked", "-lm")
    with one_core():
        alone = run()
    assert [each.message for each in alone.findings if "unset[8]" in each.message], alone.stderr
    places = re.findall(r"^(\d+)\.(\d) ", alone.stdout, re.MULTILINE)
    assert places == [(str(team), thread) for team in range(40) for thread in "01"]
    assert run(options="--no-races").stdout == alone.stdout
    for _ in range(3):
        together = run()
        assert (together.stdout, together.findings) == (alone.stdout, alone.findings)


@pytest.mark.fortran
def test_flangs_sums_do_not_depend_on_the_cores(build):
    source = """
        program main
          use omp_lib
          real :: x(200000), flat, asking, rows, row
          integer :: i, j
          x = [(sin(real(i)) * 1000 + 0.1, i = 1, size(x))]
          flat = 0; asking = 0; rows = 0
          !$omp target teams distribute parallel do reduction(+: flat)
          do i = 1, size(x)
            flat = flat + x(i)
          end do
          !$omp target teams distribute parallel do reduction(+: asking)
          do i = 1, size(x)
            asking = asking + x(i) * omp_get_thread_num()
          end do
          !$omp target teams distribute reduction(+: rows) private(row)
          do i = 0, 199
            row = 0
            !$omp parallel do reduction(+: row)
            do j = 1, 1000
              row = row + x(1000 * i + j)
            end do
            rows = rows + row
          end do
          print '(3z9, l2)', flat, asking, rows, all(abs([flat, rows] - sum(dble(x))) < 1)
        end program
    """
    run = build(source, name="main.f90")
    with one_core():
        alone = run().stdout
    assert alone.endswith(" T\n")
    assert {run(options=each).stdout for each in ("", "", "--no-races")} == {alone}
    assert {each.kind for each in run(options="--races").findings} == {"repaired"}


SHAPE = r"""
    #include <omp.h>
    #include <stdio.h>
    int main(void) {
    #pragma omp target teams
    #pragma omp parallel
      if (!omp_get_team_num() && !omp_get_thread_num()) {
        omp_sched_t kind;
        int chunk;
        omp_get_schedule(&kind, &chunk);
        printf("%d %d %d %d\n", omp_get_num_teams(), omp_get_num_threads(), kind, chunk);
      }
    }
"""


def test_variables_set_the_shape(build):
    run = build(SHAPE)
    for variables, shape in [
        ({}, "32 128 1 1"),
        ({"OMP_NUM_THREADS": "3", "OMP_THREAD_LIMIT": "3", "OMP_NUM_TEAMS": " 5 "}, "5 128 1 1"),
        ({"OMP_NUM_THREADS_DEV": "9,2", "OMP_SCHEDULE": "Guided, 6"}, "32 9 3 6"),
        ({"OMP_NUM_TEAMS": "5", "OMP_NUM_TEAMS_DEV": "6", "OMP_NUM_TEAMS_DEV_0": "2"}, "2 128 1 1"),
        ({"OMP_THREAD_LIMIT_ALL": "4", "OMP_NUM_TEAMS_DEV_1": "2"}, "32 4 1 1"),
        ({"OMP_TEAMS_THREAD_LIMIT": "200", "OMP_STACKSIZE": "1M"}, "32 200 1 1"),
    ]:
        assert run(env=variables).stdout == f"{shape}\n", variables
    result = run(env={"OMP_NUM_TEAMS_DEV": "many"})
    assert (result.returncode, result.stderr) == (2, "tofrom: OMP_NUM_TEAMS_DEV cannot be 'many'\n")


def test_the_device_has_no_libomp_and_refuses_what_it_lacks_by_name(build):
    run = build(r"""
        #include <omp.h>
        #include <stdio.h>
        #include <string.h>
        int main(int count, char **arguments) {
        #pragma omp target
          {
            char line[999];
            int found[2] = {0};
            for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
              found[0] |= !!strstr(line, "/libomp."), found[1] |= !!strstr(line, "/libtofrom.");
            printf("%d %d\n", found[0], found[1]);
            if (count > 1) kmp_set_blocktime(omp_get_thread_num());
          }
        }
    """)
    assert run().stdout == "0 1\n"
    result = run("refused")
    assert (result.returncode, "uses kmp_set_blocktime" in result.stderr) == (70, True)


def test_a_thousand_threads_at_a_barrier_fit_in_2_gib(build, tmp_path):
    source = r"""
        #include <stdio.h>
        int main(void) {
          int wrong = 0;
        #pragma omp target teams num_teams(16) thread_limit(1024) reduction(+: wrong)
          {
            int arrived = 0;
        #pragma omp parallel reduction(+: wrong)
            {
        #pragma omp atomic
              arrived++;
        #pragma omp barrier
              wrong += arrived != 1024;
            }
          }
          printf("%d\n", wrong);
        }
    """
    build(source, "unchecked")
    with one_core():
        result = subprocess.run(
            [tmp_path / "program"],
            capture_output=True,
            text=True,
            timeout=120,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
        )
    assert (result.stdout, result.stderr) == ("0\n", "")


def test_a_hang_is_found_in_the_first_team_that_has_it(build):
    run = build(r"""
        #include <omp.h>
        int main(int count, char **arguments) {
          omp_lock_t lock;
          omp_init_lock(&lock);
        #pragma omp target teams num_teams(20) thread_limit(8) map(lock)
        #pragma omp parallel
          if (count > 1) omp_set_lock(&lock);
          else if (omp_get_team_num() < 3 || omp_get_thread_num() % 4) {
        #pragma omp barrier
          }
        }
    """)
    (finding,) = run().findings
    assert (finding.kind, finding.location.line) == ("kernel-crash", 9)
    assert "6 of the 8 threads of team 3 got here" in run().stderr
    assert "a lock that is never released" in run("lock").findings[0].message


def test_a_team_shared_global_is_its_teams_own_in_a_file_that_does_not_say_so(build, write_source):
    definition = """
        #include <omp.h>
        #pragma omp begin declare target
        int tile[4], arrived;
        #pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
        int last(void) { return tile[3]; }
        #pragma omp end declare target
    """
    source = r"""
        #include <omp.h>
        #include <stdio.h>
        #pragma omp begin declare target
        extern int tile[], arrived, last(void);
        #pragma omp end declare target
        int main(void) {
          int wrong = 0;
        #pragma omp target teams num_teams(5) reduction(+: wrong)
          {
            tile[3] = omp_get_team_num();
            __atomic_fetch_add(&arrived, 1, __ATOMIC_RELAXED);
            while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < 5) continue;
            wrong += last() != omp_get_team_num();
          }
          printf("%d\n", wrong);
        }
    """
    result = build(source, "checked", str(write_source(definition, "tile.c")))()
    assert (result.stdout, result.stderr) == ("0\n", "")
