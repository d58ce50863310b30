! Under unified memory a module's linked array is shared over its whole extent.
! stdout: 5 F 6
module tables
  implicit none
  !$omp requires unified_shared_memory
  integer :: bins(64) = 0
  !$omp declare target link(bins)
end module
program main
  use tables
  use omp_lib
  implicit none
  integer, allocatable :: near(:)
  logical :: initial
  allocate(near(3))
  near = 1
  !$omp target map(close, alloc: bins) map(close, tofrom: near) map(from: initial)
  bins(20) = 5; initial = omp_is_initial_device(); near(2) = 4
  !$omp end target
  print '(I0,1X,L1,1X,I0)', bins(20), initial, sum(near)
end program
