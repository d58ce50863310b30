! Correct: use_device_ptr turns a C_PTR into the device address that a library wants.
! stdout: 0 56
program main
  use omp_lib
  use iso_c_binding
  implicit none
  integer, target :: x(8), back(8)
  type(c_ptr) :: p
  integer :: i, rc
  x = 0
  back = 0
  !$omp target data map(tofrom: x)
  !$omp target
  do i = 1, 8
    x(i) = 7
  end do
  !$omp end target
  p = c_loc(x)
  !$omp target data use_device_ptr(p)
  rc = omp_target_memcpy(c_loc(back), p, 32_c_size_t, 0_c_size_t, 0_c_size_t, omp_get_initial_device(), 0)
  !$omp end target data
  !$omp end target data
  print '(I0,1X,I0)', rc, sum(back)
end program
