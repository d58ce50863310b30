! The host reads through a pointer to device memory.
program main
  use iso_c_binding
  use omp_lib
  implicit none
  integer, target :: values(4)
  integer, pointer :: view(:)
  integer :: first
  values = 41
  !$omp target data map(to: values)
  !$omp target
  values(1) = values(1) + 1
  !$omp end target
  call c_f_pointer(omp_get_mapped_ptr(c_loc(values), omp_get_default_device()), view, [4])
  first = view(1) ! expect: device-pointer-on-host
  !$omp end target data
  print '(I0)', first
end program
