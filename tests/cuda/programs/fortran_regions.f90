! Correct: regions in the middle of a kernel have threads, which share the main thread's data.
! stdout: 8 108 20 45
module parts
contains
  subroutine fill(row, n)
    !$omp declare target
    integer :: n, row(n), i
    !$omp parallel do num_threads(4)
    do i = 1, n
      row(i) = i
    end do
  end subroutine
end module

program main
  use omp_lib
  use parts
  implicit none
  integer :: threads, sums(3), row(8), a(10), b(10), team
  integer :: whole(18)
  !$omp target map(from: threads)
  threads = 0
  !$omp parallel num_threads(8)
  !$omp atomic
  threads = threads + 1
  !$omp end parallel
  !$omp end target
  !$omp target teams distribute private(row) map(from: sums)
  do team = 1, 3
    call fill(row, 8)
    sums(team) = row(1) + row(2) + row(3) + row(4) + row(5) + row(6) + row(7) + row(8)
  end do
  a = 1
  !$omp target parallel map(to: a) map(from: b) num_threads(4)
  !$omp workshare
  b = a(10:1:-1) * 2
  !$omp end workshare
  !$omp end target parallel
  whole = 0
  !$omp target map(whole)
  call fill(whole(1:18:2), 9)
  !$omp end target
  print '(*(i0, :, 1x))', threads, sum(sums), sum(b), sum(whole)
end program
