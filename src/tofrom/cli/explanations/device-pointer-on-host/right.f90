! The value is copied to the host first.
! stdout: 42
program main
  implicit none
  integer, target :: values(4)
  integer :: first
  values = 41
  !$omp target data map(to: values)
  !$omp target
  values(1) = values(1) + 1
  !$omp end target
  !$omp target update from(values)
  first = values(1)
  !$omp end target data
  print '(I0)', first
end program
