! Tracers are slices of one array. The host resets one slice between kernels.
! names: tracers(1,
! right: 80
module transport
contains
  subroutine reset(q)
    real(8), intent(out) :: q(:, :)
    q = 5
  end subroutine
  subroutine integrate(q, nx, ny, mass)
    real(8), intent(in) :: q(nx, ny)
    real(8), intent(inout) :: mass
    !$omp target teams distribute parallel do collapse(2) reduction(+: mass)
    do j = 1, ny
      do i = 1, nx
        mass = mass + q(i, j) ! expect: stale-read
      end do
    end do
  end subroutine
end module
program main
  use transport
  real(8), allocatable :: tracers(:, :, :)
  real(8) :: mass
  allocate(tracers(4, 4, 3), source=0d0)
  mass = 0
  !$omp target data map(to: tracers)
  call reset(tracers(:, :, 3))
  do m = 1, 3
    call integrate(tracers(:, :, m), 4, 4, mass)
  end do
  !$omp end target data
  print '(I0)', nint(mass)
end program
