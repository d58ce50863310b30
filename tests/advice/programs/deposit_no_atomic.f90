! Particles add to the tendency of the cell that they are in, with no atomic.
! right: 600.0
! says: heating
! says: atomic
module spray
  implicit none
  type grid_t
    real(8), allocatable :: heating(:, :)
  end type
contains
  subroutine deposit(g, np, x, y, latent)
    type(grid_t), intent(inout) :: g
    integer, intent(in) :: np
    real(8), intent(in) :: x(np), y(np), latent(np)
    integer :: p, i, j
    !$omp target teams distribute parallel do private(i, j) map(to: x, y, latent) map(tofrom: g%heating)
    do p = 1, np
      i = int(x(p)) + 1
      j = int(y(p)) + 1
      if (latent(p) > 0) g%heating(i, j) = g%heating(i, j) + latent(p) ! expect: data-race
    end do
  end subroutine
end module
program main
  use spray
  implicit none
  type(grid_t) :: g
  real(8) :: x(300), y(300), latent(300)
  integer :: p
  allocate(g%heating(8, 8), source=0d0)
  x = [(mod(p * 0.37d0, 8d0), p = 1, 300)]
  y = [(mod(p * 0.91d0, 8d0), p = 1, 300)]
  latent = 2
  call deposit(g, 300, x, y, latent)
  print '(F0.1)', sum(g%heating)
end program
