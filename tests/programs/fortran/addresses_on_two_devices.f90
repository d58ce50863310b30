! Each thread holds its own device's address of one array at the same time.
! options: --devices=2
! stdout: T
program main
  use iso_c_binding
  use omp_lib
  implicit none
  real, allocatable, target :: field(:)
  type(c_ptr) :: seen(0:1), mapped(0:1)
  integer :: device
  allocate(field(10), source=0.0)
  !$omp parallel num_threads(2) private(device)
  device = omp_get_thread_num()
  !$omp target enter data map(to: field) device(device)
  mapped(device) = omp_get_mapped_ptr(c_loc(field), device)
  call look(device)
  !$omp target exit data map(release: field) device(device)
  !$omp end parallel
  print '(l1)', c_associated(seen(0), mapped(0)) .and. c_associated(seen(1), mapped(1))
contains
  subroutine look(device)
    integer :: device
    !$omp target data use_device_addr(field) device(device)
    !$omp barrier
    seen(device) = c_loc(field)
    !$omp end target data
  end subroutine
end program
