! The larger section is mapped first.
! stdout: 8
program main
  implicit none
  integer :: v(8), last
  v = 8
  !$omp target data map(to: v(1:8))
  !$omp target map(to: v(1:8)) map(from: last)
  last = v(8)
  !$omp end target
  !$omp end target data
  print '(I0)', last
end program
