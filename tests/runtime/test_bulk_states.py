"""The quick ways of changing many states must give the findings that byte by byte would."""

import pytest


@pytest.mark.parametrize("schedule", ["static", "static, 1", "dynamic, 100"])
def test_conditional_stores_outdate_just_the_members_that_they_write(check_case, schedule):
    check_case(
        """
        #include <stdio.h>
        #include <stdlib.h>
        struct cell { float mass; short level; char is_wet, zone; double spare[2]; };
        int main(int one, char **arguments) {
          int n = 5000 * one, sum = 0;
          struct cell *cells = calloc(n, sizeof *cells);
          for (int i = 0; i < n; i++) cells[i].is_wet = i % 50 < 40 || i % 7 == 0;
        #pragma omp target teams distribute parallel for schedule(SCHEDULE) map(to: cells[0:n])
          for (int i = 0; i < n; i++)
            if (cells[i].is_wet) cells[i].mass += 1, cells[i].level++;
          for (int i = 0; i < n; i++) sum += cells[i].zone + cells[i].is_wet + cells[i].spare[0];
          for (int i = 0; i < n; i++) if (!cells[i].is_wet) sum += cells[i].level + cells[i].mass;
          sum += cells[0].level;   // expect: stale-read
          sum += cells[39].mass;   // expect: stale-read
          sum += cells[42].level;  // expect: stale-read
          sum += cells[4998].mass; // expect: stale-read
          printf("%d\\n", sum); // stdout: 4144
        }
        """.replace("SCHEDULE", schedule),
        cflags=["-O2"],
    )


@pytest.mark.fortran
def test_a_masked_fortran_loop_outdates_just_what_it_writes(check_case):
    check_case(
        """
        program main
          real(8), allocatable :: depth(:), speed(:)
          integer :: i, n
          n = 3000 + command_argument_count()
          allocate(depth(n), speed(n), source=0d0)
          depth(100:2000) = 1
          !$omp target teams distribute parallel do map(to: depth, speed)
          do i = 1, n
            if (depth(i) > 0) speed(i) = 2 / depth(i)
          end do
          print '(i0)', int(sum(speed(:99)) + sum(speed(2001:))) ! stdout: 0
          print '(i0)', int(speed(100)) ! expect: stale-read
          ! stdout: 0
          print '(i0)', int(speed(2000)) ! expect: stale-read
          ! stdout: 0
        end program
        """,
        options=["--every-finding"],
        name="main.f90",
        cflags=["-O2"],
    )


def test_copies_onto_stale_bytes_know_what_code_without_checks_has_rewritten(check_case):
    check_case(
        """
        #include <stdio.h>
        #include <stdlib.h>
        struct point { float x, y, z; };
        __attribute__((noinline)) void gather(struct point *to, struct point *from, int n) {
          for (int i = 0; i < n; i++) to[i] = from[i * 7 % n];
        }
        int main(int one, char **arguments) {
          int n = 2000 * one;
          struct point *points = calloc(n, sizeof *points), *sorted = calloc(n, sizeof *sorted);
        #pragma omp target teams distribute parallel for map(to: points[0:n])
          for (int i = 0; i < n; i++) points[i].x = i + 0.1f;
          gather(sorted, points, n), gather(sorted, points, n);
          float sum = 0;
          for (int i = 0; i < n; i++) sum += sorted[i].y + sorted[i].z;
          sum += sorted[341].x; // expect: stale-read
          for (int i = 0; i < n; i++)
            __asm__ volatile("movl $0x3f800000, (%0)" : : "r"(&points[i].x) : "memory");
          gather(sorted, points, n);
        #pragma omp target map(to: sorted[0:n / 2]) map(sum)
          for (int i = 0; i < n / 2; i++) sum += sorted[i].x;
          for (int i = n / 2; i < n; i++) sum += sorted[i].x;
          printf("%g\\n", sum); // stdout: 2000
        }
        """,
        cflags=["-O2"],
    )


def test_an_update_leaves_stale_what_lies_beyond_its_section(check_case):
    check_case(
        """
        #include <stdio.h>
        #include <stdlib.h>
        int main(int one, char **arguments) {
          int n = 8000 * one, sum = 0, *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
        #pragma omp target data map(to: a[0:n], b[0:n])
          {
            for (int i = 0; i < n; i += 2) a[i] = b[i] = 1;
        #pragma omp target update to(a[0:n], b[0:n - 2])
        #pragma omp target map(sum)
            {
              for (int i = 0; i < n - 2; i++) sum += a[i] + b[i];
              sum += a[n - 2] + b[n - 1];
              sum += b[n - 2]; // expect: stale-read
            }
          }
          printf("%d\\n", sum); // stdout: 7999
        }
        """,
        cflags=["-O2"],
    )
