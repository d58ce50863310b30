"""Many host threads at once: each construct is one step, and kernels' output stays whole."""

import re

import pytest

STRESS = r"""
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
enum { TABLES = 3, COUNT = 1 << 17, THREADS = 8, ROUNDS = 120 };
int main(int count, char **arguments) {
  double *tables[TABLES];
  for (int t = 0; t < TABLES; t++) {
    tables[t] = malloc(COUNT * sizeof(double));
    for (int i = 0; i < COUNT; i++) tables[t][i] = t + i;
  }
  int wrong = 0;
#pragma omp parallel num_threads(THREADS) reduction(+: wrong)
  {
    int me = omp_get_thread_num();
    unsigned seed = SEED * THREADS + me;
    for (int round = 0; round < ROUNDS; round++) {
      int t = rand_r(&seed) % TABLES, u = (t + 1) % TABLES, at = rand_r(&seed) % COUNT;
      double *a = tables[t], *b = tables[u], sum = 0;
      switch (rand_r(&seed) % 4) {
      case 0:
#pragma omp target
        for (int line = 0; line < 40; line++) printf("kernel %d %d %d end\n", me, round, line);
        printf("host %d %d\n", me, round);
        continue;
      case 1: {
#pragma omp target enter data map(to: a[0:COUNT], b[0:COUNT])
#pragma omp target map(present, alloc: a[0:COUNT], b[0:COUNT]) map(from: sum)
        sum = a[at] + b[at];
#pragma omp target exit data map(release: a[0:COUNT], b[0:COUNT])
        break;
      }
      case 2: {
        char *scratch = omp_target_alloc(4096, 0);
        omp_target_memset(scratch, me, 4096, 0);
        omp_target_free(scratch, 0);
        continue;
      }
      default:
#pragma omp target map(to: a[0:COUNT], b[0:COUNT]) map(from: sum)
        sum = a[at] + b[at];
      }
      wrong += sum != t + u + 2 * at;
    }
  }
  return wrong != 0;
}
"""

FORTRAN_STRESS = """
program printers
  use omp_lib
#ifdef UNIFIED
  !$omp requires unified_shared_memory
#endif
  !$omp parallel num_threads(8)
  call work(omp_get_thread_num())
  !$omp end parallel
contains
  subroutine work(me)
    integer, value :: me
    integer :: round, line
    do round = 1, 100
      !$omp target
      do line = 1, 40
        print "('kernel ', 3(i0, 1x), 'end')", me, round, line
      end do
      !$omp end target
      print "('host ', i0, 1x, i0)", me, round
    end do
  end
end
"""


@pytest.mark.parametrize(("seed", "options"), [(1, []), (2, ["--no-check"]), (3, ["--profile"])])
def test_threads_never_see_half_a_construct(run_source, seed, options):
    assert_whole_and_in_order(run_source(STRESS, cflags=[f"-DSEED={seed}"], options=options))


@pytest.mark.parametrize("memory", ["SEPARATE", "UNIFIED"])
def test_fortran_threads_and_their_kernels_print_whole_lines(run_source, memory):
    result = run_source(FORTRAN_STRESS, "main.F90", cflags=[f"-D{memory}"])
    assert_whole_and_in_order(result)
    assert len(result.stdout.splitlines()) == 8 * 100 * 41


@pytest.mark.parametrize("memory", ["", "!$omp requires unified_shared_memory"])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_kernel_may_print_and_trap_inside_the_hosts_print(check_case, memory, threads):
    result = check_case(
        f"""
        program nested
          {memory}
          print "(a)", "before"
          !$omp parallel num_threads({threads})
          !$omp single
          print "(i0)", total()
          !$omp end single
          !$omp end parallel
        contains
          integer function total()
            integer :: sum
            !$omp target map(from: sum)
            block
              integer :: own(2)
              sum = 3
              own(1) = 1
              print *, "kernel", own(sum)  ! expect: out-of-bounds
            end block
            !$omp end target
            total = sum
          end
        end
        """,
        "main.f90",
    )
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["before", "kernel", "3"]


def test_a_finding_never_cuts_a_kernels_line(write_source, shell, tmp_path):
    """The kernel prints more than the C library buffers, and then traps."""
    write_source(r"""
        #include <stdio.h>
        int main(void) {
          int unset[4];
        #pragma omp target map(alloc: unset)
          {
            for (int line = 0; line < 500; line++) printf("kernel line %d\n", line);
            if (unset[1] > 3) puts("large");
          }
        }
    """)
    output = shell("sh", "-c", "tofrom run main.c 2>&1", cwd=tmp_path, status=66).stdout
    assert output.splitlines()[:500] == [f"kernel line {line}" for line in range(500)]


def assert_whole_and_in_order(result):
    assert (result.returncode, result.errors, result.warnings) == (0, (), ()), result.stderr
    printed = {}
    for line in result.stdout.splitlines():
        whole = re.fullmatch(r"kernel (\d+ \d+) \d+ end|host (\d+ \d+)", line)
        assert whole, line
        if whole[1]:
            printed[whole[1]] = printed.get(whole[1], 0) + 1
        else:
            assert printed.pop(whole[2], 0) == 40, f"{line} came before its kernel's output"
    assert printed == {}


@pytest.mark.parametrize("memory", ["", "#pragma omp requires unified_shared_memory"])
def test_a_workers_crash_names_its_own_kernel(check_case, memory):
    result = check_case(f"""
        #include <omp.h>
        #include <stdlib.h>
        #include <unistd.h>
        {memory}
        int main(void) {{
        #pragma omp parallel num_threads(2)
          if (omp_get_thread_num() == 0) {{
        #pragma omp target
            sleep(60); // expect: not-portable
          }} else {{
            usleep(500000);
        #pragma omp target parallel num_threads(2)
            if (omp_get_thread_num() == 1) abort(); // expect: kernel-crash
          }}
        }}
    """)
    assert result.errors[0].history == ("the kernel was launched at line 12",)
