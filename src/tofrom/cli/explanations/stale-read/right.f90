! An update copies data that is already present.
! stdout: 5
program main
  implicit none
  integer :: y(4), first
  y = 1
  !$omp target data map(to: y)
  y(1) = 5
  !$omp target update to(y)
  !$omp target map(to: y) map(from: first)
  first = y(1)
  !$omp end target
  !$omp end target data
  print '(I0)', first
end program
