! A sum over columns has no reduction.
! names: energy
! right: 200
module diagnostics
contains
  subroutine kinetic(u, nx, nz, result)
    implicit none
    integer, intent(in) :: nx, nz
    real(8), intent(in) :: u(nx, nz)
    real(8), intent(out) :: result
    real(8) :: energy
    integer :: i, k
    energy = 0
    !$omp target teams distribute parallel do collapse(2) &
    !$omp& map(to: u)
    do k = 1, nz
      do i = 1, nx
        energy = energy + 0.5d0 * u(i, k)**2 ! expect: data-race
      end do
    end do
    result = energy
  end subroutine
end module
program main
  use diagnostics
  real(8) :: u(10, 10), e
  u = 2
  call kinetic(u, 10, 10, e)
  print '(I0)', nint(e)
end program
