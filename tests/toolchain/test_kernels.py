"""Instrumented kernels on the emulated device."""

import pytest
from repeats import repeats_after

levels = pytest.mark.parametrize("level", repeats_after("-O2", "-O0"))


@levels
def test_flang_loops_run_each_iteration_once(check_case, level):
    check_case(
        """
        ! stdout: 0
        program main
          integer, parameter :: counts(*) = [0, 1, 2047, 2049, 30011]
          integer, allocatable :: visits(:)
          integer :: k, i, n, wrong
          integer(8) :: long, total
          wrong = 0
          do k = 1, size(counts)
            n = counts(k)
            allocate(visits(n + 1), source=0)
            total = 0
            !$omp target teams distribute parallel do reduction(+: total) map(visits)
            do i = n, 1, -1
              visits(i) = visits(i) + 1
              total = total + i
            end do
            !$omp target parallel do map(visits)
            do long = 1, n
              if (long > 0) visits(long) = visits(long) + 1
            end do
            wrong = wrong + count(visits(:n) /= 2) + visits(n + 1)
            if (total /= n * (n + 1_8) / 2) wrong = wrong + 1
            deallocate(visits)
          end do
          print '(I0)', wrong
        end program
        """,
        "main.f90",
        cflags=[level],
    )


@levels
def test_a_long_fortran_loop_is_still_checked(check_case, level):
    check_case(
        """
        program main
          integer, parameter :: n = 50000
          real, allocatable :: a(:), b(:)
          integer :: i, last
          allocate(a(n), b(n), source=1.0)
          last = 0
          !$omp target data map(to: a, b)
          b(40000) = 2
          !$omp target teams distribute parallel do
          do i = 1, n
            a(i) = 2 * b(i) ! expect: stale-read
            if (i == n) last = i
          end do
          !$omp end target data
          print *, a(777) ! expect: stale-read
          print *, last ! expect: lost-scalar-write
        end program
        """,
        "main.f90",
        cflags=[level],
    )


@levels
def test_a_scalar_is_lost_only_if_the_write_happens(run_source, level):
    result = run_source(
        """
        #include <stdio.h>
        int main(int count, char **arguments) {
          int v[64] = {[9] = 1}, found = 0, never = 0;
        #pragma omp target teams distribute parallel for
          for (int i = 0; i < 64; i++) {
            if (v[i] == 1) found = 1;
            if (v[i] == 2) never = 1;
          }
          printf("%d\\n", never);
          printf("%d\\n", found);
        }
        """,
        cflags=[level],
    )
    assert [(w.kind, w.location.line) for w in result.warnings] == [("lost-scalar-write", 10)]


@levels
def test_a_range_of_stores_past_the_section_is_found(check_case, level):
    check_case(
        """
        #include <stdlib.h>
        int main(int count, char **arguments) {
          int n = 1000 * count;
          double *a = malloc((n + 1) * sizeof *a);
        #pragma omp target map(from: a[0:n])
          for (int i = 0; i <= n; i++) a[i] = i; // expect: out-of-bounds
        }
        """,
        cflags=[level],
    )


def test_fortran_output_stays_in_order(check_case):
    check_case(
        """
        ! stdout: before
        ! stdout: inside
        ! stdout: after
        program main
          print '(A)', 'before'
          !$omp target
          print '(A)', 'inside'
          !$omp end target
          print '(A)', 'after'
        end program
        """,
        "main.f90",
    )
