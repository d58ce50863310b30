! Correct: tasks write to the arrays that their parallel region shares.
! stdout: 36 72
program main
  implicit none
  integer :: a(8), b(8), i
  !$omp target parallel map(from: a, b) num_threads(2)
  !$omp single
  do i = 1, 8
    !$omp task firstprivate(i)
    a(i) = i
    !$omp end task
  end do
  !$omp taskloop grainsize(3)
  do i = 1, 8
    b(i) = 2 * i
  end do
  !$omp end single
  !$omp end target parallel
  print '(i0, 1x, i0)', sum(a), sum(b)
end program
