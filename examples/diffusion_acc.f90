! OpenACC: the time loop keeps `u` on the device, and the host prints it without fetching it.
program diffusion_acc
  implicit none
  integer, parameter :: n = 64
  real :: u(n), next(n)
  integer :: i, step

  u = 0
  u(n / 2) = 1
  !$acc data copyin(u) create(next)
  do step = 1, 10
    !$acc parallel loop
    do i = 2, n - 1
      next(i) = (u(i - 1) + 2 * u(i) + u(i + 1)) / 4
    end do
    !$acc parallel loop
    do i = 2, n - 1
      u(i) = next(i)
    end do
  end do
  print '(a, f5.3)', 'peak = ', maxval(u) ! expect: stale-read
  !$acc end data
end program
