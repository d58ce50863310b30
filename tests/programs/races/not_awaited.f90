! The halo is packed before the kernel that makes it has been waited for.
program main
  implicit none
  real(8), allocatable :: u(:), halo(:)
  integer :: i
  allocate(u(100), halo(2))
  u = 0
  !$omp target teams distribute parallel do map(tofrom: u) nowait
  do i = 1, 100
    u(i) = i
  end do
  halo(1) = u(1) + u(100) ! expect: data-race
  !$omp taskwait
  halo(2) = u(2)
  print *, halo
end program
