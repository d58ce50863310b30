"""A kernel's teams, however many there are and whichever cores run them."""

import pytest

MEMORY = pytest.mark.parametrize(
    "requires", ["", "#pragma omp requires unified_shared_memory"], ids=["separate", "unified"]
)


@MEMORY
def test_each_of_many_teams_is_known_to_its_threads_and_tasks(check_case, requires):
    check_case(
        f"""
        #include <omp.h>
        #include <stdio.h>
        {requires}
        int main(void) {{
          int wrong = 0;
          for (int teams = 1; teams <= 10000; teams *= 10) {{
            int seen[10000] = {{0}};
        #pragma omp target teams num_teams(teams) thread_limit(5) map(seen) reduction(+: wrong)
            {{
              int team = omp_get_team_num();
        #pragma omp parallel reduction(+: wrong)
              {{
                wrong += omp_get_team_num() != team || omp_get_num_teams() != teams;
                wrong += omp_get_num_threads() > 5 || omp_get_thread_limit() != 5;
        #pragma omp single
        #pragma omp task shared(seen)
                seen[omp_get_team_num()]++;
              }}
            }}
            for (int i = 0; i < 10000; i++) wrong += seen[i] != (i < teams);
        #pragma omp target map(wrong)
            wrong += omp_get_team_num() != 0 || omp_get_num_teams() != 1;
          }}
          printf("%d\\n", wrong); // stdout: 0
        }}
        """
    )


@MEMORY
def test_teams_may_wait_for_each_other_in_a_kernel_that_was_quick(check_case, requires):
    check_case(
        f"""
        #include <stdio.h>
        {requires}
        int main(void) {{
          int arrived = 0;
          for (int round = 1; round <= 100; round++) {{
            int awaited = round % 50 ? 0 : 9 * round;
        #pragma omp target teams num_teams(9) thread_limit(1) map(arrived)
        #pragma omp parallel
            {{
        #pragma omp atomic
              arrived++;
              for (int now = 0; now < awaited;)
        #pragma omp atomic read
                now = arrived;
            }}
          }}
          printf("%d\\n", arrived); // stdout: 900
        }}
        """
    )


def test_no_team_is_lost_from_a_reduction_as_kernels_grow_and_shrink(check_case):
    check_case(
        """
        #include <stdio.h>
        int main(void) {
          int wrong = 0;
        #pragma omp parallel for num_threads(3) reduction(+: wrong)
          for (int round = 0; round < 3000; round++) {
            long count = round % 7 ? round % 5 : 20000, sums[64] = {0};
        #pragma omp target teams distribute num_teams(2 + round % 9) reduction(+: sums)
            for (long i = 0; i < count; i++) sums[i % 64] += i;
            for (int i = 1; i < 64; i++) sums[0] += sums[i];
            wrong += sums[0] != count * (count - 1) / 2;
          }
          printf("%d\\n", wrong); // stdout: 0
        }
        """
    )


def test_chunks_are_dealt_to_teams_in_turn(check_case):
    check_case(
        """
        #include <omp.h>
        #include <stdio.h>
        int main(void) {
          int wrong = 0, last = -1;
          for (int chunk = 1; chunk < 1 << 30; chunk *= 7) {
        #pragma omp target teams distribute num_teams(500) dist_schedule(static, chunk) \\
            reduction(+: wrong) lastprivate(last) map(last)
            for (int i = 0; i < 5000; i++)
              wrong += omp_get_team_num() != (last = i) / chunk % 500;
            wrong += last != 4999;
          }
          printf("%d\\n", wrong); // stdout: 0
        }
        """
    )


def test_a_loop_gets_all_the_teams_that_it_asks_for(check_case):
    check_case(
        """
        #include <stdio.h>
        int main(void) {
          int in_loop = 0, alone = 0, is_first = 1;
        #pragma omp target teams distribute num_teams(5000) firstprivate(is_first) \\
            reduction(+: in_loop)
          for (int i = 0; i < 5000; i++) in_loop += is_first, is_first = 0;
        #pragma omp target teams num_teams(5000) reduction(+: alone)
          alone++;
          printf("%d %d\\n", in_loop, alone); // stdout: 5000 5000
        }
        """
    )


def test_the_combined_loop_that_flang_emits_for_a_host_covers_each_iteration_once(check_case):
    check_case(
        """
        #include <stdio.h>
        #pragma omp begin declare target
        void begin(void *, int, int, int *, unsigned *, unsigned *, unsigned *, int *, int, int)
            __asm__("__kmpc_dist_for_static_init_4u");
        #pragma omp end declare target
        int main(void) {
          int wrong = 0;
          for (unsigned count = 0; count < 20; count++) {
            int seen[20] = {0}, lasts = 0;
        #pragma omp target teams num_teams(3) thread_limit(2) map(seen) reduction(+: lasts)
        #pragma omp parallel reduction(+: lasts)
            {
              unsigned lower = 0, upper = count - 1, team_upper;
              int is_last, stride;
              begin(NULL, 0, 34, &is_last, &lower, &upper, &team_upper, &stride, 1, 0);
              for (unsigned i = 0; i < upper - lower + 1; i++) seen[lower + i]++;
              lasts += is_last;
            }
            for (unsigned i = 0; i < 20; i++) wrong += seen[i] != (i < count);
            wrong += lasts != (count > 0);
          }
          printf("%d\\n", wrong); // stdout: 0
        }
        """
    )
