! use_device_addr gives the host a descriptor that it can read, and the routines agree with it.
! stdout: T 4 18
program main
  use iso_c_binding
  use omp_lib
  implicit none
  integer, allocatable, target :: a(:)
  type(c_ptr) :: mapped, seen
  integer :: n
  allocate(a(4))
  a = 3
  !$omp target data map(tofrom: a)
  mapped = omp_get_mapped_ptr(c_loc(a), 0)
  !$omp target data use_device_addr(a)
  seen = c_loc(a); n = size(a)
  !$omp target has_device_addr(a)
  a(2) = 9
  !$omp end target
  !$omp end target data
  !$omp end target data
  print '(L1,2(1X,I0))', c_associated(mapped, seen), n, sum(a)
end program
