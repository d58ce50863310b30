! The buffer is freed once.
! stdout: freed
program main
  use iso_c_binding
  use omp_lib
  implicit none
  type(c_ptr) :: buffer
  integer :: device
  device = omp_get_default_device()
  buffer = omp_target_alloc(16_c_size_t, device)
  call omp_target_free(buffer, device)
  print '(A)', 'freed'
end program
