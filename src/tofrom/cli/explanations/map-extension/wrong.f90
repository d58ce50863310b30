! Half of the array is present when the kernel maps all of it.
program main
  implicit none
  integer :: v(8), last
  v = 8
  !$omp target data map(to: v(1:4))
  !$omp target map(to: v(1:8)) map(from: last) ! expect: map-extension
  last = v(8)
  !$omp end target
  !$omp end target data
  print '(I0)', last
end program
