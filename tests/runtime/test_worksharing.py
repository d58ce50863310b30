"""Every iteration runs once, whatever the schedule and the numbers of teams and threads."""

import pytest
from worksharing import c_program, fortran_program

import tofrom
from tofrom.toolchain.build import build_program


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("main.c", c_program(1, 30), id="c"),
        pytest.param("main.f90", fortran_program(1, 20), id="fortran", marks=pytest.mark.fortran),
    ],
)
def test_random_loops_give_their_results(name, text, tmp_path):
    source, program = tmp_path / name, tmp_path / "program"
    source.write_text(text)
    build_program(source, program, ["-O1", "-w"], check=True)
    for teams, options in (("1", []), ("7", []), ("2", ["--races"])):
        result = tofrom.run(program, options=options, env={"OMP_NUM_TEAMS_DEV": teams}, timeout=60)
        assert (result.stdout, result.errors) == ("done\n", ())


@pytest.mark.parametrize(
    ("requires", "clauses"),
    [
        ("", "thread_limit(1) schedule(static, 1)"),
        ("#pragma omp requires unified_shared_memory", "thread_limit(1) schedule(static, 1)"),
        ("", "num_teams(1) thread_limit(2) schedule(simd: static, 1)"),
    ],
)
def test_all_chunks_of_one_iteration_run(check_case, requires, clauses):
    check_case(
        f"""
        #include <stdio.h>
        {requires}
        int main(void) {{
          int sum = 0;
        #pragma omp target teams distribute parallel for {clauses} reduction(+: sum)
          for (int i = 1; i <= 100; i++) sum += i;
          printf("%d\\n", sum); // stdout: 5050
        }}
        """
    )


def test_a_dynamic_schedule_keeps_the_last_value(check_case):
    check_case(
        """
        #include <stdio.h>
        int main(void) {
          int wrong = 0, last;
          for (int round = 0; round < 100; round++) {
        #pragma omp target parallel for schedule(dynamic) num_threads(3) lastprivate(last) \\
            map(from: last)
            for (int i = 0; i < 57; i++) last = i;
            wrong += last != 56;
          }
          printf("%d\\n", wrong); // stdout: 0
        }
        """
    )


def test_a_team_with_idle_threads_runs_its_tasks(check_case):
    check_case(
        """
        #include <stdio.h>
        int main(void) {
          int a[20];
        #pragma omp target teams distribute num_teams(1) thread_limit(2) map(from: a)
          for (int i = 0; i < 20; i++) {
        #pragma omp task shared(a) depend(out: a[i])
            a[i] = i;
        #pragma omp task shared(a) depend(inout: a[i])
            a[i] *= 2;
        #pragma omp taskwait
          }
          printf("%d\\n", a[19]); // stdout: 38
        }
        """
    )


@pytest.mark.fortran
def test_a_reduction_across_teams_does_not_wait_for_their_idle_threads(check_case):
    check_case(
        """
        program main
          integer :: total, i
          total = 0
          !$omp target teams distribute num_teams(1) thread_limit(2) reduction(+: total)
          do i = 1, 100
            total = total + i
          end do
          print '(i0)', total ! stdout: 5050
        end program
        """,
        name="main.f90",
    )
