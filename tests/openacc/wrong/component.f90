! OpenACC copies a derived type shallowly: `density` is entered, but `volume` stays on the host.
! mended: mass 75.0
! says: grid%volume
program acc_component
  implicit none
  type :: mesh
    integer :: cells
    real(8), allocatable :: density(:), volume(:)
  end type
  type(mesh) :: grid
  real(8) :: mass
  integer :: i

  grid%cells = 50
  allocate(grid%density(grid%cells), grid%volume(grid%cells))
  grid%density = 3
  grid%volume = 0.5d0

  !$acc enter data copyin(grid)
  !$acc enter data copyin(grid%density)
  mass = 0
  !$acc parallel loop present(grid) reduction(+:mass)
  do i = 1, grid%cells
    mass = mass + grid%density(i) * grid%volume(i) ! expect: unmapped-access
  end do
  !$acc exit data delete(grid%density)
  !$acc exit data delete(grid)

  print '(a, f0.1)', 'mass ', mass
  deallocate(grid%density, grid%volume)
end program
