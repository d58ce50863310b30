! Correct: only the first of two loops adds to the reduction of the teams around them.
! stdout: 64 128
program main
  integer :: a(64), t, i
  a = 1; t = 0
  !$omp target teams reduction(+: t) map(tofrom: t, a)
  !$omp distribute parallel do reduction(+: t)
  do i = 1, 64
    t = t + 1
  end do
  !$omp distribute parallel do
  do i = 1, 64
    a(i) = 2
  end do
  !$omp end target teams
  print '(i0, 1x, i0)', t, sum(a)
end program
