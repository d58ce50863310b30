! The kernel needs both arrays to be present, but only one was mapped.
program main
  implicit none
  integer :: state(2), source(2)
  state = 1
  source = 10
  !$omp target data map(tofrom: state)
  !$omp target map(present, alloc: state, source) ! expect: not-present
  state(1) = state(1) + source(1)
  !$omp end target
  !$omp end target data
  print '(I0)', state(1)
end program
