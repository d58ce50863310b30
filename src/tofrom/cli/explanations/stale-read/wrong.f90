! y is already present, so the second map(to:) copies nothing.
program main
  implicit none
  integer :: y(4), first
  y = 1
  !$omp target data map(to: y)
  y(1) = 5
  !$omp target map(to: y) map(from: first)
  first = y(1) ! expect: stale-read
  !$omp end target
  !$omp end target data
  print '(I0)', first
end program
