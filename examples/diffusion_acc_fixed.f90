! OpenACC: the time loop keeps `u` on the device, and fetches it before the host prints it.
! stdout: peak = 0.176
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
  !$acc update self(u)
  print '(a, f5.3)', 'peak = ', maxval(u)
  !$acc end data
end program
